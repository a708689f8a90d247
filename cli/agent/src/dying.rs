//! The time between a fatal signal and the end of the process. All here is safe in a signal handler.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::thread;
use std::time::{Duration, Instant};

/// How long a process counts as dying. It can survive, if a debugger discards the signal.
const LONGEST: Duration = Duration::from_secs(10);

/// When it no longer does, on the clock of `pti_os::now`.
static UNTIL: AtomicU64 = AtomicU64::new(0);

pub fn is_dying() -> bool {
    pti_os::now() < UNTIL.load(SeqCst)
}

/// Marks the process as dying. If another thread has done so, that one decides how it ends.
pub fn begin() {
    let claim = |until| {
        let now = pti_os::now();
        (now >= until).then_some(now + LONGEST.as_nanos() as u64)
    };
    while UNTIL.fetch_update(SeqCst, SeqCst, claim).is_err() {
        wait();
    }
}

/// Lets a fault of this background thread reach the agent's handler, which holds the thread. In
/// memory that a crash has damaged, it would otherwise end the process by a signal of its own.
pub fn unblock_faults() {
    // SAFETY: a set is plain data, and empty when zeroed.
    unsafe {
        let mut faults = std::mem::zeroed();
        for signal in [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE] {
            libc::sigaddset(&mut faults, signal);
        }
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &faults, std::ptr::null_mut());
    }
}

/// Lets the process go on.
pub fn cancel() {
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
        thread::sleep(Duration::from_micros(200));
    }
    true
}
