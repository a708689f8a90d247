//! Names, shared files, and the agent's way into a process, on Windows.

pub mod injection;
mod names;
mod shared_file;

mod result;

pub use names::*;
pub use result::checked;
pub(crate) use shared_file::*;
