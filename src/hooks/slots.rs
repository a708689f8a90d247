//! Our wrappers in the loader's dispatch tables.
//!
//! They stand in the plain table, which the loader leaves while any tool has the tracing layer on.
//! A call therefore passes either a wrapper or the layer, and no tool's tracer misses one.

use super::arguments::{self, Traced};
use super::route::{self, CALLS, DIRECT, LAYERED, Route};
use crate::abi::api_tables::level_zero_id;
use crate::driver::{DispatchSlot, DispatchSlots, Driver};
use level_zero_sys::*;
use once_cell::sync::OnceCell;
use std::sync::atomic::Ordering::Release;

/// Wrapped with or without a hook, since what it hands out is kept for later.
const ALWAYS_WRAPPED: u32 = level_zero_id::zeDriverGetExtensionFunctionAddress;

static SLOTS: OnceCell<DispatchSlots> = OnceCell::new();

/// The wrapper of each call on one route, by API id.
pub fn wrappers<const ROUTE: Route>() -> [usize; CALLS] {
    let mut all = [0; CALLS];
    macro_rules! fill {
        ($($name:ident $parameters:tt -> $result:ty, $params:ty, $register:ident;)*) => {
            $(all[arguments::$name::API as usize] = arguments::$name::wrapper::<ROUTE>();)*
        };
    }
    for_each_traced_call!(fill);
    all
}

/// Looks for the tables, once.
pub fn find(driver: &Driver) {
    SLOTS.get_or_init(|| {
        let slots = driver.find_slots().unwrap_or_default();
        let (direct, layered) = (slots.direct.len(), slots.layered.len());
        log::info!("found {direct} slots that pass the tracing layer and {layered} that enter it");
        for (route, slots) in [(DIRECT, &slots.direct), (LAYERED, &slots.layered)] {
            slots
                .iter()
                .for_each(|slot| route::next(route, slot.api).store(slot.original, Release));
        }
        slots
    });
    follow_hooks();
}

fn direct() -> &'static [DispatchSlot] {
    SLOTS.get().map_or(&[], |slots| &slots.direct)
}

fn needs_wrapper(slot: &DispatchSlot) -> bool {
    slot.api == ALWAYS_WRAPPED || route::hook(slot.api).is_some()
}

/// Wraps the calls that have a hook, and only those. Says whether each of them has its wrapper.
pub fn follow_hooks() -> bool {
    let wrappers = wrappers::<DIRECT>();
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
    let wrappers = wrappers::<DIRECT>();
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

/// Puts wrappers in front of the layer, for a thread that it has stopped tracing. They pass every
/// call on to it, and so may stay. A runtime with a loader built in removes them as it starts.
pub fn wrap_layer(driver: &Driver) {
    let Some(slots) = SLOTS.get().filter(|_| !driver.is_torn_down()) else { return };
    let wrappers = wrappers::<LAYERED>();
    for slot in &slots.layered {
        // SAFETY: the wrapper has the slot's type, and the loader is there.
        unsafe { slot.replace(slot.original, wrappers[slot.api as usize]) };
    }
}
