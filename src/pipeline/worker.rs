//! The library's one thread. It sleeps for good while there is nothing to look after.

use crate::os;
use once_cell::sync::OnceCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread::{self, Thread};
use std::time::Duration;

static THREAD: OnceCell<Thread> = OnceCell::new();
static PROGRESS: AtomicU64 = AtomicU64::new(0);
static STALLED_AT: AtomicU64 = AtomicU64::new(u64::MAX);

/// `turn` does one round of work and says when the next is due, if ever.
pub fn start(mut turn: impl FnMut() -> Option<Duration> + Send + 'static) -> std::io::Result<()> {
    let work = move || {
        loop {
            match catch_unwind(AssertUnwindSafe(&mut turn)).unwrap_or(Some(Duration::from_secs(1)))
            {
                Some(pause) => thread::park_timeout(pause),
                None => thread::park(),
            }
        }
    };
    THREAD.get_or_try_init(|| os::spawn_background("pti-drain", work)).map(drop)
}

pub fn wake() {
    if let Some(thread) = THREAD.get() {
        thread.unpark();
    }
}

/// A number that grows whenever the drain moves on to another ring.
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
