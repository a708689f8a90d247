//! The Level Zero hooks: from the loader's callbacks to API records and to [`crate::gpu`].

#![allow(unsafe_code)]

mod announce;
mod arguments;
mod copier;
mod coverage;
mod descriptors;
mod entry;
mod operations;
mod switch;
mod table;

pub use coverage::Coverage;
pub use switch::{Switch, deafen};
