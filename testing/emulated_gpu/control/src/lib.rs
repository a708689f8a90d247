//! What a test needs to drive the emulated GPU: its [`settings`], which are environment variables,
//! and [`Control`], which talks to it inside the running process.

mod client;
mod records;
pub mod settings;

pub use client::Control;
pub use records::{Counts, Operation, OperationKind};
