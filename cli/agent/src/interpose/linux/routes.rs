//! The ways from a program to the [watched](crate::interpose::watched) functions.
//!
//! A program that links them reaches our exports. SYCL, OpenMP and `ctypes` ask `dlsym`, which
//! answers with a wrapper.

use super::trampoline::{Call, trampoline};
use crate::interpose::watched::{self, RANGE_FUNCTIONS, WATCHED, Watched};
use crate::system::linker;
use crate::{control, panics::guarded};
use level_zero_sys::ZE_RESULT_ERROR_UNINITIALIZED;
use pti_abi::pti_result::PTI_ERROR_NOT_IMPLEMENTED;
use std::ffi::{CStr, c_char, c_void};

/// The libraries that define a watched function.
struct Home {
    sonames: &'static [&'static CStr],
    /// The function's result if none of them is loaded.
    absent: u32,
}

const LOADER: Home =
    Home { sonames: &[c"libze_loader.so.1"], absent: ZE_RESULT_ERROR_UNINITIALIZED };
const PTI: Home = Home {
    sonames: &[c"libpti_view.so.0", c"libpti_view.so.1"],
    absent: PTI_ERROR_NOT_IMPLEMENTED as u32,
};

impl Watched {
    /// What the caller would have been linked to without us.
    fn hidden_from(&self, caller: usize) -> Option<usize> {
        let own_scope = || linker::find_beside(caller, self.name);
        real(linker::next(self.name)).or_else(|| real(own_scope()))
    }

    /// Where a call to our export goes.
    fn route_linked(&self, home: Home, call: &mut Call) -> usize {
        // After a tail call, the return address is not in the library that made it.
        let at_home = || home.sonames.iter().find_map(|it| real(linker::find_in(it, self.name)));
        match self.hidden_from(call.caller).or_else(at_home) {
            Some(function) if is_tracer_or_driver(call.caller) => function,
            Some(function) => {
                call.arguments[3] = function;
                self.handler as usize
            }
            None => call.answer(home.absent as usize),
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

trampoline!(#[unsafe(no_mangle)] zeInit => |call| WATCHED[0].route_linked(LOADER, call));
trampoline!(#[unsafe(no_mangle)] zeInitDrivers => |call| WATCHED[1].route_linked(LOADER, call));
trampoline!(#[unsafe(no_mangle)] ptiViewSetCallbacks => |call| WATCHED[2].route_linked(PTI, call));
trampoline!(#[unsafe(no_mangle)] ptixClientOpen => |call| WATCHED[3].route_linked(PTI, call));

trampoline!(#[unsafe(no_mangle)] dlsym => look_up);

/// Where a call to `dlsym` goes. A watched name gets a wrapper as its answer.
fn look_up(call: &mut Call) -> usize {
    let (handle, name) = (call.arguments[0] as *mut c_void, call.arguments[1] as *const c_char);
    // SAFETY: `dlsym` takes a C string.
    let name = unsafe { CStr::from_ptr(name) };
    if RANGE_FUNCTIONS.contains(&name) {
        // SAFETY: this is the program's own handle.
        guarded(|| unsafe { control::subscribe_to(handle) });
    }
    let Some(watched) = watched::named(name) else {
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
        found = watched::wrapper(watched, found).unwrap_or(found);
    }
    call.answer(found)
}
