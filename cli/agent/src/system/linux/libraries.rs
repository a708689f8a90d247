//! What the libraries in the process are.

use std::ffi::OsStr;

pub fn has_opencl() -> bool {
    let mut is_found = false;
    pti_os::for_each_library_named("libOpenCL", |_| is_found = true);
    is_found
}

/// A number that is the same for all loaded PTI libraries whose calls reach one tracer.
pub fn tracer_of(library: &OsStr) -> Option<usize> {
    let library = pti_os::loaded_library(library)?;
    // `libpti_view.so.0` and the wheel's `libpti_view.so` leave this one to the library behind them.
    // SAFETY: the address is only compared.
    unsafe { library.get::<usize>(b"xptiTraceInit") }.ok().map(|address| *address)
}
