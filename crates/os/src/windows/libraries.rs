//! The libraries that are in this process. Nothing here loads one.

use super::module::Module;
use super::wide;
use std::ffi::{CStr, OsStr, OsString, c_void};
use std::ops::Range;
use std::os::windows::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::{iter, ptr};
use windows_sys::Win32::Foundation::MAX_PATH;
use windows_sys::Win32::Globalization::*;
use windows_sys::Win32::Storage::FileSystem::GetShortPathNameW;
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

/// The folder that the registry names for Level Zero's libraries.
pub fn registered_loader_folder() -> Option<OsString> {
    super::registry::machine_text(r"Software\Intel\oneAPI\LevelZero\1", "LevelZeroLoaderPath")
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

/// A spelling of the path that any library can open if it reads it from a variable.
pub fn path_for_variable(path: &Path) -> Option<String> {
    narrow_spellings(path).next()
}

/// The spellings of a path that `getenv` can give, best first. It uses the system's code page, which
/// lacks most letters, so the folder may need its 8.3 name. The file's own name stays, since programs
/// know a loaded DLL by it.
pub fn narrow_spellings(path: &Path) -> impl Iterator<Item = String> {
    let shortened = iter::once_with(|| Some(short_name(path.parent()?)?.join(path.file_name()?)));
    let paths = iter::once(path.to_owned()).chain(shortened.flatten());
    paths
        .filter_map(|path| path.into_os_string().into_string().ok())
        .filter(|it| fits_code_page(it))
}

fn fits_code_page(text: &str) -> bool {
    let (text, mut has_replaced) = (wide(text), 0);
    let mut bytes = vec![0; 4 * text.len()];
    let (output, room) = (bytes.as_mut_ptr(), bytes.len() as i32);
    // SAFETY: the text is terminated, and the output has that much room.
    unsafe {
        let flags = WC_NO_BEST_FIT_CHARS;
        GetACP() == CP_UTF8
            || (WideCharToMultiByte(
                CP_ACP,
                flags,
                text.as_ptr(),
                -1,
                output,
                room,
                ptr::null(),
                &mut has_replaced,
            ) != 0
                && has_replaced == 0)
    }
}

fn short_name(folder: &Path) -> Option<PathBuf> {
    let mut short = [0; MAX_PATH as usize];
    // SAFETY: the name is terminated, and the output has that much room.
    let length = unsafe { GetShortPathNameW(wide(folder).as_ptr(), short.as_mut_ptr(), MAX_PATH) };
    (1..MAX_PATH).contains(&length).then(|| OsString::from_wide(&short[..length as usize]).into())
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
