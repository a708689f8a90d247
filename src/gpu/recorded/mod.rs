//! Work that is appended once and run many times: regular lists and graphs.

pub mod handover;
pub mod mutation;
pub mod recording;
pub mod runs;
pub mod submit;
pub mod twin;
