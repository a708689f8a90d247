//! The exports that `libpti_view.so.0` looks up. They are its alone, so no header declares them.

use super::view;
use crate::abi::*;
use crate::client::Layout;

/// # Safety
/// As for `ptiViewSetCallbacks`.
#[unsafe(no_mangle)]
unsafe extern "C" fn ptixCompatSetCallbacks(
    request: pti_fptr_buffer_requested,
    complete: pti_fptr_buffer_completed,
) -> pti_result {
    // SAFETY: the caller's duty.
    unsafe { view::set_callbacks(request, complete, Layout::Old) }
}

/// # Safety
/// As for `ptiViewGetNextRecord`.
#[unsafe(no_mangle)]
unsafe extern "C" fn ptixCompatGetNextRecord(
    buffer: *mut u8,
    valid_bytes: usize,
    record: *mut *mut pti_view_record_base,
) -> pti_result {
    // SAFETY: the caller's duty.
    unsafe { view::next_record(buffer, valid_bytes, record, Layout::Old) }
}
