//! The calls with which a program starts Level Zero, or a profiler of its own.
//!
//! A program that links them reaches our exports. SYCL, OpenMP and `ctypes` ask `dlsym`, which
//! answers with a wrapper.

use super::{Call, linker, trampoline};
use crate::{buffers, guarded, session};
use level_zero_sys::ZE_RESULT_ERROR_UNINITIALIZED;
use pti_abi::pti_result::{PTI_ERROR_NOT_IMPLEMENTED, PTI_SUCCESS};
use std::ffi::{CStr, c_char, c_void};
use std::mem;
use std::sync::OnceLock;

/// All watched functions take up to three integers or pointers, and give an enum.
type Function = unsafe extern "C" fn(usize, usize, usize) -> u32;

/// Takes a watched function's arguments, and the function.
type Handler = unsafe extern "C" fn(usize, usize, usize, Function) -> u32;

struct Watched {
    name: &'static CStr,
    /// The SONAMEs of the libraries that define it.
    homes: &'static [&'static CStr],
    /// The result if none of them is loaded.
    absent: u32,
    handler: Handler,
}

impl Watched {
    const fn of_loader(name: &'static CStr) -> Self {
        let absent = ZE_RESULT_ERROR_UNINITIALIZED;
        Self { name, homes: &[c"libze_loader.so.1"], absent, handler: initialise }
    }

    const fn of_pti(name: &'static CStr, handler: Handler) -> Self {
        let homes = &[c"libpti_view.so.0", c"libpti_view.so.1"];
        Self { name, homes, absent: PTI_ERROR_NOT_IMPLEMENTED as u32, handler }
    }

    /// What the caller would have been linked to without us.
    fn hidden_from(&self, caller: usize) -> Option<usize> {
        let own_scope = || linker::find_in(linker::file_of(caller), self.name);
        real(linker::next(self.name)).or_else(|| real(own_scope()))
    }

    fn route_linked(&self, call: &mut Call) -> usize {
        // After a tail call, the return address is not in the library that made it.
        let at_home = || self.homes.iter().find_map(|home| real(linker::find_in(home, self.name)));
        match self.hidden_from(call.caller).or_else(at_home) {
            Some(function) if is_tracer_or_driver(call.caller) => function,
            Some(function) => self.route(call, function),
            None => call.answer(self.absent as usize),
        }
    }

    fn route(&self, call: &mut Call, function: usize) -> usize {
        call.arguments[3] = function;
        self.handler as usize
    }
}

fn real(address: usize) -> Option<usize> {
    (address != 0 && !linker::is_ours(address)).then_some(address)
}

/// Their calls come in the middle of their own start, which starting ours would wait for.
fn is_tracer_or_driver(caller: usize) -> bool {
    ["libpti_", "libpti.", "libze_"].iter().any(|library| linker::is_in(caller, library))
}

static WATCHED: [Watched; 4] = [
    Watched::of_loader(c"zeInit"),
    Watched::of_loader(c"zeInitDrivers"),
    Watched::of_pti(c"ptiViewSetCallbacks", set_callbacks),
    Watched::of_pti(c"ptiViewSetTimestampCallback", set_clock),
];

trampoline!(#[unsafe(no_mangle)] zeInit => |call| WATCHED[0].route_linked(call));
trampoline!(#[unsafe(no_mangle)] zeInitDrivers => |call| WATCHED[1].route_linked(call));
trampoline!(#[unsafe(no_mangle)] ptiViewSetCallbacks => |call| WATCHED[2].route_linked(call));
trampoline!(#[unsafe(no_mangle)] ptiViewSetTimestampCallback => |call| {
    WATCHED[3].route_linked(call)
});

/// The program's call comes first, so that its flags and environment decide what starts.
unsafe extern "C" fn initialise(a: usize, b: usize, c: usize, function: Function) -> u32 {
    // SAFETY: these are the program's own arguments.
    let result = unsafe { function(a, b, c) };
    guarded(|| session::level_zero_started(result));
    result
}

unsafe extern "C" fn set_callbacks(
    request: usize,
    complete: usize,
    _: usize,
    set: Function,
) -> u32 {
    let listens =
        request != 0 && complete != 0 && guarded(|| session::give_way(set as usize)) == Some(true);
    // SAFETY: the program's own arguments, or a callback that passes each buffer on to its own.
    let set = |complete| unsafe { set(request, complete, 0) };
    let result = if listens { buffers::listen_before(complete, set) } else { set(complete) };
    if listens && result == PTI_SUCCESS as u32 {
        guarded(session::name_devices);
    }
    result
}

unsafe extern "C" fn set_clock(clock: usize, _: usize, _: usize, set: Function) -> u32 {
    if clock != 0 {
        guarded(session::give_way_to_clock);
    }
    // SAFETY: this is the program's own argument.
    unsafe { set(clock, 0, 0) }
}

trampoline!(#[unsafe(no_mangle)] dlsym => look_up);

fn look_up(call: &mut Call) -> usize {
    let (handle, name) = (call.arguments[0] as *mut c_void, call.arguments[1] as *const c_char);
    // SAFETY: `dlsym` takes a C string.
    let name = unsafe { CStr::from_ptr(name) };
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
    let is_at_home = ["libze_loader", "libpti_view"].iter().any(|home| linker::is_in(found, home));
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
