//! A tracer with an empty prologue and epilogue on every call.

use harness::level_zero::{check, loader};
use harness::{ze_get, ze_ok};
use level_zero_sys::*;
use std::ffi::c_void;

type Callback = extern "C" fn(*mut c_void, ze_result_t, *mut c_void, *mut *mut c_void);
type Register =
    unsafe extern "C" fn(zel_tracer_handle_t, zel_tracer_reg_t, Callback) -> ze_result_t;

macro_rules! register_exports {
    ($($call:ident $arguments:tt -> $result:ty, $parameters:ty, $export:ident;)*) => {
        const REGISTER_EXPORTS: &[&str] = &[$(stringify!($export)),*];
    };
}
for_each_traced_call!(register_exports);

extern "C" fn nothing(_: *mut c_void, _: ze_result_t, _: *mut c_void, _: *mut *mut c_void) {}

/// Traces until it is dropped.
pub struct EmptyTracer(zel_tracer_handle_t);

impl EmptyTracer {
    pub fn enable() -> Self {
        ze_ok!(zelEnableTracingLayer());
        let description = zel_tracer_desc_t {
            stype: ZEL_STRUCTURE_TYPE_TRACER_DESC,
            pNext: std::ptr::null(),
            // Unused, but it must not be null.
            pUserData: std::ptr::dangling_mut(),
        };
        let tracer = ze_get!(zelTracerCreate(&description));
        for export in REGISTER_EXPORTS {
            for side in [ZEL_REGISTER_PROLOGUE, ZEL_REGISTER_EPILOGUE] {
                // SAFETY: these exports differ only in what the callback's first pointer points to.
                check(export, unsafe {
                    loader().export::<Register>(export).expect(export)(tracer, side, nothing)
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
