//! The end of this process.

/// Does nothing: there is no `fork`.
pub fn after_fork(_: extern "C" fn()) {}

/// Makes `handler` run as the agent is detached, for the ends that no wrapper sees. A process ends so
/// with its last thread.
pub fn at_unseen_exit(handler: extern "C" fn()) {
    unsafe extern "C" {
        fn atexit(handler: extern "C" fn()) -> i32;
    }
    // SAFETY: in a DLL, it adds to that DLL's own handlers.
    unsafe { atexit(handler) };
}
