//! Pages of memory.

use std::io::{self, PipeReader, PipeWriter, Read};
use std::os::fd::AsRawFd;
use std::ptr;

/// Reads addresses that may be invalid. The bytes go through a pipe, so that the kernel reports a
/// bad address and raises no signal.
pub struct PageReader(PipeReader, PipeWriter);

impl PageReader {
    pub fn new() -> Option<Self> {
        io::pipe().ok().map(|(reader, writer)| Self(reader, writer))
    }

    /// Copies bytes that lie within one page, for which a pipe always has room.
    pub fn read(&self, from: usize, to: &mut [u8]) -> bool {
        // SAFETY: the kernel checks the address. A sanitizer would object to libc's `write`.
        let written = unsafe { libc::syscall(libc::SYS_write, self.1.as_raw_fd(), from, to.len()) };
        let written = usize::try_from(written).unwrap_or(0);
        (&self.0).read_exact(&mut to[..written]).is_ok() && written == to.len()
    }
}

/// Maps zeroed pages, which take memory only once they are used. Safe in a signal handler.
pub fn map(bytes: usize) -> Option<usize> {
    let access = libc::PROT_READ | libc::PROT_WRITE;
    let kind = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
    // SAFETY: the mapping is new, and nothing else knows of it.
    unsafe {
        let start = libc::mmap(ptr::null_mut(), bytes, access, kind, -1, 0);
        (start != libc::MAP_FAILED).then(|| {
            libc::madvise(start, bytes, libc::MADV_DONTDUMP);
            start as usize
        })
    }
}

/// # Safety
/// The pages must be all those of one [`map`], and be unused.
pub unsafe fn unmap(start: usize, bytes: usize) {
    // SAFETY: the caller's duty.
    unsafe { libc::munmap(start as _, bytes) };
}

/// # Safety
/// The page must come from [`map`], and be unused.
#[cfg(test)]
pub unsafe fn forbid(page: usize) {
    // SAFETY: the caller's duty.
    assert_eq!(unsafe { libc::mprotect(page as _, 1, libc::PROT_NONE) }, 0);
}
