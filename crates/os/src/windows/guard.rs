//! Calls foreign code that may throw. A C++ exception must be caught before it reaches a Rust frame.
//!
//! A `catch` in C++ takes only the exceptions of its own compiler. This one is a handler for the
//! system's structured exceptions, and takes those of Microsoft's runtime and of MinGW's. Faults,
//! such as an access violation, pass on to the program.

use crate::itanium::{self, Exception};
use std::cell::Cell;
use std::ffi::c_void;
use std::ptr::{self, NonNull};
use windows_sys::Win32::System::Diagnostics::Debug::{CONTEXT, EXCEPTION_RECORD};

const MOST_ARGUMENTS: usize = 7;

/// The codes with which the two runtimes raise a C++ exception.
const MICROSOFT_THROW: i32 = 0xE06D_7363_u32 as i32;
const GCC_THROW: i32 = 0x2047_4343;

#[derive(Clone, Copy)]
enum Caught {
    Destroyed,
    Itanium(NonNull<Exception>),
}

thread_local!(static CAUGHT: Cell<Option<Caught>> = const { Cell::new(None) });

/// The start of an `_Unwind_Exception`, as far as it says where unwinding goes on after a destructor.
#[repr(C)]
struct GccException {
    start: Exception,
    _stop_function: usize,
    target_frame: usize,
    target_address: usize,
}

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
    // A destructor may call us while an outer call's exception is on its way.
    let outer = CAUGHT.take();
    // SAFETY: the caller's duty. A C function ignores the arguments that it does not take.
    let result = unsafe { call_in_catching_frame(&padded, function) };
    match CAUGHT.replace(outer) {
        None => return Some(result),
        Some(Caught::Destroyed) => {}
        // SAFETY: it has just been caught.
        Some(Caught::Itanium(exception)) => unsafe { itanium::dispose(exception) },
    }
    None
}

/// Destroys the object of one of Microsoft's exceptions. It lies on the stack of the code that threw
/// it, so this comes before the unwinding, as it does for `__except`.
unsafe fn destroy_object(record: &EXCEPTION_RECORD) {
    let [_, object, throw_info, module, ..] = record.ExceptionInformation;
    if record.NumberParameters >= 4 && object != 0 && throw_info != 0 {
        // SAFETY: the second field of a `ThrowInfo` is 0, or the destructor's offset in the module.
        unsafe {
            let destructor = *(throw_info as *const u32).add(1) as usize;
            if destructor != 0 {
                call_guarded(module + destructor, [object]);
            }
        }
    }
}

/// The system asks it what our frame does with an exception. It unwinds to that frame, which resumes
/// as if the call had returned. `dispatch` begins with the address at which it does.
unsafe extern "system-unwind" fn handler(
    record: &EXCEPTION_RECORD,
    frame: usize,
    context: *mut CONTEXT,
    dispatch: *const usize,
) -> i32 {
    const CONTINUE_SEARCH: i32 = 1;
    #[link(name = "kernel32", kind = "raw-dylib")]
    unsafe extern "system-unwind" {
        fn RtlUnwindEx(
            frame: usize,
            address: usize,
            record: &EXCEPTION_RECORD,
            result: usize,
            scratch: *mut CONTEXT,
            history: *const c_void,
        ) -> !;
    }
    // SAFETY: the arguments are the system's, and the code tells whose layout the record has.
    unsafe {
        let caught = match record.ExceptionCode {
            MICROSOFT_THROW => {
                destroy_object(record);
                Caught::Destroyed
            }
            GCC_THROW => {
                let exception = record.ExceptionInformation[0] as *mut GccException;
                ((*exception).target_frame, (*exception).target_address) = (frame, *dispatch);
                Caught::Itanium(NonNull::new_unchecked(&raw mut (*exception).start))
            }
            _ => return CONTINUE_SEARCH,
        };
        CAUGHT.set(Some(caught));
        RtlUnwindEx(frame, *dispatch, record, 0, context, ptr::null())
    }
}

#[unsafe(naked)]
unsafe extern "C" fn call_in_catching_frame(
    arguments: &[usize; MOST_ARGUMENTS],
    function: usize,
) -> usize {
    std::arch::naked_asm!(
        ".seh_proc {this}",
        ".seh_handler {handler}, @except",
        "sub rsp, 56",
        ".seh_stackalloc 56",
        ".seh_endprologue",
        ".irp offset, 32, 40, 48",
        "mov rax, [rcx + \\offset]",
        "mov [rsp + \\offset], rax",
        ".endr",
        "mov rax, rdx",
        "mov r9, [rcx + 24]",
        "mov r8, [rcx + 16]",
        "mov rdx, [rcx + 8]",
        "mov rcx, [rcx]",
        "call rax",
        // The system asks no handler of a frame whose return address lies in its epilogue.
        "nop",
        "add rsp, 56",
        "ret",
        ".seh_endproc",
        this = sym call_in_catching_frame,
        handler = sym handler,
    )
}
