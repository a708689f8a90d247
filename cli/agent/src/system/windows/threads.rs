//! The clock and the name of a thread. It has no signals to take or unblock, and cannot be cancelled.

use pti_os::{open_thread, thread_description};
use std::os::windows::io::AsRawHandle;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use windows_sys::Win32::Foundation::FILETIME;
use windows_sys::Win32::System::Threading::*;

pub fn take_pending_signal() {}

pub fn unblock_faults() {}

pub fn uncancelled<R>(work: impl FnOnce() -> R) -> R {
    work()
}

/// Sleeps for a moment, without the heap.
pub fn nap() {
    // SAFETY: it takes no pointers.
    unsafe { Sleep(1) };
}

/// Tells other threads how long one thread has run. It holds that thread's id.
pub struct ThreadClock(AtomicU32);

impl ThreadClock {
    pub const fn new() -> Self {
        Self(AtomicU32::new(0))
    }

    pub fn follow_this_thread(&self) {
        self.0.store(pti_os::thread_id(), SeqCst);
    }

    /// In nanoseconds, or 0 if it follows no thread.
    pub fn processor_time(&self) -> u64 {
        let Some(thread) = open_thread(self.0.load(SeqCst)) else { return 0 };
        let [mut start, mut end, mut kernel, mut user] = [FILETIME::default(); 4];
        // SAFETY: the handle is open, and the times are writable.
        unsafe {
            GetThreadTimes(thread.as_raw_handle(), &mut start, &mut end, &mut kernel, &mut user)
        };
        let ticks =
            |time: FILETIME| u64::from(time.dwHighDateTime) << 32 | u64::from(time.dwLowDateTime);
        (ticks(kernel) + ticks(user)) * 100
    }
}

/// What the program has set with `SetThreadDescription`.
pub fn thread_name(id: u32) -> Option<Vec<u8>> {
    thread_description(&open_thread(id)?).map(Into::into)
}
