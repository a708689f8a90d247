//! A tracer with an empty prologue and epilogue on every call.

use harness::level_zero::{check, loader};
use harness::{ze_get, ze_ok};
use level_zero_sys::*;
use std::ffi::c_void;

pub type Callback = extern "C" fn(*mut c_void, ze_result_t, *mut c_void, *mut *mut c_void);
type Register =
    unsafe extern "C" fn(zel_tracer_handle_t, zel_tracer_reg_t, Callback) -> ze_result_t;

macro_rules! register_exports {
    ($($call:ident $arguments:tt -> $result:ty, $parameters:ty, $export:ident;)*) => {
        /// Each traced call, and the export that registers its callbacks.
        const REGISTER_EXPORTS: &[(&str, &str)] = &[$((stringify!($call), stringify!($export))),*];
    };
}
for_each_traced_call!(register_exports);

extern "C" fn nothing(_: *mut c_void, _: ze_result_t, _: *mut c_void, _: *mut *mut c_void) {}

/// Traces until it is dropped.
pub struct EmptyTracer(zel_tracer_handle_t);

impl EmptyTracer {
    pub fn enable() -> Self {
        Self::enable_with(&[])
    }

    /// The calls named in `hooks` get that prologue and epilogue instead.
    pub(super) fn enable_with(hooks: &[(&str, Callback, Callback)]) -> Self {
        ze_ok!(zelEnableTracingLayer());
        let description = zel_tracer_desc_t {
            stype: ZEL_STRUCTURE_TYPE_TRACER_DESC,
            pNext: std::ptr::null(),
            // Unused, but it must not be null.
            pUserData: std::ptr::dangling_mut(),
        };
        let tracer = ze_get!(zelTracerCreate(&description));
        for &(call, export) in REGISTER_EXPORTS {
            let hook = hooks.iter().find(|(name, ..)| *name == call);
            let &(_, before, after) = hook.unwrap_or(&("", nothing, nothing));
            for (side, callback) in
                [(ZEL_REGISTER_PROLOGUE, before), (ZEL_REGISTER_EPILOGUE, after)]
            {
                // SAFETY: these exports differ only in what the callback's first pointer points to.
                check(export, unsafe {
                    loader().export::<Register>(export).expect(export)(tracer, side, callback)
                });
            }
        }
        ze_ok!(zelTracerSetEnabled(tracer, 1));
        Self(tracer)
    }
}

impl Drop for EmptyTracer {
    fn drop(&mut self) {
        ze_ok!(zelTracerSetEnabled(self.0, 0));
        ze_ok!(zelTracerDestroy(self.0));
        ze_ok!(zelDisableTracingLayer());
    }
}
