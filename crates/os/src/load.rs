//! The libraries and the environment of this process.

use std::ffi::{CStr, CString, OsStr, OsString, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicPtr, Ordering::*};
use std::{mem, ptr};

/// Makes a function run when the shared object is loaded, except in its unit tests.
#[macro_export]
macro_rules! on_load {
    ($function:path) => {
        const _: () = {
            #[used]
            #[cfg_attr(not(test), unsafe(link_section = ".init_array"))]
            static CONSTRUCTOR: extern "C" fn() = $function;
        };
    };
}

/// The file of this shared object. The path is absolute, since the program may change its directory.
pub fn own_path() -> Option<PathBuf> {
    // SAFETY: `info` is plain data, and its file name lives as long as the library.
    let name = unsafe {
        let mut info: libc::Dl_info = mem::zeroed();
        let found = libc::dladdr(own_path as *const _, &mut info) != 0 && !info.dli_fname.is_null();
        found.then(|| CStr::from_ptr(info.dli_fname))?
    };
    std::path::absolute(OsStr::from_bytes(name.to_bytes())).ok()
}

/// `setenv` may free the table that another thread is reading. This publishes a new table in one
/// store and frees nothing, so a `dlopen` among running threads is safe.
pub fn set_variables(changes: &[(&str, OsString)]) {
    unsafe extern "C" {
        static environ: AtomicPtr<*const c_char>;
    }
    if changes.is_empty() {
        return;
    }
    let is_replaced = |entry: &CStr| {
        let name = entry.to_bytes().split(|byte| *byte == b'=').next();
        changes.iter().any(|(changed, _)| name == Some(changed.as_bytes()))
    };
    let mut table = Vec::new();
    // SAFETY: `environ` is null, or a table of C strings that ends with null.
    unsafe {
        let mut entry = environ.load(Acquire);
        while !entry.is_null() && !(*entry).is_null() {
            table.extend((!is_replaced(CStr::from_ptr(*entry))).then_some(*entry));
            entry = entry.add(1);
        }
    }
    for (name, value) in changes {
        let entry = CString::new([name.as_bytes(), b"=", value.as_bytes()].concat());
        table.extend(entry.map(|entry| entry.into_raw().cast_const()));
    }
    table.push(ptr::null());
    // SAFETY: the C library lets a program replace the table, and this one is never freed.
    unsafe { environ.store(table.leak().as_mut_ptr(), Release) };
}

/// A library that is already in the process. It never loads one.
pub fn loaded_library(name: &OsStr) -> Option<libloading::Library> {
    let flags = libc::RTLD_LAZY | libc::RTLD_NOLOAD;
    // SAFETY: its initialisers have already run.
    unsafe { libloading::os::unix::Library::open(Some(name), flags) }.ok().map(Into::into)
}

/// The libraries in the process whose file names start with `prefix`.
pub fn loaded_libraries_named(prefix: &str) -> Vec<libloading::Library> {
    unsafe extern "C" fn visit(file: *mut libc::dl_phdr_info, _: usize, out: *mut c_void) -> c_int {
        // SAFETY: `out` is the list below, and a file's name is null or a C string.
        unsafe {
            let name = (*file).dlpi_name;
            if !name.is_null() {
                let path = OsStr::from_bytes(CStr::from_ptr(name).to_bytes());
                (*out.cast::<Vec<PathBuf>>()).push(path.into());
            }
        }
        0
    }
    let mut paths = Vec::<PathBuf>::new();
    // SAFETY: `visit` gets the list back, during this call only.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut paths).cast()) };
    let matches = |name: &OsStr| name.as_bytes().starts_with(prefix.as_bytes());
    paths.retain(|path| path.file_name().is_some_and(matches));
    paths.iter().filter_map(|path| loaded_library(path.as_os_str())).collect()
}
