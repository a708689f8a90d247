//! What `system` offers on Windows.

pub mod command_line;
pub mod job;
pub mod process;
