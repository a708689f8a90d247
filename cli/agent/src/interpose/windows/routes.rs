//! The ways from a program to the [watched](crate::interpose::watched) functions.
//!
//! A program that links them has a wrapper in its import table. SYCL, `ctypes` and delayed imports
//! ask `GetProcAddress`, which answers with a wrapper.

use super::hook::Hook;
use super::modules::{self, is_dll_named};
use crate::interpose::watched::{self, RANGE_FUNCTIONS};
use crate::{control, panics::guarded};
use std::ffi::{CStr, c_char};
use windows_sys::Win32::Foundation::HMODULE;

pub static LOOK_UP: Hook = Hook::of_system(c"GetProcAddress", GetProcAddress as _);

/// The wrapper for a library's function, if that is watched. A driver exports the loader's names too.
pub fn wrapper(library: &[u8], name: &CStr, function: usize) -> Option<usize> {
    is_dll_named(library, &["ze_loader", "pti_view"]).then_some(())?;
    watched::wrapper(watched::named(name)?, function)
}

unsafe extern "system" fn GetProcAddress(module: HMODULE, name: *const c_char) -> usize {
    type Function = unsafe extern "system" fn(HMODULE, *const c_char) -> usize;
    // SAFETY: that is its type, and these are the program's arguments. After a success the module is
    // a loaded one, and the name is a C string unless it is a number of 16 bits.
    unsafe {
        let found = LOOK_UP.real::<Function>()(module, name);
        if found != 0 {
            guarded(modules::visit_newly_bound);
        }
        if found == 0 || module.is_null() || name.addr() <= u16::MAX.into() {
            return found;
        }
        let name = CStr::from_ptr(name);
        if RANGE_FUNCTIONS.contains(&name) {
            guarded(|| control::subscribe_to(module));
        }
        let wrapped = |_| wrapper(modules::name_of(module).as_bytes(), name, found);
        watched::named(name).and_then(wrapped).unwrap_or(found)
    }
}
