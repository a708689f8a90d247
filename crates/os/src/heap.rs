//! An allocator that can do without `malloc`, whose locks a thread that is crashing may hold.

use crate::system::memory;
use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::*};

const RESERVE_BYTES: usize = 128 << 20;

static IS_AVOIDED: AtomicBool = AtomicBool::new(false);
/// The address of the memory that stands in for the heap. It is 0 until that is first needed.
static RESERVE: AtomicUsize = AtomicUsize::new(0);
static USED: AtomicUsize = AtomicUsize::new(0);

/// The C library's heap, except while [`avoid_heap`] is on.
pub struct Allocator;

/// While this is on, [`Allocator`] takes memory from a reserve and frees none. Once the reserve is
/// used up, it turns to the heap again. Safe in a signal handler.
pub fn avoid_heap(is_avoided: bool) {
    if is_avoided && RESERVE.load(SeqCst) == 0 {
        let Some(reserve) = memory::map(RESERVE_BYTES) else { return };
        if RESERVE.compare_exchange(0, reserve, SeqCst, SeqCst).is_err() {
            // SAFETY: the mapping is new, and nothing else knows of it.
            unsafe { memory::unmap(reserve, RESERVE_BYTES) };
        }
    }
    IS_AVOIDED.store(is_avoided, SeqCst);
}

/// Zeroed memory from the reserve, if the heap is to be avoided.
#[inline]
fn from_reserve(layout: Layout) -> Option<*mut u8> {
    IS_AVOIDED.load(Acquire).then_some(())?;
    let bytes = layout.size() + layout.align();
    let take = |used: usize| used.checked_add(bytes).filter(|&end| end <= RESERVE_BYTES);
    let start = RESERVE.load(Relaxed) + USED.fetch_update(Relaxed, Relaxed, take).ok()?;
    Some(start.next_multiple_of(layout.align()) as *mut u8)
}

/// Whether this block may go back to the heap now.
#[inline]
fn may_free(block: *mut u8) -> bool {
    let reserve = RESERVE.load(Relaxed);
    reserve == 0
        || !(IS_AVOIDED.load(Relaxed) || (reserve..reserve + RESERVE_BYTES).contains(&block.addr()))
}

// SAFETY: no part of the reserve is given out twice, and only the heap's blocks go back to the heap.
// The arguments are passed on as they came.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        from_reserve(layout).unwrap_or_else(|| unsafe { System.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        from_reserve(layout).unwrap_or_else(|| unsafe { System.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if may_free(block) {
            // SAFETY: as above.
            unsafe { System.dealloc(block, layout) };
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above. The caller's size suits the alignment, and the new block is another.
        unsafe {
            if may_free(block) {
                return System.realloc(block, layout, size);
            }
            let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !moved.is_null() {
                ptr::copy_nonoverlapping(block, moved, layout.size().min(size));
            }
            moved
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_keeps_its_bytes_and_alignment_between_heap_and_reserve() {
        let layout = |size| Layout::from_size_align(size, 256).unwrap();
        // SAFETY: each block is used within its size, and freed once.
        unsafe {
            let mut block = Allocator.alloc(layout(1));
            *block = 7;
            for (size, is_avoided) in [(1, true), (2, true), (3, false), (4, false)] {
                avoid_heap(is_avoided);
                block = Allocator.realloc(block, layout(size), size + 1);
                let is_reserved = block.addr().wrapping_sub(RESERVE.load(SeqCst)) < RESERVE_BYTES;
                assert_eq!((*block, block.addr() % 256, is_reserved), (7, 0, is_avoided));
            }
            Allocator.dealloc(block, layout(5));
        }
    }
}
