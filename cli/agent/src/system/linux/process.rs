//! The forks and the end of this process.

use std::ptr;

/// Makes `handler` run in the parent after each later `fork`.
pub fn after_fork(handler: extern "C" fn()) {
    // SAFETY: the agent is never unloaded.
    unsafe { libc::pthread_atfork(None, Some(handler), None) };
}

/// Makes `handler` run in `quick_exit`, which ends the process by no call that the agent sees.
pub fn at_unseen_exit(handler: extern "C" fn()) {
    unsafe extern "C" {
        fn __cxa_at_quick_exit(handler: extern "C" fn(), library: *const ()) -> i32;
    }
    // SAFETY: the agent is never unloaded.
    unsafe { __cxa_at_quick_exit(handler, ptr::null()) };
}
