//! Functions that the driver hands out by name. They pass no table, so the program gets a wrapper
//! in place of each one that has a standard counterpart, and the wrapper runs that call's hook.

use super::arguments::{self, *};
use super::route::{self, PRIVATE_NAME, STANDARD_NAME};
use super::{entry, slots, switch};
use crate::driver::api_of;
use level_zero_sys::*;
use std::ffi::{CStr, c_void};
use std::sync::atomic::{AtomicUsize, Ordering::*};

type LookUp = arguments::zeDriverGetExtensionFunctionAddress;

/// Runs after every traced call, and does nothing unless that was a look-up by name.
#[inline(always)]
pub fn after<A: Traced>(arguments: &A, result: A::Result) {
    if A::API == LookUp::API && result.code() == ZE_RESULT_SUCCESS {
        // SAFETY: an id has one type of arguments.
        hand_out_wrapper(unsafe { &*std::ptr::from_ref(arguments).cast() });
    }
}

fn hand_out_wrapper(look_up: &LookUp) -> Option<()> {
    let function = look_up.ppFunctionAddress.items(1).first()?.addr();
    if function == 0 || look_up.name.get().is_null() || entry::is_own_call() {
        return None;
    }
    // SAFETY: the driver has just read it as a C string.
    let name = unsafe { CStr::from_ptr(look_up.name.get()) }.to_str().ok()?;
    let (next, wrapper) = private(name).or_else(|| standard(name))?;
    // The function takes the driver's own handles, and the hooks know only the loader's.
    if function == wrapper || switch::gpu()?.driver.wraps_handles(look_up.hDriver.handle()?) {
        return None;
    }
    // A wrapper serves one function: that of the first driver to be asked.
    let first = next.compare_exchange(0, function, AcqRel, Acquire).err().unwrap_or(function);
    (first == function).then(|| look_up.ppFunctionAddress.answer(wrapper as *mut c_void))
}

/// Where a wrapper keeps the driver's function, and the wrapper.
type Wrapper = (&'static AtomicUsize, usize);

fn standard(name: &str) -> Option<Wrapper> {
    let api = api_of(name)?;
    let wrapper = slots::wrappers::<STANDARD_NAME>()[api as usize];
    (wrapper != 0).then(|| (route::next(STANDARD_NAME, api), wrapper))
}

/// A function whose parameters are those of `A`.
fn like<A: Traced>() -> Wrapper {
    (route::next(PRIVATE_NAME, A::API), A::wrapper::<PRIVATE_NAME>())
}

/// A function with the parameters of a standard call, in another order.
macro_rules! reordered {
    ($call:ident($($parameter:ident: $type:ty),*)) => {{
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        #[allow(non_snake_case)]
        unsafe extern "C-unwind" fn wrapper($(mut $parameter: $type),*) -> ze_result_t {
            // SAFETY: the parameters outlive the call, and `NEXT` is the function that this stands for.
            unsafe {
                let next: unsafe extern "C-unwind" fn($($type),*) -> ze_result_t =
                    std::mem::transmute(NEXT.load(Acquire));
                let a = arguments::$call { $($parameter: Argument::at(&raw mut $parameter),)* };
                route::hooked(&a, || next($(a.$parameter.get()),*))
            }
        }
        (&NEXT, wrapper as *const () as usize)
    }};
}

/// The names that Intel's driver has for standard calls.
fn private(name: &str) -> Option<Wrapper> {
    type Next = *const c_void;
    Some(match name {
        "zeCommandListBeginGraphCaptureExp" => like::<zeCommandListBeginGraphCaptureExt>(),
        "zeCommandListBeginCaptureIntoGraphExp" => like::<zeCommandListBeginCaptureIntoGraphExt>(),
        "zeCommandListIsGraphCaptureEnabledExp" => like::<zeCommandListIsGraphCaptureEnabledExt>(),
        "zeCommandListGetGraphExp" => like::<zeCommandListGetGraphExt>(),
        "zeCommandListAppendGraphExp" => like::<zeCommandListAppendGraphExt>(),
        "zeGraphIsEmptyExp" => like::<zeGraphIsEmptyExt>(),
        "zeGraphDumpContentsExp" => like::<zeGraphDumpContentsExt>(),
        "zeGraphSetDestructionCallbackExp" => like::<zeGraphSetDestructionCallbackExt>(),
        "zeGraphDestroyExp" => like::<zeGraphDestroyExt>(),
        "zeExecutableGraphDestroyExp" => like::<zeExecutableGraphDestroyExt>(),
        "zeGraphCreateExp" => reordered!(zeGraphCreateExt(
            hContext: ze_context_handle_t, phGraph: *mut ze_graph_handle_t, pNext: Next
        )),
        "zeCommandListEndGraphCaptureExp" => reordered!(zeCommandListEndGraphCaptureExt(
            hCommandList: ze_command_list_handle_t, phGraph: *mut ze_graph_handle_t, pNext: Next
        )),
        "zeCommandListInstantiateGraphExp" => reordered!(zeGraphInstantiateExt(
            hGraph: ze_graph_handle_t, phExecutableGraph: *mut ze_executable_graph_handle_t,
            pNext: Next
        )),
        _ => return None,
    })
}
