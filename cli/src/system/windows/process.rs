//! This process and its children.

use std::ffi::{OsString, c_void};
use std::os::windows::{ffi::OsStringExt, io::AsRawHandle};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::sync::{LazyLock, Mutex, PoisonError};
use std::{fs, io, ptr, time::Instant};
use windows_sys::Win32::Foundation::STATUS_CONTROL_C_EXIT;
use windows_sys::Win32::System::Console::SetConsoleCtrlHandler;
use windows_sys::Win32::System::Diagnostics::Debug::{
    SEM_FAILCRITICALERRORS, SEM_NOGPFAULTERRORBOX, SetErrorMode,
};
use windows_sys::Win32::System::JobObjects::*;
use windows_sys::Win32::System::LibraryLoader::*;
use windows_sys::Win32::System::Threading::{ExitProcess, GetCurrentThreadId};
use windows_sys::core::BOOL;

/// Starts a child that does not outlive this process.
pub fn spawn_tied(command: &mut Command) -> io::Result<Child> {
    /// A job that ends its processes when its handle is closed, which the end of ours does.
    static JOB: LazyLock<usize> = LazyLock::new(|| {
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
        let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
        // SAFETY: the limits are those of their class, and a null job is refused.
        unsafe {
            let job = CreateJobObjectW(ptr::null(), ptr::null());
            SetInformationJobObject(job, class, (&raw const limits).cast(), size);
            job as usize
        }
    });
    let child = command.spawn()?;
    // SAFETY: both handles are open. It fails for a child that has ended already.
    unsafe { AssignProcessToJobObject(*JOB as _, child.as_raw_handle()) };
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
    // SAFETY: takes no arguments.
    unsafe { GetCurrentThreadId() }
}

/// Reads the performance counter, in nanoseconds. Unlike the clock of records, this one is never
/// sped up or slowed to follow a time server.
pub fn unsteered_now() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_nanos() as u64
}

/// The DLL that holds an address.
pub fn library_at(address: *const c_void) -> Option<PathBuf> {
    const LONGEST_PATH: usize = 32_768;
    let flags =
        GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT;
    let (mut module, mut path) = (ptr::null_mut(), vec![0; LONGEST_PATH]);
    // SAFETY: the address is only compared, and the buffer has the stated length.
    let length = unsafe {
        if GetModuleHandleExW(flags, address.cast(), &mut module) == 0 {
            return None;
        }
        GetModuleFileNameW(module, path.as_mut_ptr(), path.len() as u32)
    };
    (length > 0).then(|| OsString::from_wide(&path[..length as usize]).into())
}
