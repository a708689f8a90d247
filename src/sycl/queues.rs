//! An id for each queue of the Unified Runtime, which knows them only by address.

use crate::interner::Interner;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const UNUSED: u64 = 0;

/// The id of the queue that is at an address now.
fn place(address: usize) -> &'static AtomicU64 {
    static QUEUES: Interner<(usize, AtomicU64)> = Interner::new();
    &QUEUES.get(address, |known| known.0 == address, || (address, UNUSED.into())).1
}

/// Ids count from 1, in the order in which queues are first used.
#[inline]
pub fn id(address: usize) -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    let place = place(address);
    if place.load(Relaxed) == UNUSED {
        // If two threads race, the first one's id stands.
        let _ = place.compare_exchange(UNUSED, NEXT.fetch_add(1, Relaxed), Relaxed, Relaxed);
    }
    place.load(Relaxed)
}

/// Notes a new queue, so that it does not inherit the id of an earlier one at its address.
pub fn created(address: usize) {
    place(address).store(UNUSED, Relaxed);
}
