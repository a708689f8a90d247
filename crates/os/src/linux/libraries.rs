//! The libraries that are in this process. Nothing here loads one.

use super::elf;
use std::ffi::{CStr, OsStr, c_void};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// The file of the library that holds `address`, as it was named when it was loaded.
pub fn library_at(address: usize) -> Option<PathBuf> {
    elf::at(address, |object| (!object.path.is_empty()).then(|| path_of(object).into()))
}

/// The folder that the system names for Level Zero's libraries. Linux names none.
pub fn registered_loader_folder() -> Option<std::ffi::OsString> {
    None
}

/// Opens a library if it is already in the process.
pub fn loaded_library(name: &OsStr) -> Option<libloading::Library> {
    let flags = libc::RTLD_LAZY | libc::RTLD_NOLOAD;
    // SAFETY: its initialisers have already run.
    unsafe { libloading::os::unix::Library::open(Some(name), flags) }.ok().map(Into::into)
}

/// Opens the libraries in the process whose file names start with `prefix`.
pub fn loaded_libraries_named(prefix: &str) -> Vec<libloading::Library> {
    let mut paths = Vec::new();
    crate::for_each_library_named(prefix, |library| paths.push(path_of(library.0).to_owned()));
    paths.iter().filter_map(|path| loaded_library(path.as_os_str())).collect()
}

/// Whether the program or library that holds `address` names `soname` among its own dependencies.
pub fn is_linked_against(address: usize, soname: &CStr) -> bool {
    elf::at(address, |object| Some(object.needs(soname))) == Some(true)
}

/// Whether the code at `address` was linked against `library`, although its calls may be bound to
/// another library that has the same exports.
pub fn is_bound_past(address: usize, library: &CStr) -> bool {
    is_linked_against(address, library)
}

/// A spelling of the path that any library can open if it reads it from a variable.
pub fn path_for_variable(path: &Path) -> Option<String> {
    path.to_str().map(String::from)
}

/// The exports of the library that holds `address`, if it has both.
pub fn exports_at(address: usize, [first, second]: [&CStr; 2]) -> Option<(usize, usize)> {
    elf::at(address, |object| object.export(first).zip(object.export(second)))
}

/// Where the library that holds `address` keeps its variables.
pub fn variables_of_library(address: usize) -> Option<Range<usize>> {
    elf::at(address, |object| object.variables())
}

/// The writable variables of the program, and of each library that names `soname` among its own
/// dependencies, unless its file's name starts with `excluded`.
pub fn variables_of_users(soname: &CStr, excluded: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    elf::find(|object| {
        let name = path_of(object).file_name().unwrap_or_default().as_bytes();
        if name.is_empty() || (object.needs(soname) && !name.starts_with(excluded.as_bytes())) {
            found.extend(object.writable_variables());
        }
        None::<()>
    });
    found
}

/// An export of a library that someone else has opened.
///
/// # Safety
/// `library` must be the system's handle of an open library.
pub unsafe fn export_of(library: *mut c_void, name: &CStr) -> *mut c_void {
    // SAFETY: the caller's duty.
    unsafe { libc::dlsym(library, name.as_ptr()) }
}

pub(super) fn path_of<'a>(object: &elf::Object<'a>) -> &'a Path {
    OsStr::from_bytes(object.path.to_bytes()).as_ref()
}
