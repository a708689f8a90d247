//! Watched threads: those whose end we hear of.

use crate::in_forked_child;
use crate::system::thread_count::{CAN_KILL_THREADS, only_ours_are_left};
use crate::system::thread_end::{end_handler, set_end_handler};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

static ON_LAST_END: OnceLock<fn()> = OnceLock::new();
static WATCHED: AtomicU64 = AtomicU64::new(0);
static ENDED: AtomicU64 = AtomicU64::new(0);

/// Watches the calling thread. The last of them to end calls `on_last_end`, which must always be the
/// same. It must take no lock, since it may run in a forked child or under the dynamic linker's lock.
pub fn watch_this_thread(on_last_end: fn()) {
    extern "C" fn forked() {
        WATCHED.store(ENDED.load(SeqCst) + u64::from(end_handler().is_some()), SeqCst);
    }
    ON_LAST_END.get_or_init(|| {
        in_forked_child(forked);
        on_last_end
    });
    if end_handler().is_none() && set_end_handler(Some(ended)) {
        WATCHED.fetch_add(1, SeqCst);
    }
}

/// Counts the calling thread as ended, if it is watched.
pub fn unwatch_this_thread() {
    if end_handler().is_some() {
        set_end_handler(None);
        ended();
    }
}

/// Counts all watched threads as ended if the program has no thread left. That is needed on a system
/// that can kill a thread without a word.
pub fn notice_killed_threads() {
    if CAN_KILL_THREADS {
        let watched = WATCHED.load(SeqCst);
        if only_ours_are_left() {
            ENDED.fetch_max(watched, SeqCst);
        }
    }
}

fn ended() {
    if ENDED.fetch_add(1, SeqCst) + 1 == WATCHED.load(SeqCst) {
        ON_LAST_END.get().inspect(|on_last_end| on_last_end());
    }
}

/// A point in time, told by how many watched threads had ended.
#[derive(PartialEq)]
pub struct Epoch(u64);

impl Epoch {
    pub fn now() -> Self {
        Self(ENDED.load(SeqCst))
    }

    /// Whether no watched thread has lived at any time since then.
    pub fn none_lived_since(&self) -> bool {
        WATCHED.load(SeqCst) == self.0
    }
}
