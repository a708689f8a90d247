//! Names, and the locks and memory of a shared file, on Linux.

use std::ffi::{CStr, OsString, c_void};
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::{mem, ptr};

/// The folder of an installation that holds the library.
pub const LIBRARY_FOLDER: &str = "lib";

/// The variable that names the folder for temporary files.
pub const TEMPORARY_VARIABLE: &str = "TMPDIR";

/// How to reach a run that has another such folder.
pub const FINDING_ANOTHER_RUN: &str = "give its process id";

/// The reverse of `OsStr::as_encoded_bytes`.
pub fn string_of(bytes: Vec<u8>) -> OsString {
    OsString::from_vec(bytes)
}

pub fn host_name() -> String {
    let mut host = [0u8; 256];
    // SAFETY: the buffer is that long, and keeps a terminator.
    unsafe { libc::gethostname(host.as_mut_ptr().cast(), host.len() - 1) };
    CStr::from_bytes_until_nul(&host).unwrap_or_default().to_string_lossy().into()
}

/// Another process's folder for temporary files.
pub fn temporary_folder_of(pid: u32) -> Option<PathBuf> {
    let process = PathBuf::from(format!("/proc/{pid}"));
    let environment = fs::read(process.join("environ")).unwrap_or_default();
    let named = environment.split(|&byte| byte == 0).find_map(|it| it.strip_prefix(b"TMPDIR="));
    Some(process.join("cwd").join(string_of(named.unwrap_or(b"/tmp").into())))
}

/// Opens a file to read and write, if it is this user's and no link.
pub(crate) fn open_own(path: &Path) -> io::Result<File> {
    let flags = libc::O_NOFOLLOW | libc::O_NONBLOCK;
    let file = File::options().read(true).write(true).custom_flags(flags).open(path)?;
    // SAFETY: it takes no arguments.
    let is_own = file.metadata()?.uid() == unsafe { libc::geteuid() };
    is_own.then_some(file).ok_or(ErrorKind::PermissionDenied.into())
}

/// Maps the start of a file, to be shared with other processes. A forked child does not have it.
pub(crate) fn map(file: &File, bytes: usize) -> io::Result<*mut c_void> {
    let (access, file) = (libc::PROT_READ | libc::PROT_WRITE, file.as_raw_fd());
    // SAFETY: the mapping is new.
    unsafe {
        let start = libc::mmap(ptr::null_mut(), bytes, access, libc::MAP_SHARED, file, 0);
        if start == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        libc::madvise(start, bytes, libc::MADV_DONTFORK);
        Ok(start)
    }
}

/// # Safety
/// The memory must be from [`map`], and no longer in use.
pub(crate) unsafe fn unmap(start: *mut c_void, bytes: usize) {
    // SAFETY: the caller's duty.
    unsafe { libc::munmap(start, bytes) };
}

/// Locks one byte, without waiting.
pub(crate) fn lock_byte(file: &File, byte: usize) -> io::Result<()> {
    lock(file, libc::F_OFD_SETLK, byte).map(drop)
}

/// Whether another process has locked this byte.
pub(crate) fn is_byte_locked(file: &File, byte: usize) -> bool {
    lock(file, libc::F_OFD_GETLK, byte).is_ok_and(|kind| kind != libc::F_UNLCK)
}

/// Takes or tests the lock of one byte, without waiting. A test gives the kind of lock that is there.
fn lock(file: &File, command: i32, byte: usize) -> io::Result<i32> {
    // SAFETY: the description is plain data, and writable.
    unsafe {
        let (l_type, l_start) = (libc::F_WRLCK as i16, byte as i64);
        let mut range = libc::flock { l_type, l_start, l_len: 1, ..mem::zeroed() };
        match libc::fcntl(file.as_raw_fd(), command, &raw mut range) {
            0 => Ok(range.l_type.into()),
            _ => Err(io::Error::last_os_error()),
        }
    }
}

/// The locks of a mapped file. They last as long as the mapping, so an agent keeps no descriptor
/// that the program could close.
pub(crate) struct KeptLocks;

impl KeptLocks {
    pub fn of(_: File) -> Self {
        Self
    }
}
