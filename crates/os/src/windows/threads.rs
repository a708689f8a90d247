//! Starting and identifying threads.

use super::{thread_count, wide};
use std::ffi::c_void;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::{io, ptr, slice};
use windows_sys::Win32::Foundation::LocalFree;
use windows_sys::Win32::System::Threading::*;

/// The system's id of this thread.
pub fn thread_id() -> u32 {
    // SAFETY: takes no arguments.
    unsafe { GetCurrentThreadId() }
}

/// A handle with which to wait for a thread and to ask about it.
pub fn open(id: u32) -> Option<OwnedHandle> {
    // SAFETY: the handle is new, and ours to close.
    unsafe {
        let handle = OpenThread(THREAD_SYNCHRONIZE | THREAD_QUERY_LIMITED_INFORMATION, 0, id);
        (!handle.is_null()).then(|| OwnedHandle::from_raw_handle(handle))
    }
}

pub fn has_ended(thread: &OwnedHandle) -> bool {
    // SAFETY: the handle is open.
    unsafe { WaitForSingleObject(thread.as_raw_handle(), 0) == 0 }
}

/// What `SetThreadDescription` has set, if anything.
pub fn description(thread: &OwnedHandle) -> Option<String> {
    let mut text = ptr::null_mut();
    // SAFETY: the handle is open. A success gives a terminated string, which is ours to free.
    unsafe {
        (GetThreadDescription(thread.as_raw_handle(), &mut text) >= 0).then_some(())?;
        let length = (0..).take_while(|&index| *text.add(index) != 0).count();
        let description = String::from_utf16_lossy(slice::from_raw_parts(text, length));
        LocalFree(text.cast());
        (length > 0).then_some(description)
    }
}

/// Starts a thread, and does not wait for it: it begins only once the loader lock is free. The work
/// must not panic.
pub fn spawn_background(name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    /// Ours run the program's callbacks.
    const STACK: usize = 8 << 20;
    type Work = Box<dyn FnOnce() + Send>;
    unsafe extern "system" fn begin(work: *mut c_void) -> u32 {
        // SAFETY: it is the box from below.
        let work = unsafe { Box::from_raw(work.cast::<Work>()) };
        work();
        thread_count::last_exit_code()
    }
    let description = wide(format!("{name}{}", thread_count::MARK));
    let work: *mut Work = Box::into_raw(Box::new(Box::new(work)));
    let flags = CREATE_SUSPENDED | STACK_SIZE_PARAM_IS_A_RESERVATION;
    // SAFETY: the box is the new thread's, or ours again if there is none. The handle is ours.
    unsafe {
        let thread = CreateThread(ptr::null(), STACK, Some(begin), work.cast(), flags, &mut 0);
        if thread.is_null() {
            let error = io::Error::last_os_error();
            drop(Box::from_raw(work));
            return Err(error);
        }
        SetThreadDescription(thread, description.as_ptr());
        ResumeThread(thread);
        drop(OwnedHandle::from_raw_handle(thread));
    }
    Ok(())
}
