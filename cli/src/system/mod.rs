//! What several subcommands need from the operating system. Each system offers the same names.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(windows)]
mod windows;

#[cfg(target_os = "linux")]
pub use linux::{command_line::*, process::*};
#[cfg(windows)]
pub use windows::{command_line::*, process::*};
