//! Calls foreign code that may throw. A C++ exception must be caught before it reaches a Rust frame.
//!
//! A `catch` in C++ would make us link a C++ runtime, and so choose it for the whole process. This
//! one is written for the Itanium unwinding ABI, and uses whichever runtime threw.

use crate::itanium::{Exception, dispose};
use std::cell::Cell;
use std::ffi::c_int;
use std::ptr::NonNull;

const MOST_ARGUMENTS: usize = 7;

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
