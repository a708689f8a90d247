//! The route through our wrappers in the loader's plain dispatch table.
//!
//! The loader leaves that table while any tool has the tracing layer on.
//! A call therefore passes either a wrapper or the layer, and no tool's tracer misses one.

use super::arguments::{CALLS, Route, Traced, wrappers};
use super::{by_name, dispatch};
use crate::abi::api_tables::level_zero_id;
use crate::driver::{DispatchSlot, DispatchSlots, Driver};
use once_cell::sync::OnceCell;
use std::sync::atomic::{AtomicUsize, Ordering::*};

/// The call that is wrapped with or without a hook, since what it hands out is kept for later.
const ALWAYS_WRAPPED: u32 = level_zero_id::zeDriverGetExtensionFunctionAddress;

static SLOTS: OnceCell<DispatchSlots> = OnceCell::new();

/// The route of a wrapper in a slot of the plain table.
struct Direct;

static NEXT: [AtomicUsize; CALLS] = [const { AtomicUsize::new(0) }; CALLS];

// SAFETY: `find` stores the function of each slot before any is wrapped.
unsafe impl Route for Direct {
    #[inline(always)]
    fn next(api: u32) -> usize {
        NEXT[api as usize].load(Acquire)
    }

    #[inline(always)]
    fn around<A: Traced>(arguments: &A, call: impl FnOnce() -> A::Result) -> A::Result {
        by_name::hooked(arguments, call)
    }
}

/// Looks for the tables, once.
pub fn find(driver: &Driver) {
    SLOTS.get_or_init(|| {
        let slots = driver.find_slots().unwrap_or_default();
        let (direct, layered) = (slots.direct.len(), slots.layered.len());
        log::info!("found {direct} slots that pass the tracing layer and {layered} that enter it");
        for slot in &slots.direct {
            NEXT[slot.api as usize].store(slot.original, Release);
        }
        driver.take_shortcuts(&slots);
        slots
    });
    follow_hooks();
}

fn direct() -> &'static [DispatchSlot] {
    SLOTS.get().map_or(&[], |slots| &slots.direct)
}

/// The slots that lead into the tracing layer.
pub fn layered() -> &'static [DispatchSlot] {
    SLOTS.get().map_or(&[], |slots| &slots.layered)
}

fn needs_wrapper(slot: &DispatchSlot) -> bool {
    slot.api == ALWAYS_WRAPPED || dispatch::hook(slot.api).is_some()
}

/// Wraps the calls that have a hook, and only those. Says whether each of them has its wrapper.
pub fn follow_hooks() -> bool {
    let wrappers = wrappers::<Direct>();
    let mut complete = !direct().is_empty();
    for slot in direct() {
        let wrapper = wrappers[slot.api as usize];
        // SAFETY: both have the slot's type. The switch is not used once the loader is torn down.
        unsafe {
            if needs_wrapper(slot) {
                complete &= slot.replace(slot.original, wrapper);
            } else {
                slot.replace(wrapper, slot.original);
            }
        }
    }
    complete
}

/// Whether every call can have a wrapper: the table was found, and no other tool stands in it.
pub fn are_free() -> bool {
    let wrappers = wrappers::<Direct>();
    let is_free = |slot: &DispatchSlot| {
        // SAFETY: the switch is not used once the loader is torn down.
        [slot.original, wrappers[slot.api as usize]].contains(&unsafe { slot.get() })
    };
    !direct().is_empty() && direct().iter().all(is_free)
}

/// Whether the loader has filled its plain table again since [`follow_hooks`].
pub fn were_rewritten() -> bool {
    // SAFETY: the switch is not used once the loader is torn down.
    direct().iter().any(|slot| needs_wrapper(slot) && unsafe { slot.get() } == slot.original)
}
