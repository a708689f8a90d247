//! Files, threads, the process and its libraries, on Windows.

mod file;
mod libraries;
mod process;
mod stacks;
mod threads;

pub use file::OwnFile;
pub use libraries::*;
pub use process::*;
pub use stacks::*;
pub use threads::*;
