//! What `system` offers on Windows.

pub mod command_line;
pub mod process;
