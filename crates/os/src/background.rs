//! Our own threads. They sleep while idle, and never keep the process alive.
//!
//! A program whose `main` ends only its own thread ends with its last thread, so ours must end by then.
//! While a *watched* thread of the program lives, ours cannot be the last, and need no timer.

use crate::system::sleeper::Sleeper;
use crate::system::thread_count::{count_ours, only_ours_are_left};
use crate::system::threads::spawn_background;
use crate::watched::{self, Epoch};
use once_cell::race::OnceRef;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, OnceLock, PoisonError, RwLock};
use std::time::Duration;
use std::{io, iter, ptr};

const AFTER_PANIC: Pause = Pause::For(Duration::from_secs(1));
/// The longest sleep with no watched thread, when nothing tells of the end of the program's last.
const LONGEST_UNWATCHED: Duration = Duration::from_millis(250);

/// The head of a list of every [`Background`] that has been started. Reading it takes no lock.
static FIRST: OnceRef<Background> = OnceRef::new();

/// When a thread's next tick is due.
#[derive(Clone, Copy, PartialEq)]
pub enum Pause {
    For(Duration),
    UntilWoken,
    /// There is no more work before the next `start`, so the thread may end.
    UntilStarted,
}

/// A thread that stays while a watched thread lives. After that it ends once its work is done or
/// the program has no thread left, so that the C library can end the process.
pub struct Background {
    name: &'static str,
    /// Whether it begins with [`prepare_to_wait`].
    prepares: bool,
    is_running: AtomicBool,
    /// Written only by a new thread, before its first tick.
    thread: RwLock<Option<Arc<Sleeper>>>,
    next: OnceRef<'static, Background>,
}

impl Background {
    pub const fn new(name: &'static str) -> Self {
        let is_running = AtomicBool::new(false);
        Self { name, prepares: true, is_running, thread: RwLock::new(None), next: OnceRef::new() }
    }

    /// A thread that begins even while the dynamic linker's lock is held. It must not wait for a
    /// lock of `parking_lot`.
    pub const fn without_linker(name: &'static str) -> Self {
        let mut thread = Self::new(name);
        thread.prepares = false;
        thread
    }

    /// Starts the thread unless it is running, and keeps it for as long as the caller's lives.
    /// `tick` does one round of work. This may take the dynamic linker's lock.
    pub fn start(&'static self, tick: impl FnMut() -> Pause + Send + 'static) -> io::Result<()> {
        keep_background_threads();
        if !self.is_running() {
            self.add_to_list();
            // No caller waits for another: each starts a thread, and all but one of those end.
            let is_chosen = Arc::new(OnceLock::new());
            let choice = is_chosen.clone();
            spawn_background(self.name, move || {
                if self.prepares {
                    prepare_to_wait();
                }
                if *is_chosen.wait() {
                    self.run(tick);
                }
            })?;
            choice.get_or_init(|| self.mark_running());
        }
        Ok(())
    }

    /// Asks for a tick, unless the thread has ended. Never waits.
    pub fn wake(&self) {
        if let Ok(Some(thread)) = self.thread.try_read().as_deref() {
            thread.wake();
        }
    }

    /// Whether the thread has been started and has not ended.
    pub fn is_running(&self) -> bool {
        self.is_running.load(SeqCst)
    }

    fn add_to_list(&'static self) {
        let mut listed = FIRST.get_or_init(|| self);
        while !ptr::eq(listed, self) {
            listed = listed.next.get_or_init(|| self);
        }
    }

    /// Counts the thread as running. Gives false if another already is.
    fn mark_running(&self) -> bool {
        let is_first = !self.is_running.swap(true, SeqCst);
        if is_first {
            count_ours(true);
        }
        is_first
    }

    fn run(&self, mut tick: impl FnMut() -> Pause) {
        let sleeper = Arc::new(Sleeper::for_this_thread());
        *self.thread.write().unwrap_or_else(PoisonError::into_inner) = Some(sleeper.clone());
        loop {
            watched::notice_killed_threads();
            let before = Epoch::now();
            let pause = catch_unwind(AssertUnwindSafe(&mut tick)).unwrap_or(AFTER_PANIC);
            // A client's callback may have called `start` on this thread.
            watched::unwatch_this_thread();
            let is_unwatched = before.none_lived_since();
            match pause {
                _ if is_unwatched && (pause == Pause::UntilStarted || only_ours_are_left()) => {
                    count_ours(false);
                    self.is_running.store(false, SeqCst);
                    // A `start` that came just now may have found this thread still running.
                    if before.none_lived_since() || !self.mark_running() {
                        return;
                    }
                }
                Pause::For(time) => sleeper.sleep(Some(time)),
                _ if is_unwatched => sleeper.sleep(Some(LONGEST_UNWATCHED)),
                // The tick may have used up the wake-up from a watched thread's end.
                _ if before != Epoch::now() => {}
                _ => sleeper.sleep(None),
            }
        }
    }
}

/// Keeps our threads from ending for as long as the calling thread lives.
///
/// A thread that is running exit handlers never ends, which is as it must be: the end of a thread
/// that it started would make the C library call `exit` again.
pub fn keep_background_threads() {
    watched::watch_this_thread(|| {
        iter::successors(FIRST.get(), |thread| thread.next.get()).for_each(Background::wake);
    });
}

/// Sets this thread up to wait for locks; call it before taking one. A thread's first wait takes the
/// dynamic linker's lock, whose holder may be a constructor that wants another of ours.
pub fn prepare_to_wait() {
    thread_local!(static IS_PREPARED: Cell<bool> = const { Cell::new(false) });
    if !IS_PREPARED.replace(true) {
        let lock = parking_lot::Mutex::new(());
        parking_lot::Condvar::new().wait_for(&mut lock.lock(), std::time::Duration::ZERO);
    }
}
