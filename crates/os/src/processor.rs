//! Hints to the processor.

const CACHE_LINE: usize = 64;

/// Starts loading these bytes into the cache. Any address will do: nothing is read, and nothing faults.
#[inline(always)]
pub fn prefetch(address: usize, bytes: usize) {
    #[cfg(target_arch = "x86_64")]
    for offset in (0..bytes).step_by(CACHE_LINE) {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: every x86-64 processor has SSE.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(address.wrapping_add(offset) as *const i8) };
    }
}
