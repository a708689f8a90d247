//! Looking into the memory of other libraries in this process.

use std::io::{self, PipeReader, PipeWriter, Read};
use std::os::fd::AsRawFd;
use std::sync::atomic::{AtomicUsize, Ordering::*};

/// No page is smaller, and a pipe always has room for this much.
const PAGE: usize = 4096;

/// Reads addresses that may be invalid. The bytes go through a pipe, so that the kernel reports a
/// bad address and raises no signal.
pub struct MemoryReader(PipeReader, PipeWriter);

impl MemoryReader {
    /// Makes a reader, unless the process has run out of descriptors.
    pub fn new() -> Option<Self> {
        io::pipe().ok().map(|(reader, writer)| Self(reader, writer))
    }

    /// Reads `count` words, or fewer where readable memory ends.
    pub fn words(&self, address: usize, count: usize) -> Vec<usize> {
        let mut bytes = vec![0; count * size_of::<usize>()];
        let mut done = 0;
        while done < bytes.len() {
            let from = address.wrapping_add(done);
            let size = (PAGE - from % PAGE).min(bytes.len() - done);
            // SAFETY: the kernel checks the address. A sanitizer would object to libc's `write`.
            let written = unsafe { libc::syscall(libc::SYS_write, self.1.as_raw_fd(), from, size) };
            let written = usize::try_from(written).unwrap_or(0);
            if written == 0 || (&self.0).read_exact(&mut bytes[done..][..written]).is_err() {
                break;
            }
            done += written;
        }
        bytes[..done].as_chunks().0.iter().copied().map(usize::from_ne_bytes).collect()
    }
}

/// Stores `new` in another library's word if that still holds `old`.
///
/// # Safety
/// The word must be writable, and its owner must only read it and be able to use `new`.
pub unsafe fn replace_word(address: usize, old: usize, new: usize) {
    // SAFETY: the caller's duty.
    let word = unsafe { AtomicUsize::from_ptr(std::ptr::with_exposed_provenance_mut(address)) };
    let _ = word.compare_exchange(old, new, AcqRel, Acquire);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reading_stops_where_readable_memory_ends() {
        let memory = MemoryReader::new().unwrap();
        // SAFETY: a new mapping, of which only the readable page is touched.
        let last_word = unsafe {
            let page = libc::sysconf(libc::_SC_PAGESIZE) as usize;
            let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
            let start = libc::mmap(std::ptr::null_mut(), 2 * page, libc::PROT_NONE, flags, -1, 0);
            assert_eq!(libc::mprotect(start, page, libc::PROT_READ | libc::PROT_WRITE), 0);
            let last_word = start.byte_add(page).cast::<usize>().sub(1);
            last_word.write(7);
            last_word as usize
        };
        assert_eq!(memory.words(last_word - size_of::<usize>(), 100), [0, 7]);
        assert!(memory.words(8, 100).is_empty());
        assert!(memory.words(usize::MAX - 7, 100).is_empty());
    }
}
