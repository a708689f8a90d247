//! The counter that an in-order list advances with each command, as a program can ask for it.
//! Nothing is stored at its address.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// An event is complete once the memory at `address` holds `value`.
#[derive(Clone, Copy, Default)]
pub struct Position {
    pub address: u64,
    pub value: u64,
}

pub struct Counter {
    address: u64,
    value: AtomicU64,
}

impl Default for Counter {
    fn default() -> Self {
        static NEXT_ADDRESS: AtomicU64 = AtomicU64::new(0xffff_8000_0000_0000);
        Self { address: NEXT_ADDRESS.fetch_add(64, Relaxed), value: 0.into() }
    }
}

impl Counter {
    /// The position of the next command. Only one thread at a time may append to a list.
    pub fn advance(&self) -> Position {
        let value = self.value.load(Relaxed) + 1;
        self.value.store(value, Relaxed);
        Position { address: self.address, value }
    }

    /// The same positions come again.
    pub fn reset(&self) {
        self.value.store(0, Relaxed);
    }
}
