//! Files, threads, the process and its libraries, on Linux.

mod file;
mod libraries;
pub mod linker;
mod process;
mod stacks;
mod threads;

pub use file::OwnFile;
pub use libraries::{has_opencl, tracer_of};
pub use linker::find as export_of;
pub use process::*;
pub use stacks::*;
pub use threads::*;
