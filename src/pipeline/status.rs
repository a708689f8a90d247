//! What other threads can learn of a drain without its lock: how far it has come, and what is lost.

use crate::demand::ClientSet;
use crate::loss::Losses;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

pub struct Status {
    pub client: ClientSet,
    pub losses: Losses,
    progress: AtomicU64,
    stalled_at: AtomicU64,
    is_stopped: AtomicBool,
}

impl Status {
    pub const fn new(client: ClientSet) -> Self {
        Self {
            client,
            losses: Losses::new(),
            progress: AtomicU64::new(1),
            stalled_at: AtomicU64::new(0),
            is_stopped: AtomicBool::new(false),
        }
    }

    /// Whether its client is one of those that are opened and closed.
    pub fn is_reusable(&self) -> bool {
        self.client != ClientSet::only(0)
    }

    /// A number that grows whenever the drain moves on to another ring or buffer.
    pub fn progress(&self) -> u64 {
        self.progress.load(Relaxed)
    }

    pub fn advance(&self) {
        self.progress.fetch_add(1, Relaxed);
    }

    /// Notes that waiting did not help. It counts for as long as the drain stays at that point.
    pub fn stalled_at(&self, progress: u64) {
        self.stalled_at.store(progress, Relaxed);
    }

    pub fn is_stalled(&self) -> bool {
        self.stalled_at.load(Relaxed) == self.progress()
    }

    /// Ends the sweeps of the drain's thread for good.
    pub fn stop(&self) {
        self.is_stopped.store(true, Relaxed);
    }

    pub fn is_stopped(&self) -> bool {
        self.is_stopped.load(Relaxed)
    }
}
