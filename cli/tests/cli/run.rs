//! `pti-trace run`.
