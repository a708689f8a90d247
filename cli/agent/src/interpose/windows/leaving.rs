//! The calls that end processes. Each first has their captures completed, while the agent's threads still live.
//!
//! A return from `main`, `exit`, `_exit` and `quick_exit` all end in `ExitProcess`.

use super::hook::Hook;
use crate::fatal::termination::{self, Warning};
use crate::fatal::{self, jobs};
use crate::{panics::guarded, worker};
use std::{process, ptr};
use windows_sys::Win32::Foundation::{
    CloseHandle, DuplicateHandle, GetLastError, HANDLE, SetLastError,
};
use windows_sys::Win32::System::JobObjects::{
    JOBOBJECT_BASIC_LIMIT_INFORMATION, JobObjectExtendedLimitInformation,
};
use windows_sys::Win32::System::Threading::{
    GetCurrentProcess, GetProcessId, PROCESS_QUERY_LIMITED_INFORMATION,
};
use windows_sys::core::BOOL;

/// The number of `SIGABRT` in a capture, which is Linux's.
const ABORTED: u32 = 6;

pub static HOOKS: [Hook; 6] = [
    Hook::of_system(c"ExitProcess", ExitProcess as _),
    Hook::of_system(c"TerminateProcess", TerminateProcess as _),
    Hook::of_c_runtime(c"abort", abort as _),
    Hook::of_system(c"SetUnhandledExceptionFilter", fatal::exchange_filter as _),
    Hook::of_system(c"TerminateJobObject", TerminateJobObject as _),
    Hook::of_system(c"SetInformationJobObject", SetInformationJobObject as _),
];

unsafe extern "system" fn ExitProcess(status: u32) {
    guarded(|| {
        worker::exiting();
        worker::finish();
        warn(jobs::dependants());
    });
    // SAFETY: that is its type.
    unsafe { HOOKS[0].real::<unsafe extern "system" fn(u32)>()(status) }
}

unsafe extern "system" fn TerminateProcess(target: HANDLE, status: u32) -> BOOL {
    // SAFETY: that is its type, and these are the program's arguments.
    terminate(|| vec![id_of(target)], || unsafe { HOOKS[1].real::<Terminate>()(target, status) })
}

unsafe extern "system" fn TerminateJobObject(job: HANDLE, status: u32) -> BOOL {
    // SAFETY: that is its type, and these are the program's arguments.
    terminate(|| jobs::members(job), || unsafe { HOOKS[4].real::<Terminate>()(job, status) })
}

type Terminate = unsafe extern "system" fn(HANDLE, u32) -> BOOL;

/// Makes a call that ends these processes, once their captures are complete.
fn terminate(targets: impl FnOnce() -> Vec<u32>, call: impl FnOnce() -> BOOL) -> BOOL {
    let warning = guarded(|| {
        let mut targets = targets();
        if let Some(own) = targets.iter().position(|&pid| pid == process::id()) {
            targets.splice(own..=own, jobs::dependants());
            worker::finish();
        }
        warn(targets)
    });
    let result = call();
    // SAFETY: neither takes a pointer.
    unsafe {
        let error = GetLastError();
        warning.into_iter().filter(|_| result == 0).for_each(Warning::withdraw);
        SetLastError(error);
    }
    result
}

fn warn(pids: Vec<u32>) -> Warning {
    let warning = Warning::give(pids);
    warning.await_captures();
    warning
}

/// The id of a process, or 0. A handle that may terminate it need not have the right to ask.
fn id_of(process: HANDLE) -> u32 {
    let (mut copy, access) = (ptr::null_mut(), PROCESS_QUERY_LIMITED_INFORMATION);
    // SAFETY: a bad handle only makes the calls fail, and the copy is ours to close.
    unsafe {
        let (here, mut id) = (GetCurrentProcess(), GetProcessId(process));
        if id == 0 && DuplicateHandle(here, process, here, &mut copy, access, 0, 0) != 0 {
            id = GetProcessId(copy);
            CloseHandle(copy);
        }
        id
    }
}

/// A job can be told to end its processes with this one, which must then pass a warning on to them.
unsafe extern "system" fn SetInformationJobObject(
    job: HANDLE,
    class: i32,
    input: *const JOBOBJECT_BASIC_LIMIT_INFORMATION,
    size: u32,
) -> BOOL {
    type Function = unsafe extern "system" fn(
        HANDLE,
        i32,
        *const JOBOBJECT_BASIC_LIMIT_INFORMATION,
        u32,
    ) -> BOOL;
    // SAFETY: that is its type, and these are the program's arguments.
    let result = unsafe { HOOKS[5].real::<Function>()(job, class, input, size) };
    if result != 0 && class == JobObjectExtendedLimitInformation {
        // SAFETY: the call has read them, and the extended limits begin with the basic ones.
        let limits = unsafe { input.read_unaligned() }.LimitFlags;
        guarded(|| jobs::note(job, limits).then(termination::listen));
    }
    result
}

/// The C runtime's `abort` ends the process with an exception that no filter sees. The program's
/// handler of `SIGABRT` may throw, or jump out.
unsafe extern "C-unwind" fn abort() {
    fatal::crashing(ABORTED);
    // SAFETY: that is its type.
    unsafe { HOOKS[2].real::<unsafe extern "C-unwind" fn()>()() }
}
