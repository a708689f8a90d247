//! `pti-trace report`.
