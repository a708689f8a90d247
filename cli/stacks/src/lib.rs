//! The stacks of `pti-trace run --stacks`.
//!
//! In the traced process, a [`Walker`] takes the calling thread's Python and native stacks, and its
//! [`Definitions`] write each distinct one to the capture. Native frames are only addresses there.
//! Once the process has ended, [`Namer`] adds their names. A module uses only the groups below it.

#![cfg(target_os = "linux")]

mod namer;
mod walker;

mod native;
mod python;
mod symbols;

mod modules;

mod spare_stack;
mod table;

pub use namer::Namer;
pub use table::Definitions;
pub use walker::Walker;

/// The most frames that are kept of a Python stack, and of a native one. They are the innermost.
pub const MAX_DEPTH: usize = 256;
