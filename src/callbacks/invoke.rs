//! Calling a client's function, and knowing that a thread is inside one.

use crate::os;
use std::cell::Cell;

thread_local!(static INSIDE_CALLBACK: Cell<bool> = const { Cell::new(false) });

/// Whether this thread is running one of these callbacks, and so may hold a drain's lock.
pub fn is_inside_callback() -> bool {
    INSIDE_CALLBACK.get()
}

/// Calls a callback. Gives its result, or `None` if it threw.
///
/// # Safety
/// It must be callable with these arguments.
pub unsafe fn call<const N: usize>(
    name: &str,
    callback: usize,
    arguments: [usize; N],
) -> Option<usize> {
    let outer = INSIDE_CALLBACK.replace(true);
    // SAFETY: the caller's duty.
    let result = unsafe { os::call_guarded(callback, arguments) };
    INSIDE_CALLBACK.set(outer);
    if result.is_none() {
        log::warn!("the {name} callback threw an exception");
    }
    result
}
