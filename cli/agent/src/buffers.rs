//! The buffer callbacks: our own, and one that reads a program's buffers on their way to it.

use crate::interpose::{Call, trampoline};
use crate::{guarded, session};
use pti_abi::pti_result::PTI_SUCCESS;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

const SIZE: usize = 256 << 10;

/// The program's callbacks for full buffers. While it sets a new one, the old one is in use too.
static PROGRAMS_CALLBACKS: [AtomicUsize; 2] = [const { AtomicUsize::new(0) }; 2];
static SLOT_IN_USE: AtomicUsize = AtomicUsize::new(0);

/// # Safety
/// Both must be writable.
pub unsafe extern "C" fn request(buffer: *mut *mut u8, size: *mut usize) {
    // SAFETY: the caller's duty.
    unsafe {
        *buffer = libc::malloc(SIZE).cast();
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

/// Calls `set` with a callback that records each buffer and then hands it to the program's.
pub fn listen_before(callback: usize, set: impl FnOnce(usize) -> u32) -> u32 {
    fn listen<const SLOT: usize>(call: &mut Call) -> usize {
        let [buffer, _, used, ..] = call.arguments;
        // SAFETY: these are the arguments of a callback for full buffers.
        guarded(|| unsafe { session::record(buffer as *mut u8, used) });
        PROGRAMS_CALLBACKS[SLOT].load(SeqCst)
    }
    trampoline!(first => listen::<0>);
    trampoline!(second => listen::<1>);
    let slot = 1 - SLOT_IN_USE.load(SeqCst);
    PROGRAMS_CALLBACKS[slot].store(callback, SeqCst);
    let result = set([first as *const (), second as *const ()][slot] as usize);
    if result == PTI_SUCCESS as u32 {
        SLOT_IN_USE.store(slot, SeqCst);
    }
    result
}
