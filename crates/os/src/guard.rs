//! Calls foreign code that may throw. A C++ exception must be caught before it reaches a Rust frame.
//!
//! A `catch` in C++ would make us link a C++ runtime, and so choose it for the whole process. This
//! one is written for the Itanium unwinding ABI, and uses whichever runtime threw.

use crate::elf;
use std::cell::Cell;
use std::ffi::c_int;
use std::ptr::NonNull;

const MOST_ARGUMENTS: usize = 7;

/// The start of an `_Unwind_Exception`.
#[repr(C)]
struct Exception {
    class: u64,
    /// The function that destroys it, which lies in the runtime that threw it.
    cleanup: usize,
}

thread_local!(static CAUGHT: Cell<Option<NonNull<Exception>>> = const { Cell::new(None) });

/// Calls a C function with up to seven integers or pointers. Gives the register of its result, or
/// `None` if it threw.
///
/// # Safety
/// `function` must be callable with these arguments.
pub unsafe fn call_guarded<const N: usize>(
    function: usize,
    arguments: [usize; N],
) -> Option<usize> {
    const { assert!(N <= MOST_ARGUMENTS) };
    let mut padded = [0; MOST_ARGUMENTS];
    padded[..N].copy_from_slice(&arguments);
    // SAFETY: the caller's duty. A C function ignores the arguments that it does not take.
    let result = unsafe { call_in_catching_frame(&padded, function) };
    let Some(exception) = CAUGHT.take() else { return Some(result) };
    // SAFETY: it has just been caught.
    unsafe { dispose(exception) };
    None
}

/// Does what an empty `catch (...)` does with its exception.
#[cold]
unsafe fn dispose(exception: NonNull<Exception>) {
    const FOREIGN_EXCEPTION_CAUGHT: usize = 1;
    let address = exception.as_ptr() as usize;
    // SAFETY: the exception is ours to end, and these are the ABI's functions for that.
    unsafe {
        let cleanup = exception.as_ref().cleanup;
        let runtime = elf::at(cleanup, |object| {
            object.export(c"__cxa_begin_catch").zip(object.export(c"__cxa_end_catch"))
        });
        if let Some((begin_catch, end_catch)) = runtime {
            call_guarded(begin_catch, [address]);
            call_guarded(end_catch, []);
        } else if cleanup != 0 {
            // The exception is not of C++, or its runtime is hidden inside the client.
            call_guarded(cleanup, [FOREIGN_EXCEPTION_CAUGHT, address]);
        }
    }
}

/// The personality routine, which the unwinder asks what our frame does with an exception.
///
/// It names no landing pad, so the frame resumes as if the call had returned. That takes no call of
/// the unwinder, which need not be the one that we link.
extern "C" fn personality(_: c_int, actions: c_int, _: u64, exception: *mut Exception) -> c_int {
    const SEARCH_PHASE: c_int = 1;
    const HANDLER_FOUND: c_int = 6;
    const INSTALL_CONTEXT: c_int = 7;
    if actions & SEARCH_PHASE != 0 {
        return HANDLER_FOUND;
    }
    CAUGHT.set(NonNull::new(exception));
    INSTALL_CONTEXT
}

#[unsafe(naked)]
unsafe extern "C" fn call_in_catching_frame(
    arguments: &[usize; MOST_ARGUMENTS],
    function: usize,
) -> usize {
    std::arch::naked_asm!(
        ".cfi_startproc",
        // The encoding is a signed 32-bit distance.
        ".cfi_personality 0x1b, .Lpti_personality",
        "push qword ptr [rdi + 48]",
        ".cfi_adjust_cfa_offset 8",
        "mov rax, rsi",
        "mov r9, [rdi + 40]",
        "mov r8, [rdi + 32]",
        "mov rcx, [rdi + 24]",
        "mov rdx, [rdi + 16]",
        "mov rsi, [rdi + 8]",
        "mov rdi, [rdi]",
        "call rax",
        "pop rcx",
        ".cfi_adjust_cfa_offset -8",
        "ret",
        ".cfi_endproc",
        ".Lpti_personality: jmp {personality}",
        // Never run. A program with a static C++ runtime exports only what its libraries refer to.
        // With the last two, a shared runtime that comes later keeps its state in the same place.
        ".irp name, __cxa_begin_catch, __cxa_end_catch, __cxa_get_globals, __cxa_get_globals_fast",
        ".weak \\name",
        "mov rax, [rip + \\name@GOTPCREL]",
        ".endr",
        personality = sym personality,
    )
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
