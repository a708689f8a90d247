//! The Level Zero functions that are implemented, under their own names. The entry points convert
//! each C argument to the type declared here; see [`crate::entry::arguments`].

#![allow(clippy::too_many_arguments)]

mod append;
mod copy;
mod device;
mod driver;
mod event;
mod graph;
mod image;
mod kernel;
mod launch;
mod list;
mod memory;
mod metrics;
mod module;
mod mutable;
mod queue;
mod sysman;
mod visit;

pub use {
    append::*, copy::*, device::*, driver::*, event::*, graph::*, image::*, kernel::*, launch::*,
    list::*, memory::*, metrics::*, module::*, mutable::*, queue::*, sysman::*, visit::*,
};

/// What every file here needs.
mod prelude {
    pub use crate::config::CONFIG;
    pub(crate) use crate::engine::{self, Operation};
    pub use crate::entry::arguments::{Array, characters, terminated};
    pub(crate) use crate::entry::arguments::{chained, fill};
    pub use crate::failure::{Outcome, misuse, require, supported, valid};
    pub use crate::model::*;
    pub use level_zero_sys::*;
    pub use std::ffi::{CStr, c_char, c_void};

    pub type SignalEvent = Option<Ref<Event>>;
    pub type WaitEvents = Array<ze_event_handle_t>;

    /// Writes an output argument.
    pub fn give<T>(output: &mut T, value: T) -> Outcome {
        *output = value;
        Ok(())
    }

    /// The two-step query for handles.
    pub fn list_handles<T: Object>(
        all: &[Ref<T>],
        count: &mut u32,
        mut out: Array<*mut T::Raw>,
    ) -> Outcome {
        for (handle, object) in out.enumerate(count, all.len()).iter_mut().zip(all) {
            *handle = object.handle();
        }
        Ok(())
    }

    /// The last argument of `append`: how to pass this call to a concrete visitor, which takes the
    /// list, these arguments, and its user data. `events` stands for the three usual ones.
    macro_rules! replay {
        (|$visit:ident| $($argument:expr),*; events) => {
            replay!(|$visit| $($argument,)* $visit.signal, $visit.waits.len() as u32, first_or_null($visit.waits))
        };
        (|$visit:ident| $($argument:expr),*) => {
            move || {
                let call = move |$visit: &Visit| {
                    // SAFETY: a concrete visitor has the parameters of the function that it is
                    // registered for, and then its user data.
                    unsafe {
                        let callback: unsafe extern "C" fn(_, $(replay!(@infer $argument),)* _) -> ze_result_t =
                            std::mem::transmute($visit.callback);
                        callback($visit.list, $($argument,)* $visit.user_data)
                    }
                };
                Some(Replay { function: crate::calls::current()?, call: std::sync::Arc::new(call) })
            }
        };
        (@infer $argument:expr) => { _ };
    }
    pub(crate) use replay;

    pub fn first_or_null<T>(all: &[T]) -> *const T {
        if all.is_empty() { std::ptr::null() } else { all.as_ptr() }
    }

    /// A pointer to an optional argument that a replay has copied.
    pub fn pointer<T>(argument: &Option<T>) -> *const T {
        argument.as_ref().map_or(std::ptr::null(), std::ptr::from_ref)
    }

    /// For the `pNext` of a replayed call: the driver knows no extension of an append.
    pub const NO_EXTENSIONS: *const c_void = std::ptr::null();
}
