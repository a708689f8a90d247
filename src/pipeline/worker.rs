//! What writers know of the drain: how to wake it, and how far it has come.

use crate::os::Background;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

pub static DRAIN_THREAD: Background = Background::new("pti-drain");

static PROGRESS: AtomicU64 = AtomicU64::new(0);
static STALLED_AT: AtomicU64 = AtomicU64::new(u64::MAX);
static STOPPED: AtomicBool = AtomicBool::new(false);

pub fn wake() {
    DRAIN_THREAD.wake();
}

/// A number that grows whenever the drain moves on to another ring or buffer.
pub(super) fn progress() -> u64 {
    PROGRESS.load(Relaxed)
}

pub(super) fn advance() {
    PROGRESS.fetch_add(1, Relaxed);
}

/// Notes that waiting did not help. It counts for as long as the drain stays at that point.
pub(super) fn stalled_at(progress: u64) {
    STALLED_AT.store(progress, Relaxed);
}

pub(super) fn is_stalled() -> bool {
    STALLED_AT.load(Relaxed) == progress()
}

/// Ends the sweeps of the drain's thread for good.
pub(super) fn stop() {
    STOPPED.store(true, Relaxed);
}

pub(super) fn is_stopped() -> bool {
    STOPPED.load(Relaxed)
}
