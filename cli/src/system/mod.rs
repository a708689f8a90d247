//! What several subcommands need from the operating system. Each system offers the same names,
//! and may add some for its side of a subcommand.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(windows)]
mod windows;

#[cfg(target_os = "linux")]
pub use linux::{command_line::*, process::*};
#[cfg(windows)]
pub use windows::{command_line::*, job::Job, process::*};
