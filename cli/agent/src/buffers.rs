//! The buffer callbacks: our own, and one that reads a program's buffers on their way to it.

use crate::interpose::trampoline;
use crate::{guarded, session};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

const SIZE: usize = 256 << 10;

static WITHHELD: AtomicBool = AtomicBool::new(false);
/// The program's callback for full buffers; 0 while we do not listen.
static PROGRAMS_CALLBACK: AtomicUsize = AtomicUsize::new(0);

/// # Safety
/// Both must be writable.
pub unsafe extern "C" fn request(buffer: *mut *mut u8, size: *mut usize) {
    // SAFETY: the caller's duty.
    unsafe {
        *buffer =
            if WITHHELD.load(SeqCst) { std::ptr::null_mut() } else { libc::malloc(SIZE).cast() };
        *size = if (*buffer).is_null() { 0 } else { SIZE };
    }
}

/// # Safety
/// The buffer must be from [`request`], with `used` bytes of records.
pub unsafe extern "C" fn complete(buffer: *mut u8, _: usize, used: usize) {
    // SAFETY: the caller's duty.
    unsafe {
        guarded(|| session::record(buffer, used));
        libc::free(buffer.cast());
    }
}

/// Gives out no more buffers: the library would return one to the program's callback.
pub fn withhold() {
    WITHHELD.store(true, SeqCst);
}

/// A callback that records each buffer and then hands it to the program's.
pub fn listen_before(callback: usize) -> usize {
    trampoline!(listen => |call| {
        let [buffer, _, used, ..] = call.arguments;
        // SAFETY: these are the arguments of a callback for full buffers.
        guarded(|| unsafe { session::record(buffer as *mut u8, used) });
        PROGRAMS_CALLBACK.load(SeqCst)
    });
    PROGRAMS_CALLBACK.store(callback, SeqCst);
    listen as *const () as usize
}
