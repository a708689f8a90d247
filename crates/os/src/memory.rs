//! Looking into the memory of other libraries in this process.

use crate::system::memory::PageReader;
use std::sync::atomic::{AtomicUsize, Ordering::*};

/// No page is smaller.
const PAGE: usize = 4096;

/// Reads addresses that may be invalid.
pub struct MemoryReader(PageReader);

impl MemoryReader {
    /// Makes a reader, unless the process has run out of descriptors.
    pub fn new() -> Option<Self> {
        PageReader::new().map(Self)
    }

    /// Reads `count` words, or fewer where readable memory ends.
    pub fn words(&self, address: usize, count: usize) -> Vec<usize> {
        let mut bytes = vec![0; count * size_of::<usize>()];
        let mut done = 0;
        while done < bytes.len() {
            let from = address.wrapping_add(done);
            let size = (PAGE - from % PAGE).min(bytes.len() - done);
            if !self.0.read(from, &mut bytes[done..][..size]) {
                break;
            }
            done += size;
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
    use crate::system::memory::{forbid, map};

    #[test]
    fn reading_stops_where_readable_memory_ends() {
        let memory = MemoryReader::new().unwrap();
        let second_page = map(2 * PAGE).unwrap() + PAGE;
        let last_word = second_page - size_of::<usize>();
        // SAFETY: a new mapping, of which only the readable page is touched.
        unsafe {
            forbid(second_page);
            (last_word as *mut usize).write(7);
        }
        assert_eq!(memory.words(last_word - size_of::<usize>(), 100), [0, 7]);
        assert!(memory.words(8, 100).is_empty());
        assert!(memory.words(usize::MAX - 7, 100).is_empty());
    }
}
