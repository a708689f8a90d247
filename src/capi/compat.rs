//! The export that the 0.x front looks up. It is that library's alone, so no header declares it.

use super::view;
use crate::abi::*;
use crate::callbacks::Layout;

/// # Safety
/// As for `ptiViewSetCallbacks`.
#[unsafe(no_mangle)]
unsafe extern "C" fn ptixCompatSetCallbacks(
    request: pti_fptr_buffer_requested,
    complete: pti_fptr_buffer_completed,
) -> pti_result {
    // SAFETY: the caller's duty.
    unsafe { view::set_callbacks(request, complete, |_| Layout::Old) }
}
