//! The functions that the agent stands in front of. Each system has its own way to get there.

#![allow(non_snake_case)]

mod watched;

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "linux")]
pub use linux::*;

#[cfg(windows)]
mod windows;
#[cfg(windows)]
pub use windows::*;
