//! What a test needs to drive the software device: its [`settings`], which are environment
//! variables, and [`Control`], which talks to the driver inside the running process.
//!
//! When a program misuses Level Zero, the driver prints a line that begins with [`MISUSE`] to
//! stderr and aborts.

mod client;
mod records;
pub mod settings;

pub use client::{Control, When};
pub use records::{CommandKind, Executed, LiveObjects, RawExecuted};

/// How the driver's last line begins when it aborts a program for misuse.
pub const MISUSE: &str = "soft_device: misuse:";
