//! On Windows, an unhandled exception, an event of the console or another process ends a process.
//!
//! The agent's filter of exceptions stands in front of the program's, and its handler of the
//! console's events behind the program's. The program is never shown either.

pub mod termination;

pub mod jobs;

use crate::panics::guarded;
use crate::{dying, worker};
use std::mem::transmute;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use windows_sys::Win32::Foundation::STATUS_UNHANDLED_EXCEPTION;
use windows_sys::Win32::System::Console::SetConsoleCtrlHandler;
use windows_sys::Win32::System::Diagnostics::Debug::*;
use windows_sys::core::BOOL;

/// The filter that the program has set, or 0.
static PROGRAMS_FILTER: AtomicUsize = AtomicUsize::new(0);

/// Puts both in place. The console's handlers run newest first, so ours must come early.
pub fn prepare() {
    // SAFETY: the agent is never unloaded.
    unsafe {
        exchange_filter(SetUnhandledExceptionFilter(Some(filter)).map_or(0, |it| it as usize));
        SetConsoleCtrlHandler(Some(hear_console), 1);
    }
}

pub fn watch() {
    termination::listen();
}

/// Runs `work`. The console's events come on threads of their own.
pub fn deferred(work: impl FnOnce()) {
    guarded(work);
}

/// Stands in for `SetUnhandledExceptionFilter`.
pub extern "system" fn exchange_filter(new: usize) -> usize {
    // Code that goes round this function has been shown ours, and may pass it back.
    let unless_ours = |_| (new != filter as *const () as usize).then_some(new);
    PROGRAMS_FILTER.fetch_update(SeqCst, SeqCst, unless_ours).unwrap_or_else(|old| old)
}

/// Completes the capture of a crash. The program's own handler comes next, and may save the process.
pub fn crashing(code: u32) {
    if guarded(|| worker::complete_capture(code)) == Some(true) {
        dying::cancel();
    }
}

unsafe extern "system" fn filter(exception: *const EXCEPTION_POINTERS) -> i32 {
    // SAFETY: Windows passes a record, and the program has set its filter as one.
    unsafe {
        // A capture takes the lowest codes for signals.
        crashing(match (*(*exception).ExceptionRecord).ExceptionCode {
            -1..=64 => STATUS_UNHANDLED_EXCEPTION,
            code => code,
        } as u32);
        let programs =
            transmute::<usize, LPTOP_LEVEL_EXCEPTION_FILTER>(PROGRAMS_FILTER.load(SeqCst));
        programs.map_or(EXCEPTION_CONTINUE_SEARCH, |programs| programs(exception))
    }
}

/// Runs when the program has not handled Ctrl-C or the like, just before the process is ended.
extern "system" fn hear_console(_event: u32) -> BOOL {
    guarded(|| worker::finish());
    0
}
