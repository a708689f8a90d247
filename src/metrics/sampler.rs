//! The thread that empties the driver's buffers. It sleeps for good while nothing is sampled.

use crate::error::{Error, Result};
use crate::{driver, os};
use once_cell::sync::OnceCell;
use parking_lot::Mutex;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Weak};
use std::thread::{self, Thread};
use std::time::Duration;

pub trait Source: Send {
    /// Reads what is waiting. Gives the pause before the next read, or `None` once it is closed.
    fn poll(&mut self) -> Option<Duration>;
}

/// Locked for a whole round, so take it with no source locked.
static SOURCES: Mutex<Vec<Weak<Mutex<dyn Source>>>> = Mutex::new(Vec::new());
static STOPPED: AtomicBool = AtomicBool::new(false);

/// Polls a source that has just been opened, until it is closed or dropped.
pub fn watch<S: Source + 'static>(source: &Arc<Mutex<S>>) -> Result<()> {
    static THREAD: OnceCell<Thread> = OnceCell::new();
    let thread = THREAD.get_or_try_init(|| os::spawn_background("pti-metrics", run));
    let source: Arc<Mutex<dyn Source>> = source.clone();
    let (source, mut sources) = (Arc::downgrade(&source), SOURCES.lock());
    sources.retain(|other| !other.ptr_eq(&source));
    sources.push(source);
    thread.map(Thread::unpark).map_err(Error::NoThread)
}

fn run() {
    loop {
        let pause = catch_unwind(AssertUnwindSafe(|| driver::muted(round)));
        match pause.unwrap_or(Some(Duration::from_secs(1))) {
            Some(pause) => thread::park_timeout(pause),
            None => thread::park(),
        }
    }
}

fn round() -> Option<Duration> {
    let mut pauses = Vec::new();
    SOURCES.lock().retain(|source| {
        let pause = source
            .upgrade()
            .filter(|_| !STOPPED.load(SeqCst))
            .and_then(|source| source.lock().poll());
        pauses.extend(pause);
        pause.is_some()
    });
    pauses.into_iter().min()
}

/// At exit: waits for the thread to leave the driver, which is about to be torn down.
pub fn stop_sampling() {
    STOPPED.store(true, SeqCst);
    drop(SOURCES.try_lock_for(Duration::from_secs(1)));
}
