//! Level Zero for Rust: generated types, macros that list its calls, and a loader opened at run time.
//!
//! The macros name types without a path, so use them where `level_zero_sys::*` is in scope.

#![allow(non_camel_case_types, non_snake_case, non_upper_case_globals)]

#[allow(clippy::all, clippy::undocumented_unsafe_blocks)]
#[rustfmt::skip]
mod generated {
    include!("generated/types.rs");
}
include!("generated/tables.rs");

mod loader;
mod register_file;
mod visit;

pub use generated::*;
pub use loader::{LOADER_NAME, Loader};
pub use register_file::*;
pub use visit::*;
