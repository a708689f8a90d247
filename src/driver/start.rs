//! Opening the loader and starting its drivers.

use super::calls::*;
use super::handles::*;
use super::instance::{Driver, OverheadSink};
use crate::error::Error;
use level_zero_sys::*;
use once_cell::sync::OnceCell;

impl Driver {
    /// Opens the loader and calls `zeInit` and `zeInitDrivers`. If the program were first to call
    /// one of them, the loader would rebuild its tables and silently stop calling our hooks.
    pub fn start(report_overhead: OverheadSink) -> std::result::Result<Self, Error> {
        static LOADER: OnceCell<Loader> = OnceCell::new();
        // SAFETY: this is the loader's well-known name.
        let loader = LOADER
            .get_or_try_init(|| unsafe { Loader::open(crate::os::loader_file(LOADER_NAME)) })
            .map_err(Error::NoLoader)?;
        let mut wanted = ze_init_driver_type_desc_t {
            stype: ZE_STRUCTURE_TYPE_INIT_DRIVER_TYPE_DESC,
            flags: ZE_INIT_DRIVER_TYPE_FLAG_GPU,
            ..Default::default()
        };
        let may_be_in_use = may_layer_be_on(loader);
        // SAFETY: `enumerate_handles` passes a count and room for that many.
        let (result, old_way, new_way) = unsafe {
            let result = loader.zeInit(ZE_INIT_FLAG_GPU_ONLY);
            let get = |n: &mut u32, out| check("zeDriverGet", loader.zeDriverGet(n, out));
            let init = |n: &mut u32, out| {
                check("zeInitDrivers", loader.zeInitDrivers(n, out, &mut wanted))
            };
            // An old loader that has found no driver crashes in any `zeInitDrivers` but the first,
            // which must therefore stay the program's.
            if result != ZE_RESULT_SUCCESS && tracing_layer(loader).is_none() {
                return Err(Error::NoDriver(result));
            }
            let old_way = check("zeInit", result).and_then(|()| enumerate_handles(get));
            (result, old_way, enumerate_handles(init))
        };
        let drivers = old_way.or(new_way).unwrap_or_default();
        if drivers.is_empty() {
            return Err(Error::NoDriver(result));
        }
        if may_be_in_use {
            restart_layer(loader);
        }
        Ok(Self { loader, drivers, report_overhead, shortcuts: Default::default() })
    }

    /// Calls `zesInit`, for the same reason.
    pub fn start_sysman(&self) {
        let may_be_in_use = may_layer_be_on(self.loader);
        // SAFETY: takes no pointers. A refusal serves as well as success.
        unsafe { self.loader.zesInit(0) };
        if may_be_in_use {
            restart_layer(self.loader);
        }
    }

    /// Whether objects made before tracing began can be asked about themselves.
    pub fn has_introspection(&self) -> Result<bool> {
        let context = self.create_context(self.drivers[0])?;
        let answer = self.create_pool(context, None, 1).map(|pool| {
            let answered = self.pool_flags(pool).is_some();
            self.destroy_pool(pool);
            answered
        });
        self.destroy_context(context);
        answer
    }

    pub(super) fn create_context(&self, driver: DriverHandle) -> Result<ContextHandle> {
        let description =
            ze_context_desc_t { stype: ZE_STRUCTURE_TYPE_CONTEXT_DESC, ..Default::default() };
        // SAFETY: the description and the output outlive the call.
        unsafe { created(|out| call!(self.zeContextCreate(driver.raw(), &description, out))) }
    }

    pub(super) fn destroy_context(&self, context: ContextHandle) {
        // SAFETY: see the module.
        let _ = unsafe { call!(self.zeContextDestroy(context.raw())) };
    }

    /// Whether the loader has shut down. From then on no Level Zero call may be made.
    pub fn is_torn_down(&self) -> bool {
        // SAFETY: takes no arguments.
        crate::os::is_shutting_down() || unsafe { self.loader.zelCheckIsLoaderInTearDown() }
    }
}

/// Whether a tool has switched the tracing layer on, which a loader before 1.26 does not tell.
fn may_layer_be_on(loader: &Loader) -> bool {
    // SAFETY: the output outlives the call.
    let state = optional(|out| unsafe { loader.zelGetTracingLayerState(out) });
    state.unwrap_or(loader.zelGetTracingLayerState.is_none())
}

/// Reconnects the tracing layer, which another tool had switched on and our initialisers may have
/// cut off. Only an enable that takes the loader's count up from zero does that. An old loader's count
/// goes below zero here, and on the way back passes from zero to one only if the layer was on.
fn restart_layer(loader: &Loader) {
    const MOST_USERS: usize = 64;
    // With this variable the layer is part of the tables, and reads as on whatever the count.
    if std::env::var_os("ZE_ENABLE_TRACING_LAYER").is_some_and(|value| value == "1") {
        return;
    }
    // SAFETY: they take no arguments, and the count ends where it began.
    unsafe {
        let disable = |_: &usize| {
            may_layer_be_on(loader) && loader.zelDisableTracingLayer() == ZE_RESULT_SUCCESS
        };
        for _ in 0..(0..MOST_USERS).take_while(disable).count() {
            loader.zelEnableTracingLayer();
        }
    }
}
