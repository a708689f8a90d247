//! The calls with which a program starts Level Zero, or a profiler of its own.
//!
//! A program that links them reaches our exports. SYCL, OpenMP and `ctypes` ask `dlsym`, which
//! answers with a wrapper.

use super::trampoline::{Call, trampoline};
use crate::{control, linker, panics::guarded, start};
use level_zero_sys::*;
use pti_abi::pti_result::{PTI_ERROR_NOT_IMPLEMENTED, PTI_SUCCESS};
use std::ffi::{CStr, c_char, c_void};
use std::mem;
use std::sync::OnceLock;

/// A watched function. Each takes up to three integers or pointers, and gives an enum.
type Function = unsafe extern "C" fn(usize, usize, usize) -> u32;

/// What runs in a watched function's place. It gets the arguments, and the function.
type Handler = unsafe extern "C" fn(usize, usize, usize, Function) -> u32;

/// A function of another library whose calls go to a handler of ours.
struct Watched {
    name: &'static CStr,
    /// The SONAMEs of the libraries that define it.
    homes: &'static [&'static CStr],
    /// The result if none of them is loaded.
    absent: u32,
    handler: Handler,
}

impl Watched {
    const fn of_loader(name: &'static CStr, handler: Handler) -> Self {
        let absent = ZE_RESULT_ERROR_UNINITIALIZED;
        Self { name, homes: &[c"libze_loader.so.1"], absent, handler }
    }

    const fn of_pti(name: &'static CStr) -> Self {
        let homes = &[c"libpti_view.so.0", c"libpti_view.so.1"];
        Self { name, homes, absent: PTI_ERROR_NOT_IMPLEMENTED as u32, handler: start_profiler }
    }

    /// What the caller would have been linked to without us.
    fn hidden_from(&self, caller: usize) -> Option<usize> {
        let own_scope = || linker::find_beside(caller, self.name);
        real(linker::next(self.name)).or_else(|| real(own_scope()))
    }

    /// Where a call to our export goes.
    fn route_linked(&self, call: &mut Call) -> usize {
        // After a tail call, the return address is not in the library that made it.
        let at_home = || self.homes.iter().find_map(|home| real(linker::find_in(home, self.name)));
        match self.hidden_from(call.caller).or_else(at_home) {
            Some(function) if is_tracer_or_driver(call.caller) => function,
            Some(function) => {
                call.arguments[3] = function;
                self.handler as usize
            }
            None => call.answer(self.absent as usize),
        }
    }
}

fn real(address: usize) -> Option<usize> {
    (address != 0 && !linker::is_ours(address)).then_some(address)
}

/// Whether a call is from a tracer or a driver. Those come in the middle of their own start, which
/// starting ours would wait for.
fn is_tracer_or_driver(caller: usize) -> bool {
    linker::is_in(caller, &["libpti_", "libpti.", "libze_"])
}

static WATCHED: [Watched; 4] = [
    Watched::of_loader(c"zeInit", init),
    Watched::of_loader(c"zeInitDrivers", init_drivers),
    Watched::of_pti(c"ptiViewSetCallbacks"),
    Watched::of_pti(c"ptixClientOpen"),
];

trampoline!(#[unsafe(no_mangle)] zeInit => |call| WATCHED[0].route_linked(call));
trampoline!(#[unsafe(no_mangle)] zeInitDrivers => |call| WATCHED[1].route_linked(call));
trampoline!(#[unsafe(no_mangle)] ptiViewSetCallbacks => |call| WATCHED[2].route_linked(call));
trampoline!(#[unsafe(no_mangle)] ptixClientOpen => |call| WATCHED[3].route_linked(call));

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

trampoline!(#[unsafe(no_mangle)] dlsym => look_up);

/// Where a call to `dlsym` goes. A watched name gets a wrapper as its answer.
fn look_up(call: &mut Call) -> usize {
    let (handle, name) = (call.arguments[0] as *mut c_void, call.arguments[1] as *const c_char);
    // SAFETY: `dlsym` takes a C string.
    let name = unsafe { CStr::from_ptr(name) };
    if [c"__itt_api_init", c"ptixRangePush"].contains(&name) {
        // SAFETY: this is the program's own handle.
        guarded(|| unsafe { control::subscribe_to(handle) });
    }
    let Some(watched) = WATCHED.iter().find(|watched| watched.name == name) else {
        return linker::real_dlsym();
    };
    if handle == libc::RTLD_NEXT {
        return linker::real_dlsym();
    }
    // SAFETY: this is the program's own handle.
    let mut found = unsafe { linker::find(handle, name) };
    if found != 0 && linker::is_ours(found) {
        // Our export must not make it look as if the library were loaded. The last search leaves
        // the message for `dlerror`.
        found = watched.hidden_from(call.caller).unwrap_or_else(|| linker::next(name));
    }
    // A driver exports the loader's names too.
    let is_at_home = linker::is_in(found, &["libze_loader", "libpti_view"]);
    if is_at_home && !is_tracer_or_driver(call.caller) {
        found = wrapper(watched, found).unwrap_or(found);
    }
    call.answer(found)
}

/// What each wrapper stands for. A process may have several copies of a library.
static WRAPPED: [OnceLock<(&Watched, usize)>; 16] = [const { OnceLock::new() }; 16];

fn wrapper(watched: &'static Watched, function: usize) -> Option<usize> {
    unsafe extern "C" fn wrapper<const SLOT: usize>(a: usize, b: usize, c: usize) -> u32 {
        let (watched, function) = *WRAPPED[SLOT].wait();
        // SAFETY: `dlsym` found it under the watched name, and the arguments are the program's.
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
