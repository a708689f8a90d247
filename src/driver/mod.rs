//! The Level Zero calls that we make for ourselves, as safe functions.
//!
//! They rest on one rule: a [`handles`] value names a live object. The hooks make such values from
//! the program's arguments, and whoever keeps one drops it when the object is destroyed.

#![allow(unsafe_code)]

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

pub use devices::DeviceFacts;
pub use dispatch::{Slot, Slots, api_of};
pub use events::Ticks;
pub use extensions::{CounterValue, Extensions};
pub use handles::*;
pub use memory::{MemoryKind, TickBuffer};
pub use queries::ListFacts;
pub use tracer::{Callback, Tracer};

use crate::filter::Views;
use crate::os;
use level_zero_sys::{Loader, ZE_RESULT_SUCCESS, ze_result_t};
use metrics::activation;
use std::cell::Cell;

/// A refused call. It has been logged.
#[derive(Clone, Copy, Debug)]
pub struct DriverError;

pub type Result<T> = std::result::Result<T, DriverError>;

/// Told the API id, start and end of each of our calls while the overhead view is on.
pub type Observer = fn(u32, u64, u64);

pub struct Driver {
    loader: &'static Loader,
    drivers: Vec<DriverHandle>,
    observer: Observer,
}

/// Calls a loader function and gives its result as it is. The caller supplies `unsafe`.
macro_rules! attempt {
    ($driver:expr, $function:ident($($argument:expr),*)) => {
        $driver.observed($crate::abi::api_tables::level_zero_id::$function, || $driver.loader.$function($($argument),*))
    };
}

/// Calls a loader function that should succeed. The caller supplies `unsafe`.
macro_rules! call {
    ($driver:expr, $function:ident($($argument:expr),*)) => {
        $crate::driver::check(stringify!($function), $crate::driver::attempt!($driver, $function($($argument),*)))
    };
}
use {attempt, call};

#[inline]
fn check(function: &'static str, result: ze_result_t) -> Result<()> {
    #[cold]
    fn refused(function: &str, result: ze_result_t) -> DriverError {
        log::warn!("{function} failed with {result:#x}");
        DriverError
    }
    if result == ZE_RESULT_SUCCESS { Ok(()) } else { Err(refused(function, result)) }
}

/// The value that a call writes through its last argument.
#[inline]
fn output<T: Default>(call: impl FnOnce(&mut T) -> Result<()>) -> Result<T> {
    let mut value = T::default();
    call(&mut value).map(|()| value)
}

/// The items of a call that is made once for the count and once for the items.
fn enumerate<T: Default + Clone>(
    mut call: impl FnMut(&mut u32, *mut T) -> Result<()>,
) -> Result<Vec<T>> {
    let mut count = output(|count| call(count, std::ptr::null_mut()))?;
    let mut items = vec![T::default(); count as usize];
    if count > 0 {
        call(&mut count, items.as_mut_ptr())?;
    }
    items.truncate(count as usize);
    Ok(items)
}

impl Driver {
    pub fn loader(&self) -> &'static Loader {
        self.loader
    }

    /// Call outside the hooks before a lock is held across driver calls. A thread's first call through
    /// the tracing layer takes the dynamic linker's lock, whose holder may be a constructor that wants ours.
    pub fn introduce_thread(&self) {
        thread_local!(static IS_KNOWN: Cell<bool> = const { Cell::new(false) });
        if is_muted()
            && !IS_KNOWN.get()
            && self.layer_may_be_on()
            && let Some(driver) = self.drivers.first()
        {
            IS_KNOWN.set(true);
            // SAFETY: the output outlives the call.
            unsafe { attempt!(self, zeDriverGetApiVersion(driver.raw(), &mut 0)) };
        }
    }

    #[inline(always)]
    fn observed(&self, api: u32, call: impl FnOnce() -> ze_result_t) -> ze_result_t {
        let start = Views::OVERHEAD.is_on().then(os::now);
        let result = if activation::submits(api) { activation::submitting(call) } else { call() };
        if let Some(start) = start {
            (self.observer)(api, start, os::now());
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

/// Like [`output`], for a query that older drivers lack.
fn optional<T: Default>(query: impl FnOnce(&mut T) -> ze_result_t) -> Option<T> {
    let mut value = T::default();
    (query(&mut value) == ZE_RESULT_SUCCESS).then_some(value)
}
