//! The time between a fatal signal or exception and the end of the process. All here is safe in a
//! signal handler.

use crate::system;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::SeqCst};
use std::time::{Duration, Instant};

/// How long a process counts as dying. It can survive, if a debugger discards the signal.
const LONGEST: Duration = Duration::from_secs(10);

/// When it no longer does, on the clock of `pti_os::now`.
static UNTIL: AtomicU64 = AtomicU64::new(0);

/// The thread that has marked it.
static THREAD: AtomicU32 = AtomicU32::new(0);

pub fn is_dying() -> bool {
    pti_os::now() < UNTIL.load(SeqCst)
}

/// Marks the process as dying. If another thread has done so, that one decides how it ends.
pub fn begin() {
    let claim = |until| {
        let now = pti_os::now();
        (now >= until).then_some(now + LONGEST.as_nanos() as u64)
    };
    let thread = pti_os::thread_id();
    while UNTIL.fetch_update(SeqCst, SeqCst, claim).is_err() && THREAD.load(SeqCst) != thread {
        wait();
    }
    THREAD.store(thread, SeqCst);
}

/// Lets the process go on.
pub fn cancel() {
    THREAD.store(0, SeqCst);
    UNTIL.store(0, SeqCst);
}

/// Holds the calling thread for as long as the process is dying.
pub fn wait() {
    holds_within(LONGEST, || !is_dying());
}

/// Waits until the condition holds, and gives false if the time runs out first.
pub fn holds_within(time: Duration, mut condition: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while !condition() {
        if start.elapsed() > time {
            return false;
        }
        system::nap();
    }
    true
}
