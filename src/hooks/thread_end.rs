//! Noticing that a thread is destroying its thread-locals, as it does at its end and in `exit`.
//! From then on the tracing layer calls no tracer for it, and a client's callback may miss its own.

use super::arguments::{CALLS, Route, Traced, wrappers};
use super::{by_name, slots, state};
use crate::driver::Driver;
use crate::os;
use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::*};

thread_local!(static HAS_BEGUN: Cell<bool> = const { Cell::new(false) });

fn begins() {
    HAS_BEGUN.set(true);
    if let Some(gpu) = state::active_gpu() {
        wrap_layer(gpu.driver);
    }
}

/// Arranges to notice this thread's end. Hold no lock: the first call takes the dynamic linker's.
#[inline]
pub fn watch() {
    os::before_thread_locals_end!(begins);
}

/// Whether this thread's end has begun. That is known only if it has called [`watch`].
#[inline]
pub fn has_begun() -> bool {
    HAS_BEGUN.get()
}

/// The route of a wrapper in front of the tracing layer. It takes only what the layer will not trace.
struct Layered;

static NEXT: [AtomicUsize; CALLS] = [const { AtomicUsize::new(0) }; CALLS];

// SAFETY: `wrap_layer` stores the function of a slot before it wraps that.
unsafe impl Route for Layered {
    #[inline(always)]
    fn next(api: u32) -> usize {
        NEXT[api as usize].load(Acquire)
    }

    #[inline(always)]
    fn around<A: Traced>(arguments: &A, call: impl FnOnce() -> A::Result) -> A::Result {
        if has_begun() { by_name::hooked(arguments, call) } else { call() }
    }
}

/// Puts wrappers in front of the layer, for a thread that it has stopped tracing. They pass every
/// call on to it, and so may stay. A runtime with a loader built in removes them as it starts.
pub fn wrap_layer(driver: &Driver) {
    if slots::layered().is_empty() || driver.is_torn_down() {
        return;
    }
    let wrappers = wrappers::<Layered>();
    for slot in slots::layered() {
        NEXT[slot.api as usize].store(slot.original, Release);
        // SAFETY: the wrapper has the slot's type, and the loader is there.
        unsafe { slot.replace(slot.original, wrappers[slot.api as usize]) };
    }
}
