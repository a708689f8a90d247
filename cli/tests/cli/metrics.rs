//! `pti-trace metrics`.
