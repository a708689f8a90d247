//! The open loader, through which all our calls go.

use super::activation;
use super::calls::*;
use super::handles::DriverHandle;
use super::mute::is_muted;
use crate::demand::Views;
use crate::os;
use level_zero_sys::{Loader, ze_event_handle_t, ze_kernel_timestamp_result_t, ze_result_t};
use once_cell::sync::OnceCell;
use std::cell::Cell;

/// Takes the API id, start and end of each of our calls while the overhead view is on.
pub type OverheadSink = fn(u32, u64, u64);

/// The open loader and its GPU drivers.
pub struct Driver {
    pub(super) loader: &'static Loader,
    pub(super) drivers: Vec<DriverHandle>,
    pub(super) report_overhead: OverheadSink,
    pub(super) shortcuts: OnceCell<Shortcuts>,
}

/// The two functions that each timed operation needs, as the loader put them into its table. Through
/// its exports, our calls would first pass our own wrappers.
pub(super) struct Shortcuts {
    pub query_ticks:
        unsafe extern "C" fn(ze_event_handle_t, *mut ze_kernel_timestamp_result_t) -> ze_result_t,
    pub reset_event: unsafe extern "C" fn(ze_event_handle_t) -> ze_result_t,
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
    pub(super) fn timed(
        &self,
        api: Option<u32>,
        call: impl FnOnce() -> ze_result_t,
    ) -> ze_result_t {
        let Some(api) = api else { return call() };
        let start = Views::OVERHEAD.is_on().then(os::now);
        let result = if activation::submits(api) { activation::submitting(call) } else { call() };
        if let Some(start) = start {
            (self.report_overhead)(api, start, os::now());
        }
        result
    }
}
