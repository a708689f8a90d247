//! Looking into the memory of other libraries in this process.

use std::ffi::{CStr, c_int, c_void};
use std::io::{self, PipeReader, PipeWriter, Read};
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::slice;
use std::sync::atomic::{AtomicUsize, Ordering::*};

/// No page is smaller, and a pipe always has room for this much.
const PAGE: usize = 4096;

/// Reads addresses that may be invalid. The bytes go through a pipe, so that the kernel reports a
/// bad address and raises no signal.
pub struct MemoryReader(PipeReader, PipeWriter);

impl MemoryReader {
    pub fn new() -> Option<Self> {
        io::pipe().ok().map(|(reader, writer)| Self(reader, writer))
    }

    /// Up to `count` words: fewer where readable memory ends.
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

/// Where the library that holds `address` keeps its variables.
pub fn variables_of_library(address: usize) -> Option<Range<usize>> {
    type Search = (usize, Option<Range<usize>>);
    unsafe extern "C" fn visit(file: *mut libc::dl_phdr_info, _: usize, out: *mut c_void) -> c_int {
        // SAFETY: the dynamic linker describes a file that stays loaded while we look.
        let ((address, found), base, segments) = unsafe {
            let segments = slice::from_raw_parts((*file).dlpi_phdr, (*file).dlpi_phnum.into());
            (&mut *out.cast::<Search>(), (*file).dlpi_addr as usize, segments)
        };
        let range = |segment: &libc::Elf64_Phdr| {
            let start = base.wrapping_add(segment.p_vaddr as usize);
            start..start + segment.p_memsz as usize
        };
        let mut loaded = segments.iter().filter(|segment| segment.p_type == libc::PT_LOAD);
        if !loaded.clone().any(|segment| range(segment).contains(address)) {
            return 0;
        }
        // A tool that edits a library, such as patchelf, adds a segment with no zero-filled part.
        *found = loaded.rfind(|segment| segment.p_memsz > segment.p_filesz).map(range);
        1
    }
    let mut search: Search = (address, None);
    // SAFETY: `visit` gets the search back, during this call only.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut search).cast()) };
    search.1
}

/// An export of a library that someone else has opened.
///
/// # Safety
/// `library` must be the system's handle of an open library.
pub unsafe fn export_of(library: *mut c_void, name: &CStr) -> *mut c_void {
    // SAFETY: the caller's duty.
    unsafe { libc::dlsym(library, name.as_ptr()) }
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
