//! Noticing that a thread is destroying its thread-locals, as it does at its end and in `exit`.
//! From then on the tracing layer calls no tracer for it, and a client's callback may miss its own.

use super::{slots, switch};
use std::cell::Cell;

struct Watch;

thread_local! {
    static WATCH: Watch = const { Watch };
    static HAS_BEGUN: Cell<bool> = const { Cell::new(false) };
}

impl Drop for Watch {
    fn drop(&mut self) {
        HAS_BEGUN.set(true);
        if let Some(gpu) = switch::listener() {
            slots::wrap_layer(gpu.driver);
        }
    }
}

/// Call with no lock held: a thread's first call takes the dynamic linker's.
#[inline]
pub fn watch() {
    let _ = WATCH.try_with(|_| {});
}

/// Known only of a thread that has called [`watch`].
#[inline]
pub fn has_begun() -> bool {
    HAS_BEGUN.get()
}
