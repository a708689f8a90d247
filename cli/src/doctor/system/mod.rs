//! What `doctor` knows of the operating system. Each system offers the same modules.
//!
//! | Module | What it knows |
//! |---|---|
//! | `advice` | The names of files and packages, and the remedies that mention them |
//! | `level_zero` | How the loader finds its drivers and its tracing layer |
//! | `machine` | The system, its GPUs, and what this user may do with them |
//! | `search` | Where a program finds its libraries |
//! | `shell` | How a user writes a command |

#[cfg(target_os = "linux")]
mod linux;
#[cfg(windows)]
mod windows;

#[cfg(target_os = "linux")]
pub use linux::{advice, level_zero, machine, search, shell};
#[cfg(windows)]
pub use windows::{advice, level_zero, machine, search, shell};
