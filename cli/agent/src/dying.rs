//! The time between a fatal signal and the end of the process. All here is safe in a signal handler.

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

/// Takes a signal that has been sent to the process, and that another thread has yet to wake for.
pub fn take_pending_signal() {
    // SAFETY: the sets are plain data, and the mask is put back, which makes the kernel look.
    unsafe {
        let (mut all, mut before) = (std::mem::zeroed(), std::mem::zeroed());
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_BLOCK, &all, &mut before);
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, std::ptr::null_mut());
    }
}

/// Runs `work` without acting on a `pthread_cancel`, whose unwinding would abort in our frames.
pub fn uncancelled<R>(work: impl FnOnce() -> R) -> R {
    let mut before = forbid_cancellation();
    let result = work();
    // SAFETY: the old state is writable.
    unsafe { pthread_setcancelstate(before, &mut before) };
    result
}

/// Keeps `pthread_cancel` off this thread, and gives the state that it had.
pub fn forbid_cancellation() -> i32 {
    const PTHREAD_CANCEL_DISABLE: i32 = 1;
    let mut before = 0;
    // SAFETY: the old state is writable.
    unsafe { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &mut before) };
    before
}

unsafe extern "C" {
    fn pthread_setcancelstate(state: i32, old: *mut i32) -> i32;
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
        nap();
    }
    true
}

/// Sleeps for a moment. Unlike the C library's sleep, it is no cancellation point.
pub fn nap() {
    let time = libc::timespec { tv_sec: 0, tv_nsec: 200_000 };
    // SAFETY: the time is readable, and the remainder may be null.
    unsafe { libc::syscall(libc::SYS_nanosleep, &raw const time, 0usize) };
}
