//! On Linux, signals end a process.

pub mod signal_stack;
pub mod signals;

pub use signals::{deferred, watch};

/// Gives the main thread its signal stack, which no other thread can do.
pub fn prepare() {
    signal_stack::provide();
}
