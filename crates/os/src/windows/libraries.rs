//! The libraries that are in this process. Nothing here loads one.

use super::module::Module;
use std::ffi::{CStr, OsStr, c_void};
use std::ops::Range;
use std::path::PathBuf;
use std::ptr;
use windows_sys::Win32::System::LibraryLoader::GetProcAddress;

/// Keeps this DLL loaded after `FreeLibrary`. The Level Zero loader keeps our hooks, our threads run
/// our code, and clients keep our strings.
pub fn pin_this_library() {
    Module::pin(pin_this_library as *const () as usize);
}

/// The file of the library that holds `address`.
pub fn library_at(address: usize) -> Option<PathBuf> {
    Module::at(address).filter(|module| !module.is_program()).map(|module| module.path())
}

/// Opens a library if it is already in the process.
pub fn loaded_library(name: &OsStr) -> Option<libloading::Library> {
    Module::named(name).map(Into::into)
}

/// Opens the libraries in the process whose file names start with `prefix`.
pub fn loaded_libraries_named(prefix: &str) -> Vec<libloading::Library> {
    Module::all().filter(|it| it.has_prefix(prefix) && !it.is_program()).map(Into::into).collect()
}

/// Whether the code at `address` was linked against `library`, although its calls may be bound to
/// another library that has the same exports. That cannot be, since each import names its DLL.
pub fn is_bound_past(_address: usize, _library: &CStr) -> bool {
    false
}

/// Whether any library can open this path if it reads it from a variable. `getenv` gives it in the
/// system's code page, which lacks most letters.
pub fn is_portable_path(path: &str) -> bool {
    path.is_ascii()
}

/// The exports of the library that holds `address`, if it has both.
pub fn exports_at(address: usize, [first, second]: [&CStr; 2]) -> Option<(usize, usize)> {
    let module = Module::at(address)?;
    module.export(first).zip(module.export(second))
}

/// Where the library that holds `address` keeps its variables. Constants may lie between them.
pub fn variables_of_library(address: usize) -> Option<Range<usize>> {
    Module::at(address)?.variables().reduce(|first, last| first.start..last.end)
}

/// The writable variables of the program, and of each library that imports from `dll`, unless its
/// file's name starts with `excluded`.
pub fn variables_of_users(dll: &CStr, excluded: &str) -> Vec<Range<usize>> {
    let is_user = |it: &Module| it.is_program() || (it.imports(dll) && !it.has_prefix(excluded));
    Module::all().filter(is_user).flat_map(|it| Vec::from_iter(it.variables())).collect()
}

/// An export of a library that someone else has opened.
///
/// # Safety
/// `library` must be the system's handle of an open library.
pub unsafe fn export_of(library: *mut c_void, name: &CStr) -> *mut c_void {
    // SAFETY: the caller's duty.
    unsafe { GetProcAddress(library, name.as_ptr().cast()) }.map_or(ptr::null_mut(), |it| it as _)
}
