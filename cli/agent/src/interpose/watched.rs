//! The calls with which a program starts Level Zero, or a profiler of its own.

use crate::{panics::guarded, start};
use level_zero_sys::*;
use pti_abi::pti_result::PTI_SUCCESS;
use std::ffi::CStr;
use std::mem;
use std::sync::OnceLock;

/// A watched function. Each takes up to three integers or pointers, and gives an enum.
type Function = unsafe extern "C" fn(usize, usize, usize) -> u32;

/// What runs in a watched function's place. It gets the arguments, and the function.
type Handler = unsafe extern "C" fn(usize, usize, usize, Function) -> u32;

/// A function of another library whose calls go to a handler of ours.
pub struct Watched {
    pub name: &'static CStr,
    pub handler: Handler,
}

pub static WATCHED: [Watched; 4] = [
    Watched { name: c"zeInit", handler: init },
    Watched { name: c"zeInitDrivers", handler: init_drivers },
    Watched { name: c"ptiViewSetCallbacks", handler: start_profiler },
    Watched { name: c"ptixClientOpen", handler: start_profiler },
];

/// The functions that a program looks up when it is about to use a library for its ranges.
pub const RANGE_FUNCTIONS: [&CStr; 2] = [c"__itt_api_init", c"ptixRangePush"];

pub fn named(name: &CStr) -> Option<&'static Watched> {
    WATCHED.iter().find(|watched| watched.name == name)
}

/// Starts tracing after the program's call, so that its flags and environment decide what starts.
unsafe extern "C" fn init(a: usize, b: usize, c: usize, function: Function) -> u32 {
    // SAFETY: these are the program's own arguments.
    let result = unsafe { function(a, b, c) };
    started(
        a as u32 & (ZE_INIT_FLAG_GPU_ONLY | ZE_INIT_FLAG_VPU_ONLY) == ZE_INIT_FLAG_VPU_ONLY,
        result,
    )
}

/// The same for `zeInitDrivers`.
unsafe extern "C" fn init_drivers(a: usize, b: usize, c: usize, function: Function) -> u32 {
    // SAFETY: these are the program's own arguments, of which the third is a description or null.
    let (result, description) =
        unsafe { (function(a, b, c), (c as *const ze_init_driver_type_desc_t).as_ref()) };
    let kinds = ZE_INIT_DRIVER_TYPE_FLAG_GPU | ZE_INIT_DRIVER_TYPE_FLAG_NPU;
    started(description.is_some_and(|it| it.flags & kinds == ZE_INIT_DRIVER_TYPE_FLAG_NPU), result)
}

fn started(is_for_npu_only: bool, result: u32) -> u32 {
    guarded(
        || if is_for_npu_only { start::npu_sought() } else { start::level_zero_started(result) },
    );
    result
}

/// Sees which tracer a program's profiler is on. The call itself is passed on unchanged.
unsafe extern "C" fn start_profiler(a: usize, b: usize, c: usize, function: Function) -> u32 {
    // With a null argument, the call fails and starts nothing.
    let is_on_ours =
        a != 0 && b != 0 && guarded(|| start::profiler_starts(function as usize)) == Some(true);
    // SAFETY: these are the program's own arguments.
    let result = unsafe { function(a, b, c) };
    if is_on_ours && result == PTI_SUCCESS as u32 {
        // Before the profiler turns on a view, which would take in the calls of our start.
        guarded(|| start::level_zero_started(0));
    }
    result
}

/// What each wrapper stands for. A process may have several copies of a library.
static WRAPPED: [OnceLock<(&Watched, usize)>; 16] = [const { OnceLock::new() }; 16];

/// A function that runs the handler in place of `function`.
pub fn wrapper(watched: &'static Watched, function: usize) -> Option<usize> {
    unsafe extern "C" fn wrapper<const SLOT: usize>(a: usize, b: usize, c: usize) -> u32 {
        let (watched, function) = *WRAPPED[SLOT].wait();
        // SAFETY: it was found under the watched name, and the arguments are the program's.
        unsafe { (watched.handler)(a, b, c, mem::transmute::<usize, Function>(function)) }
    }
    macro_rules! wrappers {
        ($($slot:literal)*) => { [$(wrapper::<$slot>),*] };
    }
    let wrappers: [Function; WRAPPED.len()] = wrappers!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
    let fits = |slot: &OnceLock<_>| {
        let (kind, target): &(&Watched, _) = slot.get_or_init(|| (watched, function));
        kind.name == watched.name && *target == function
    };
    WRAPPED.iter().position(fits).map(|slot| wrappers[slot] as usize)
}
