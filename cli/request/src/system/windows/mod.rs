//! Names, shared files, events, and the agent's way into a process, on Windows.

pub mod injection;

mod event;

mod names;
mod shared_file;

mod result;

pub use event::Event;
pub use names::*;
pub use result::checked;
pub(crate) use shared_file::*;
