//! The end of this process.

/// Does nothing: there is no `fork`.
pub fn after_fork(_: extern "C" fn()) {}

/// Does nothing: `quick_exit` ends in `ExitProcess`, which the agent sees.
pub fn at_quick_exit(_: extern "C" fn()) {}

/// Whether the caller is the last thread of an ending process, whose DLLs are being detached. The
/// others have been killed, perhaps with a lock in their hands.
pub fn has_killed_threads() -> bool {
    #[link(name = "ntdll", kind = "raw-dylib")]
    unsafe extern "system" {
        safe fn RtlDllShutdownInProgress() -> u8;
    }
    RtlDllShutdownInProgress() != 0
}
