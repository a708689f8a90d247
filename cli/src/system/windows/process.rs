//! This process and its children.

use super::job::Job;
use std::ffi::c_void;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::sync::{Mutex, PoisonError};
use std::{fs, io, mem};
use windows_sys::Win32::Foundation::STATUS_CONTROL_C_EXIT;
use windows_sys::Win32::System::Console::SetConsoleCtrlHandler;
use windows_sys::Win32::System::Diagnostics::Debug::{
    SEM_FAILCRITICALERRORS, SEM_NOGPFAULTERRORBOX, SetErrorMode,
};
use windows_sys::Win32::System::Threading::ExitProcess;
use windows_sys::core::BOOL;

/// Starts a child that does not outlive this process.
pub fn spawn_tied(command: &mut Command) -> io::Result<Child> {
    let child = command.spawn()?;
    // The job lasts as long as this process. There is none for a child that has ended already.
    mem::forget(Job::of(&child));
    Ok(child)
}

/// What a child crashed of, if it did.
pub fn cause_of_crash(status: ExitStatus) -> Option<String> {
    pti_capture::exception_name(status.code()? as u32)
}

/// Lets a crash end this process, without a dialog box that waits for the user.
pub fn crash_unattended() {
    // SAFETY: takes only flags.
    unsafe { SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX) };
}

/// Removes this file, in place of any earlier one, if the process is told to end.
pub fn remove_if_interrupted(path: &Path) -> io::Result<()> {
    static PATH: Mutex<Option<PathBuf>> = Mutex::new(None);

    /// Runs on a thread of its own. Rust opens files so that they can be removed while open.
    unsafe extern "system" fn remove_and_die(_event: u32) -> BOOL {
        if let Some(path) = &*PATH.lock().unwrap_or_else(PoisonError::into_inner) {
            let _ = fs::remove_file(path);
        }
        // SAFETY: this is what the default handler does.
        unsafe { ExitProcess(STATUS_CONTROL_C_EXIT as u32) }
    }
    let earlier = PATH.lock().unwrap_or_else(PoisonError::into_inner).replace(path.to_owned());
    // SAFETY: the handler is safe at any moment.
    if earlier.is_none() && unsafe { SetConsoleCtrlHandler(Some(remove_and_die), 1) } == 0 {
        return Err(io::Error::last_os_error());
    }
    Ok(())
}

pub fn this_thread() -> u32 {
    pti_os::thread_id()
}

/// Reads the performance counter, in nanoseconds. No time server speeds it up or slows it.
pub fn unsteered_now() -> u64 {
    pti_os::now()
}

/// The DLL that holds an address.
pub fn library_at(address: *const c_void) -> Option<PathBuf> {
    pti_os::library_at(address.addr())
}
