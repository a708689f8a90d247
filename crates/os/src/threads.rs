//! Starting a thread of ours, and counting the process's.

use super::prepare_to_wait;
use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::os::unix::fs::MetadataExt;
use std::{fs, io, mem, ptr, thread};

/// Starts a thread whose work never receives the program's signals.
pub fn spawn_background(name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    // SAFETY: both sets are plain data, and the caller's mask is put back.
    unsafe {
        let (mut all, mut before) = (mem::zeroed(), mem::zeroed());
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut before);
        let spawned =
            thread::Builder::new().name(name.into()).stack_size(stack_size()).spawn(move || {
                prepare_to_wait();
                work();
                set_mask_at_exit(before);
            });
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, ptr::null_mut());
        spawned.map(drop)
    }
}

/// What the program's own threads get, since ours run its callbacks and may run its exit handlers.
fn stack_size() -> usize {
    const LEAST: usize = 2 << 20;
    // SAFETY: the attributes are plain data, and new ones hold nothing to free.
    unsafe {
        let (mut defaults, mut size) = (mem::zeroed(), 0);
        libc::pthread_attr_init(&mut defaults);
        libc::pthread_attr_getstacksize(&defaults, &mut size);
        size.max(LEAST)
    }
}

/// How many threads are left, once `main` has called `pthread_exit`. It needs no descriptor.
pub fn threads_after_main() -> Option<usize> {
    // This link goes with the main thread.
    fs::read_link("/proc/self/exe")
        .err()
        .filter(|error| error.kind() == io::ErrorKind::NotFound)?;
    // The folder has two links of its own, and one for each thread, the dead main thread too.
    (fs::metadata("/proc/self/task").ok()?.nlink() as usize).checked_sub(3)
}

/// If this thread is the last to end, it runs the program's exit handlers, which must get signals.
fn set_mask_at_exit(mask: libc::sigset_t) {
    thread_local!(static MASK: Cell<Option<libc::sigset_t>> = const { Cell::new(None) });
    static OWNER: u8 = 0;
    unsafe extern "C" {
        fn __cxa_atexit(
            handler: extern "C" fn(*mut c_void),
            data: *mut c_void,
            owner: &u8,
        ) -> c_int;
        fn __cxa_finalize(owner: &u8);
    }
    extern "C" fn exiting(_: *mut c_void) {
        if let Some(mask) = MASK.take() {
            // SAFETY: the set is plain data.
            unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &mask, ptr::null_mut()) };
        }
    }
    // The newest handler runs first, so ours is registered anew. The old entry is run and freed first.
    // SAFETY: only this handler has that owner, and the library is never unmapped.
    unsafe {
        __cxa_finalize(&OWNER);
        __cxa_atexit(exiting, ptr::null_mut(), &OWNER);
    }
    MASK.set(Some(mask));
}
