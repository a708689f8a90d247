//! The PTI client that `pti-trace run` loads into the traced program.
