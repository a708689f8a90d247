//! What the libraries in the process are.

use pti_trace_request::system::wide;
use std::ffi::{CStr, OsStr, c_void};
use std::mem::transmute;
use windows_sys::Win32::System::LibraryLoader::{GetModuleHandleW, GetProcAddress};

/// The address of an export, or 0.
///
/// # Safety
/// `library` must be a handle that `GetProcAddress` takes.
pub unsafe fn export_of(library: *mut c_void, name: &CStr) -> usize {
    // SAFETY: the caller's duty.
    unsafe { GetProcAddress(library, name.as_ptr().cast()) }.map_or(0, |function| function as usize)
}

/// The address of an export of a loaded library.
pub fn find_in(library: impl AsRef<OsStr>, name: &CStr) -> Option<usize> {
    // SAFETY: the name has a terminator, and the handle is that of a loaded library.
    unsafe {
        let library = GetModuleHandleW(wide(library).as_ptr());
        (!library.is_null()).then(|| export_of(library, name)).filter(|&address| address != 0)
    }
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
