//! Leaves Ctrl-C and the console's other events to the command, which gets them directly.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread;
use windows_sys::Win32::System::Console::*;
use windows_sys::core::BOOL;

static IS_UP: AtomicBool = AtomicBool::new(false);

/// While this exists, those events do not end this process. A child would inherit their being
/// ignored, but it does not inherit a handler.
pub struct Shield(());

impl Shield {
    pub fn new() -> Self {
        IS_UP.store(true, SeqCst);
        // SAFETY: the handler may run on any thread.
        unsafe { SetConsoleCtrlHandler(Some(handle), 1) };
        Self(())
    }
}

impl Drop for Shield {
    /// The handler stays, since removing it could wait for a call of it that never returns.
    fn drop(&mut self) {
        IS_UP.store(false, SeqCst);
    }
}

extern "system" fn handle(event: u32) -> BOOL {
    // When the console closes, Windows ends the process as this returns, or else after some seconds.
    // Those are the time to write the results.
    if ![CTRL_C_EVENT, CTRL_BREAK_EVENT].contains(&event) {
        loop {
            thread::park();
        }
    }
    IS_UP.load(SeqCst).into()
}
