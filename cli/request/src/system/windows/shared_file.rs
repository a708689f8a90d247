//! The locks and memory of a file that several processes share.

use super::result::checked;
use std::ffi::c_void;
use std::fs::File;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::Path;
use std::{io, ptr};
use windows_sys::Win32::Storage::FileSystem::*;
use windows_sys::Win32::System::IO::OVERLAPPED;
use windows_sys::Win32::System::Memory::*;

/// Opens a file to read and write. It is the access rights of a user's folder for temporary files
/// that keep other users out.
pub fn open_own(path: &Path) -> io::Result<File> {
    File::options().read(true).write(true).open(path)
}

/// Maps the start of a file, to be shared with other processes.
pub fn map(file: &File, bytes: usize) -> io::Result<*mut c_void> {
    let (file, size) = (file.as_raw_handle(), bytes as u32);
    // SAFETY: the handle and the view are new. A view outlasts the handle.
    unsafe {
        let mapping = CreateFileMappingW(file, ptr::null(), PAGE_READWRITE, 0, size, ptr::null());
        let mapping = OwnedHandle::from_raw_handle(checked(mapping)?);
        checked(MapViewOfFile(mapping.as_raw_handle(), FILE_MAP_WRITE, 0, 0, bytes).Value)
    }
}

/// # Safety
/// The memory must be from [`map`], and no longer in use.
pub unsafe fn unmap(start: *mut c_void, _bytes: usize) {
    // SAFETY: the caller's duty.
    unsafe { UnmapViewOfFile(MEMORY_MAPPED_VIEW_ADDRESS { Value: start }) };
}

/// Locks one byte, without waiting. A lock does not hinder access through a mapping.
pub fn lock_byte(file: &File, byte: usize) -> io::Result<()> {
    lock(file, LOCKFILE_EXCLUSIVE_LOCK, byte)
}

/// Whether another process has locked this byte. The test takes a shared lock, which another test
/// does not see.
pub fn is_byte_locked(file: &File, byte: usize) -> bool {
    // SAFETY: it takes no pointers.
    lock(file, 0, byte)
        .map(|()| unsafe { UnlockFile(file.as_raw_handle(), byte as u32, 0, 1, 0) })
        .is_err()
}

fn lock(file: &File, kind: LOCK_FILE_FLAGS, byte: usize) -> io::Result<()> {
    let (mut place, flags) = (OVERLAPPED::default(), kind | LOCKFILE_FAIL_IMMEDIATELY);
    place.Anonymous.Anonymous.Offset = byte as u32;
    // SAFETY: the file is synchronous, so the call is over when it returns.
    checked(unsafe { LockFileEx(file.as_raw_handle(), flags, 0, 1, 0, &mut place) }).map(drop)
}

/// The locks of a mapped file. They last as long as its handle.
pub struct KeptLocks {
    _file: File,
}

impl KeptLocks {
    pub fn of(file: File) -> Self {
        Self { _file: file }
    }
}
