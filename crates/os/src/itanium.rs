//! The exceptions of GCC's and LLVM's C++ runtimes, which follow the Itanium ABI.

use crate::call_guarded;
use crate::system::libraries::exports_at;
use std::ptr::NonNull;

/// The start of an `_Unwind_Exception`.
#[repr(C)]
pub struct Exception {
    class: u64,
    /// The function that destroys it, which lies in the runtime that threw it.
    cleanup: usize,
}

/// Does what an empty `catch (...)` does with its exception.
///
/// # Safety
/// The exception must just have been caught.
#[cold]
pub unsafe fn dispose(exception: NonNull<Exception>) {
    const FOREIGN_EXCEPTION_CAUGHT: usize = 1;
    let address = exception.as_ptr() as usize;
    // SAFETY: the exception is ours to end, and these are the ABI's functions for that.
    unsafe {
        let cleanup = exception.as_ref().cleanup;
        let runtime = exports_at(cleanup, [c"__cxa_begin_catch", c"__cxa_end_catch"]);
        if let Some((begin_catch, end_catch)) = runtime {
            call_guarded(begin_catch, [address]);
            call_guarded(end_catch, []);
        } else if cleanup != 0 {
            // The exception is not of C++, or its runtime is hidden inside the client.
            call_guarded(cleanup, [FOREIGN_EXCEPTION_CAUGHT, address]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_seven_arguments_arrive_in_order() {
        extern "C" fn digits(a: u8, b: u8, c: u8, d: u8, e: u8, f: u8, g: u8) -> usize {
            [a, b, c, d, e, f, g].iter().fold(0, |number, &digit| number * 10 + digit as usize)
        }
        // SAFETY: it takes seven numbers.
        let result = unsafe { call_guarded(digits as *const () as usize, [1, 2, 3, 4, 5, 6, 7]) };
        assert_eq!(result, Some(1234567));
    }
}
