//! Starting and identifying threads.

use std::cell::Cell;
use std::ffi::{CString, c_int, c_void};
use std::{io, mem, ptr, thread};

/// The mutex that C libraries embed in their structures.
pub type NativeMutex = libc::pthread_mutex_t;

/// Runs `work` under another library's mutex, unless that stays locked for about 10 ms.
///
/// # Safety
/// `mutex` must be initialised, and stay so during the call.
pub unsafe fn try_with_mutex<R>(mutex: *mut NativeMutex, work: impl FnOnce() -> R) -> Option<R> {
    let mut attempts = 0..10;
    // SAFETY: the caller's duty.
    while unsafe { libc::pthread_mutex_trylock(mutex) } != 0 {
        attempts.next()?;
        thread::sleep(std::time::Duration::from_millis(1));
    }
    let result = work();
    // SAFETY: this thread has locked it.
    unsafe { libc::pthread_mutex_unlock(mutex) };
    Some(result)
}

/// The system's id of this thread. It costs a system call, so keep the result.
pub fn thread_id() -> u32 {
    // SAFETY: takes no arguments. glibc has a wrapper only from 2.30.
    unsafe { libc::syscall(libc::SYS_gettid) as u32 }
}

/// Starts a thread whose work never receives the program's signals. The work must not panic.
///
/// A thread of `std` would begin by taking the dynamic linker's lock.
pub fn spawn_background(name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    /// The program's threads may have more. Ours run its callbacks, and maybe its exit handlers.
    const LEAST_STACK: usize = 2 << 20;
    type Start = (CString, Box<dyn FnOnce() + Send>, libc::sigset_t);
    extern "C" fn begin(start: *mut c_void) -> *mut c_void {
        // SAFETY: it is the box from below.
        let (name, work, mask) = *unsafe { Box::from_raw(start.cast::<Start>()) };
        // SAFETY: the name is a C string.
        unsafe { libc::prctl(libc::PR_SET_NAME, name.as_ptr()) };
        work();
        set_mask_at_exit(mask);
        ptr::null_mut()
    }
    let name = CString::new(name)?;
    // SAFETY: the sets and attributes are plain data, and the caller's mask is put back. The box is
    // the new thread's, or ours again if there is none.
    unsafe {
        let (mut attributes, mut stack) = (mem::zeroed(), 0);
        libc::pthread_attr_init(&mut attributes);
        libc::pthread_attr_getstacksize(&attributes, &mut stack);
        libc::pthread_attr_setstacksize(&mut attributes, stack.max(LEAST_STACK));
        libc::pthread_attr_setdetachstate(&mut attributes, libc::PTHREAD_CREATE_DETACHED);
        let (mut all, mut before) = (mem::zeroed(), mem::zeroed());
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut before);
        let start: *mut Start = Box::into_raw(Box::new((name, Box::new(work), before)));
        let error = libc::pthread_create(&mut 0, &attributes, begin, start.cast());
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, ptr::null_mut());
        libc::pthread_attr_destroy(&mut attributes);
        if error != 0 {
            drop(Box::from_raw(start));
            return Err(io::Error::from_raw_os_error(error));
        }
    }
    Ok(())
}

/// Restores `mask` if this thread is the last to end, and so runs the program's exit handlers.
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
    // SAFETY: only this handler has that owner, and this code is never unmapped.
    unsafe {
        __cxa_finalize(&OWNER);
        __cxa_atexit(exiting, ptr::null_mut(), &OWNER);
    }
    MASK.set(Some(mask));
}
