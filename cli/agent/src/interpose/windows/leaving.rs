//! The ways out of a program. Each first completes the capture, while the agent's threads still live.
//!
//! A return from `main`, `exit`, `_exit` and `quick_exit` all end in `ExitProcess`.

use super::hook::Hook;
use crate::{fatal, panics::guarded, worker};
use std::process;
use windows_sys::Win32::Foundation::HANDLE;
use windows_sys::Win32::System::Threading::GetProcessId;
use windows_sys::core::BOOL;

/// The number of `SIGABRT` in a capture, which is Linux's.
const ABORTED: u32 = 6;

pub static HOOKS: [Hook; 4] = [
    Hook::of_system(c"ExitProcess", ExitProcess as _),
    Hook::of_system(c"TerminateProcess", TerminateProcess as _),
    Hook::of_c_runtime(c"abort", abort as _),
    Hook::of_system(c"SetUnhandledExceptionFilter", fatal::exchange_filter as _),
];

unsafe extern "system" fn ExitProcess(status: u32) {
    guarded(|| {
        worker::exiting();
        worker::finish();
    });
    // SAFETY: that is its type.
    unsafe { HOOKS[0].real::<unsafe extern "system" fn(u32)>()(status) }
}

unsafe extern "system" fn TerminateProcess(target: HANDLE, status: u32) -> BOOL {
    // SAFETY: that is its type, and these are the program's arguments.
    unsafe {
        if GetProcessId(target) == process::id() {
            guarded(|| worker::finish());
        }
        HOOKS[1].real::<unsafe extern "system" fn(HANDLE, u32) -> BOOL>()(target, status)
    }
}

/// The C runtime's `abort` ends the process with an exception that no filter sees. The program's
/// handler of `SIGABRT` may throw, or jump out.
unsafe extern "C-unwind" fn abort() {
    fatal::crashing(ABORTED);
    // SAFETY: that is its type.
    unsafe { HOOKS[2].real::<unsafe extern "C-unwind" fn()>()() }
}
