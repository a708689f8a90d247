//! The public C API of `libpti_view` for Rust clients: the types of `include/pti`, and its
//! functions in a table that is filled at run time.
//!
//! Both come from the sources that the headers are generated from, so they cannot drift. None of
//! the library's logic is linked in.

#![allow(non_snake_case)]

#[path = "../../../src/abi/mod.rs"]
mod abi;
mod library;

pub use abi::*;
pub use library::{Failure, LIBRARY_NAME, Pti, text};
