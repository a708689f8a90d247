//! The library's threads. They sleep while idle, and never keep the process alive.

use super::keepers;
use super::threads::{spawn_background, threads_after_main};
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, OnceLock, PoisonError, RwLock};
use std::thread::{self, Thread};
use std::time::Duration;

/// The head of a list of every `Background` that has been started. Reading it takes no lock.
static FIRST: OnceLock<&Background> = OnceLock::new();

const AFTER_PANIC: Pause = Pause::For(Duration::from_secs(1));
/// With no keeper, nothing tells of the end of the program's last thread.
const LONGEST_WITHOUT_KEEPER: Duration = Duration::from_millis(250);

/// When a thread's next turn is due.
#[derive(Clone, Copy, PartialEq)]
pub enum Pause {
    For(Duration),
    UntilWoken,
    /// There is no more work before the next `start`, so the thread may end.
    UntilStarted,
}

/// A thread that stays while a [keeper](keepers) lives. After that it ends once its work is done or
/// the program has no thread left, so that the C library can end the process.
pub struct Background {
    name: &'static str,
    is_running: AtomicBool,
    /// Written only by a new thread, before its first turn.
    thread: RwLock<Option<Thread>>,
    next: OnceLock<&'static Background>,
}

impl Background {
    pub const fn new(name: &'static str) -> Self {
        Self {
            name,
            is_running: AtomicBool::new(false),
            thread: RwLock::new(None),
            next: OnceLock::new(),
        }
    }

    /// Makes sure that the thread is there for as long as the caller's is. `turn` does one round of
    /// work. This may take the dynamic linker's lock.
    pub fn start(&'static self, turn: impl FnMut() -> Pause + Send + 'static) -> io::Result<()> {
        keepers::enlist();
        if !self.is_running.load(SeqCst) {
            self.add_to_list();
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

    fn add_to_list(&'static self) {
        let mut link = &FIRST;
        while !std::ptr::eq(*link.get_or_init(|| self), self) {
            link = &link.wait().next;
        }
    }

    fn claim(&self) -> bool {
        !self.is_running.swap(true, SeqCst)
    }

    fn run(&self, mut turn: impl FnMut() -> Pause) {
        let current = thread::current();
        *self.thread.write().unwrap_or_else(PoisonError::into_inner) = Some(current);
        loop {
            let before = keepers::Moment::now();
            let pause = catch_unwind(AssertUnwindSafe(&mut turn)).unwrap_or(AFTER_PANIC);
            // A client's callback may have called `start` on this thread.
            keepers::dismiss();
            let is_unkept = before.none_lived_since();
            match pause {
                _ if is_unkept && (pause == Pause::UntilStarted || only_ours_are_left()) => {
                    self.is_running.store(false, SeqCst);
                    // A keeper that came just now may have found this thread still running.
                    if before.none_lived_since() || !self.claim() {
                        return;
                    }
                }
                Pause::For(time) => thread::park_timeout(time),
                _ if is_unkept => thread::park_timeout(LONGEST_WITHOUT_KEEPER),
                // The turn may have used up the wake-up from a keeper's end.
                _ if before != keepers::Moment::now() => {}
                _ => thread::park(),
            }
        }
    }
}

pub(crate) fn all() -> impl Iterator<Item = &'static Background> {
    std::iter::successors(FIRST.get(), |thread| thread.next.get()).copied()
}

/// Ours are counted last, so that one which is ending cannot stand in for one of the program's.
fn only_ours_are_left() -> bool {
    let count_ours = || all().filter(|ours| ours.is_running.load(SeqCst)).count();
    threads_after_main().is_some_and(|threads| threads == count_ours())
}
