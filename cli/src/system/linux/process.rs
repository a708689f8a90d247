//! This process and its children.

use std::ffi::{CStr, CString, OsStr, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::sync::atomic::{AtomicPtr, Ordering};
use std::{io, mem, ptr};

/// Starts a child that does not outlive this process.
pub fn spawn_tied(command: &mut Command) -> io::Result<Child> {
    // SAFETY: the closure makes one system call.
    unsafe {
        command.pre_exec(|| {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            Ok(())
        })
    };
    command.spawn()
}

/// What a child crashed of, if it did.
pub fn cause_of_crash(status: ExitStatus) -> Option<String> {
    // SAFETY: the result is a string, and only this thread asks for one.
    let name = unsafe { CStr::from_ptr(libc::strsignal(status.signal()?)) };
    Some(name.to_string_lossy().into())
}

/// Lets a crash end this process without waiting for the user, as it always does here.
pub fn crash_unattended() {}

/// Removes this file, in place of any earlier one, if the process is told to end.
pub fn remove_if_interrupted(path: &Path) -> io::Result<()> {
    /// It is never freed, since a handler may be reading it.
    static PATH: AtomicPtr<c_char> = AtomicPtr::new(ptr::null_mut());

    extern "C" fn remove_and_die(signal: c_int) {
        // SAFETY: a handler may call these three, and the path is a C string that stays.
        unsafe {
            libc::unlink(PATH.load(Ordering::Acquire));
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
    }
    PATH.store(CString::new(path.as_os_str().as_bytes())?.into_raw(), Ordering::Release);
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGXFSZ] {
        // SAFETY: zeros are a valid `sigaction`, and the handler is safe at any moment.
        unsafe {
            let mut current: libc::sigaction = mem::zeroed();
            libc::sigaction(signal, ptr::null(), &mut current);
            if current.sa_sigaction == libc::SIG_DFL {
                libc::signal(signal, remove_and_die as *const () as libc::sighandler_t);
            }
        }
    }
    Ok(())
}

pub fn this_thread() -> u32 {
    // SAFETY: takes no arguments. The C library has a function for it only since 2.30.
    unsafe { libc::syscall(libc::SYS_gettid) as u32 }
}

/// Reads the host's raw clock, in nanoseconds. Unlike the clock of records, this one is never sped
/// up or slowed to follow a time server.
pub fn unsteered_now() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the output outlives the call.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC_RAW, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// The shared library that holds an address.
pub fn library_at(address: *const c_void) -> Option<PathBuf> {
    // SAFETY: zero is a valid `Dl_info`, and a lookup that succeeds fills in a terminated name.
    unsafe {
        let mut found: libc::Dl_info = mem::zeroed();
        let is_found = libc::dladdr(address, &mut found) != 0;
        is_found.then(|| OsStr::from_bytes(CStr::from_ptr(found.dli_fname).to_bytes()).into())
    }
}
