//! The Level Zero calls that we make for ourselves, as safe functions.
//!
//! They rest on one rule: a [`handles`] value names a live object. The hooks make such values from
//! the program's arguments, and whoever keeps one drops it when the object is destroyed.

#![allow(unsafe_code)]

mod calls;
mod commands;
mod devices;
mod dispatch;
mod events;
mod extensions;
mod handles;
mod memory;
pub mod metrics;
mod queries;
mod start;
mod tracer;

pub use calls::{DriverError, Result, api_of};
pub use devices::DeviceProperties;
pub use dispatch::{DispatchSlot, DispatchSlots};
pub use events::Ticks;
pub use extensions::{CounterValue, Extensions};
pub use handles::*;
pub use memory::{MemoryKind, TickBuffer};
pub use queries::ListProperties;
pub use tracer::{Tracer, TracerCallback};

use crate::demand::Views;
use crate::os;
use calls::*;
use level_zero_sys::{Loader, ze_result_t};
use metrics::activation;
use std::cell::Cell;

/// Takes the API id, start and end of each of our calls while the overhead view is on.
pub type OverheadSink = fn(u32, u64, u64);

/// The open loader and its GPU drivers.
pub struct Driver {
    loader: &'static Loader,
    drivers: Vec<DriverHandle>,
    report_overhead: OverheadSink,
}

impl Driver {
    pub fn loader(&self) -> &'static Loader {
        self.loader
    }

    /// Makes this thread's first call through the tracing layer, which takes the dynamic linker's
    /// lock. Call it outside the hooks before holding a lock across driver calls: the linker's
    /// holder may be a constructor that wants ours.
    pub fn introduce_thread(&self) {
        thread_local!(static IS_KNOWN: Cell<bool> = const { Cell::new(false) });
        if is_muted()
            && !IS_KNOWN.get()
            && self.layer_may_be_on()
            && let Some(driver) = self.drivers.first()
        {
            IS_KNOWN.set(true);
            // SAFETY: the output outlives the call.
            let _ = unsafe { attempt!(self.zeDriverGetApiVersion(driver.raw(), &mut 0)) };
        }
    }

    /// Makes a call of ours. If it has an API id, the overhead view gets its time.
    #[inline(always)]
    fn timed(&self, api: Option<u32>, call: impl FnOnce() -> ze_result_t) -> ze_result_t {
        let Some(api) = api else { return call() };
        let start = Views::OVERHEAD.is_on().then(os::now);
        let result = if activation::submits(api) { activation::submitting(call) } else { call() };
        if let Some(start) = start {
            (self.report_overhead)(api, start, os::now());
        }
        result
    }
}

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
