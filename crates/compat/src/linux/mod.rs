//! `libpti_view.so.0`. It needs `libpti_view.so.1`, in which the dynamic linker finds the functions
//! that have not changed.

mod caller;

pub(crate) use caller::{by_caller, is_new};

use crate::{Code, Handle};
use std::ffi::{CStr, c_void};

const SONAME: &CStr = c"libpti_view.so.1";

/// A function of 1.x, or null.
pub fn find(name: &CStr) -> *mut c_void {
    // SAFETY: the library is loaded, as we need it, and the names are C strings.
    unsafe {
        let library = libc::dlopen(SONAME.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        libc::dlsym(library, name.as_ptr())
    }
}

/// The name that `ptiMetricsGetCalculatedData` had until 0.15.
#[unsafe(no_mangle)]
unsafe extern "C" fn ptiMetricGetCalculatedData(
    device: Handle,
    group: Handle,
    values: *mut c_void,
    count: *mut u32,
) -> Code {
    unsafe extern "C" {
        fn ptiMetricsGetCalculatedData(_: Handle, _: Handle, _: *mut c_void, _: *mut u32) -> Code;
    }
    // SAFETY: the caller's duty.
    unsafe { ptiMetricsGetCalculatedData(device, group, values, count) }
}
