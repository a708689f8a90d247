//! The signals, cancellation, clock and name of a thread. All but the name is safe in a signal handler.

use std::fs;
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};

pti_os::export_thread_count!();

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

/// Sleeps for a moment. Unlike the C library's sleep, it is no cancellation point.
pub fn nap() {
    let time = libc::timespec { tv_sec: 0, tv_nsec: 200_000 };
    // SAFETY: the time is readable, and the remainder may be null.
    unsafe { libc::syscall(libc::SYS_nanosleep, &raw const time, 0usize) };
}

/// Tells other threads how long one thread has run.
pub struct ThreadClock(AtomicI32);

impl ThreadClock {
    /// No clock has this id.
    const NONE: i32 = i32::MAX;

    pub const fn new() -> Self {
        Self(AtomicI32::new(Self::NONE))
    }

    pub fn follow_this_thread(&self) {
        let mut clock = Self::NONE;
        // SAFETY: the thread is this one, and the clock is writable.
        unsafe { libc::pthread_getcpuclockid(libc::pthread_self(), &mut clock) };
        self.0.store(clock, SeqCst);
    }

    /// In nanoseconds, or 0 if it follows no thread.
    pub fn processor_time(&self) -> u64 {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: the time is writable.
        unsafe { libc::clock_gettime(self.0.load(SeqCst), &mut time) };
        time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
    }
}

pub fn thread_name(id: u32) -> Option<Vec<u8>> {
    Some(fs::read(format!("/proc/self/task/{id}/comm")).ok()?.trim_ascii_end().into())
}
