//! The loader's tracing layer and its tracers.

use super::calls::*;
use super::instance::Driver;
use level_zero_sys::*;
use std::ffi::c_void;

/// A prologue or epilogue, whose parameter types depend on the call that it is registered for.
#[derive(Clone, Copy)]
pub struct TracerCallback(pub *const ());

/// A `zelTracer`: a set of callbacks in the loader's tracing layer.
pub struct Tracer {
    loader: &'static Loader,
    handle: zel_tracer_handle_t,
}

// SAFETY: the loader guards its tracers with a lock of its own.
unsafe impl Send for Tracer {}

impl Driver {
    pub fn can_switch_layer(&self) -> bool {
        self.loader.zelEnableTracingLayer.is_some() && self.loader.zelDisableTracingLayer.is_some()
    }

    /// Whether the tracing layer is on, or the loader too old to say.
    pub(super) fn layer_may_be_on(&self) -> bool {
        // SAFETY: the output outlives the call.
        optional(|out| unsafe { self.loader.zelGetTracingLayerState(out) }).unwrap_or(true)
    }

    /// Switches the tracing layer on or off. The loader counts these calls without a guard, so they
    /// must come in exact pairs.
    pub fn switch_layer(&self, on: bool) -> ze_result_t {
        // SAFETY: they take no arguments.
        unsafe {
            if on {
                self.loader.zelEnableTracingLayer()
            } else {
                self.loader.zelDisableTracingLayer()
            }
        }
    }

    pub fn create_tracer(&self) -> std::result::Result<Tracer, ze_result_t> {
        // The user data is unused, but must not be null.
        let description = zel_tracer_desc_t {
            stype: ZEL_STRUCTURE_TYPE_TRACER_DESC,
            pNext: std::ptr::null(),
            pUserData: std::ptr::dangling_mut::<c_void>(),
        };
        // SAFETY: the description and the output outlive the call.
        let handle = output(|out| unsafe { attempt!(self.zelTracerCreate(&description, out)) });
        Ok(Tracer { loader: self.loader, handle: handle.map_err(|error| error.code)? })
    }
}

impl Tracer {
    /// Sets the callbacks of one call, unless the loader is too old to have that export.
    ///
    /// # Safety
    /// `export` must name a `zelTracer*RegisterCallback`, and both callbacks must have its type.
    pub unsafe fn register(
        &self,
        export: &str,
        prologue: TracerCallback,
        epilogue: TracerCallback,
    ) {
        type Register =
            unsafe extern "C" fn(zel_tracer_handle_t, zel_tracer_reg_t, *const ()) -> ze_result_t;
        // SAFETY: the caller's duty.
        unsafe {
            if let Some(register) = self.loader.export::<Register>(export) {
                register(self.handle, ZEL_REGISTER_PROLOGUE, prologue.0);
                register(self.handle, ZEL_REGISTER_EPILOGUE, epilogue.0);
            }
        }
    }

    /// Switches the tracer. One that was disabled while any thread was inside a traced call refuses
    /// from then on.
    pub fn set_enabled(&self, on: bool) -> ze_result_t {
        // SAFETY: the tracer is alive.
        unsafe { self.loader.zelTracerSetEnabled(self.handle, on.into()) }
    }

    /// Destroys the tracer, after the threads that were inside a traced call when it was disabled.
    pub fn destroy(self) {
        // SAFETY: the tracer is alive, and is consumed here.
        unsafe { self.loader.zelTracerDestroy(self.handle) };
    }
}
