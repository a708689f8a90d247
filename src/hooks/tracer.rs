//! The route through the tracing layer, which calls our tracer before and after each call.

use super::arguments::{self, Returned, Traced};
use super::dispatch::{HookFunctions, enter, exit};
use super::{by_name, thread_end};
use crate::driver::{Driver, Tracer, TracerCallback};
use crate::error::{Error, Result};
use level_zero_sys::for_each_traced_call;
use std::ffi::c_void;

/// Makes a tracer that has callbacks for every call. It is not yet enabled.
pub fn create(driver: &Driver) -> Result<Tracer> {
    fn register<A: Traced>(tracer: &Tracer) {
        let (prologue, epilogue) = callbacks::<A>();
        // SAFETY: the name and both callbacks come from the same call's row of the generated table.
        unsafe { tracer.register(A::REGISTER, prologue, epilogue) };
    }
    let tracer = driver.create_tracer().map_err(Error::NoTracingLayer)?;
    macro_rules! register_all {
        ($($name:ident $parameters:tt -> $result:ty, $params:ty, $register:ident;)*) => {
            $(register::<arguments::$name>(&tracer);)*
        };
    }
    for_each_traced_call!(register_all);
    Ok(tracer)
}

/// A tracer's prologue and epilogue for a call. `taken` is the layer's word for this call and tracer.
fn callbacks<A: Traced>() -> (TracerCallback, TracerCallback) {
    extern "C" fn prologue<A: Traced>(
        arguments: &A,
        _: A::Result,
        _: *mut c_void,
        taken: &mut Option<&'static HookFunctions>,
    ) {
        thread_end::watch();
        *taken = enter(arguments);
    }
    extern "C" fn epilogue<A: Traced>(
        arguments: &A,
        result: A::Result,
        _: *mut c_void,
        taken: &mut Option<&'static HookFunctions>,
    ) {
        if let Some(hook) = taken {
            // SAFETY: the prologue entered it with these arguments.
            unsafe { exit(hook, arguments, result.code()) };
        }
        by_name::after(arguments, result);
    }
    (TracerCallback(prologue::<A> as *const ()), TracerCallback(epilogue::<A> as *const ()))
}
