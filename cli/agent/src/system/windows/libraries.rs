//! What the libraries in the process are.

use pti_os::Module;
use std::ffi::{CStr, OsStr, c_void};
use std::mem::transmute;

/// The address of an export, or 0.
///
/// # Safety
/// `library` must be a handle that `GetProcAddress` takes.
pub unsafe fn export_of(library: *mut c_void, name: &CStr) -> usize {
    // SAFETY: the caller's duty.
    unsafe { pti_os::export_of(library, name) }.addr()
}

/// The address of an export of a loaded library.
pub fn find_in(library: impl AsRef<OsStr>, name: &CStr) -> Option<usize> {
    Module::named(library)?.export(name)
}

pub fn has_opencl() -> bool {
    find_in("OpenCL.dll", c"clGetPlatformIDs").is_some()
}

/// A number that is the same for all loaded PTI libraries whose calls reach one tracer of ours.
pub fn tracer_of(library: &OsStr) -> Option<usize> {
    // Our `pti_view-0.dll` gives the very string of the library behind it. Intel's lack the function.
    let version = find_in(library, c"ptixVersionString")?;
    // SAFETY: that is its type.
    Some(unsafe { transmute::<usize, extern "C" fn() -> usize>(version) }())
}
