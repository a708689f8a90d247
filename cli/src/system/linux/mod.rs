//! What `system` offers on Linux.

pub mod command_line;
pub mod process;
