//! Keeping our own calls from our hooks.

use std::cell::Cell;

thread_local!(static MUTED: Cell<bool> = const { Cell::new(false) });

/// Runs `work` so that our hooks ignore its calls. Inside a hook they do so anyway.
pub fn muted<R>(work: impl FnOnce() -> R) -> R {
    struct Restore(bool);
    impl Drop for Restore {
        fn drop(&mut self) {
            MUTED.set(self.0);
        }
    }
    let _restore = Restore(MUTED.replace(true));
    work()
}

#[inline]
pub fn is_muted() -> bool {
    MUTED.get()
}
