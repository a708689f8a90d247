//! Completes the capture when a crash or an interruption ends the process.
//!
//! `prepare` runs as the agent is loaded, and `watch` once tracing has started. `deferred` keeps an
//! interruption off a thread that holds our locks.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "linux")]
pub use linux::*;

#[cfg(windows)]
mod windows;
#[cfg(windows)]
pub use windows::*;
