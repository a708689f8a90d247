//! Makes what is shipped: the prefix, an archive of it, and the wheel.
//!
//! On Linux it makes them for both systems. On Windows it only lays out that machine's own build,
//! for `pip install`, and needs nothing but Cargo.

#[cfg(target_os = "linux")]
mod pack;

#[cfg(target_os = "linux")]
mod linux;
pub mod windows;

mod cargo;
mod exports;
mod files;
mod notices;

#[cfg(windows)]
pub use windows::local_wheel_tree;
#[cfg(target_os = "linux")]
pub use {
    linux::{audit::audit, local_wheel_tree},
    pack::{Dist, build, build_for_windows, build_for_windows_in_profile},
};

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
