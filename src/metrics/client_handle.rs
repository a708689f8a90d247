//! The handles by which clients name their collections.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// A handle for a client: unique, so that a stale one is recognised, and far from any small integer.
pub fn new_handle() -> usize {
    static NEXT: AtomicUsize = AtomicUsize::new(0x6d65_7400_0000);
    NEXT.fetch_add(16, Relaxed)
}
