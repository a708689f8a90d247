//! The library's threads. They sleep while idle, and never keep the process alive.

use super::{keepers, last_thread, spawn_background};
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, OnceLock, PoisonError, RwLock};
use std::thread::{self, Thread};
use std::time::Duration;

pub static DRAIN_THREAD: Background = Background::new("pti-drain");
pub static METRICS_THREAD: Background = Background::new("pti-metrics");
pub(super) static ALL: [&Background; 2] = [&DRAIN_THREAD, &METRICS_THREAD];

const PAUSE_AFTER_PANIC: Duration = Duration::from_secs(1);

/// A thread that stays while a [keeper](keepers) lives. After that it ends once it is idle or the
/// program has no thread left, so that the C library can end the process.
pub struct Background {
    name: &'static str,
    is_running: AtomicBool,
    /// Written only by a new thread, before its first turn.
    thread: RwLock<Option<Thread>>,
}

impl Background {
    const fn new(name: &'static str) -> Self {
        Self { name, is_running: AtomicBool::new(false), thread: RwLock::new(None) }
    }

    /// Makes sure that the thread is there for as long as the caller's is. `turn` does one round of
    /// work and says when the next is due, if ever. This may take the dynamic linker's lock.
    pub fn start(
        &'static self,
        turn: impl FnMut() -> Option<Duration> + Send + 'static,
    ) -> io::Result<()> {
        keepers::enlist();
        if !self.is_running.load(SeqCst) {
            // No caller waits for another: each starts a thread, and all but one of those end.
            let is_chosen = Arc::new(OnceLock::new());
            let choice = is_chosen.clone();
            spawn_background(self.name, move || {
                if *is_chosen.wait() {
                    self.run(turn);
                }
            })?;
            choice.get_or_init(|| self.claim());
        }
        Ok(())
    }

    /// Asks for a turn, unless the thread has ended. Never waits.
    pub fn wake(&self) {
        if let Ok(Some(thread)) = self.thread.try_read().as_deref() {
            thread.unpark();
        }
    }

    fn claim(&self) -> bool {
        !self.is_running.swap(true, SeqCst)
    }

    fn run(&self, mut turn: impl FnMut() -> Option<Duration>) {
        let current = thread::current();
        *self.thread.write().unwrap_or_else(PoisonError::into_inner) = Some(current);
        loop {
            let before = keepers::Moment::now();
            let pause =
                catch_unwind(AssertUnwindSafe(&mut turn)).unwrap_or(Some(PAUSE_AFTER_PANIC));
            // A client's callback may have called `start` on this thread.
            keepers::dismiss();
            if before.none_lived_since() && (pause.is_none() || only_ours_are_left()) {
                self.is_running.store(false, SeqCst);
                // A keeper that came just now may have found this thread still running.
                if before.none_lived_since() || !self.claim() {
                    return;
                }
            } else if let Some(pause) = pause {
                thread::park_timeout(pause);
            } else if before == keepers::Moment::now() {
                thread::park();
            }
        }
    }
}

fn only_ours_are_left() -> bool {
    last_thread::has_left_only(|name| ALL.iter().any(|ours| ours.name.as_bytes() == name))
}
