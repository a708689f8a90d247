//! Questions to the dynamic linker. Addresses are numbers here, and 0 is none.

use pti_os::library_at;
use std::ffi::{CStr, CString, c_char, c_void};
use std::mem;
use std::os::unix::ffi::OsStringExt;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The C library's `dlsym`. Allocators and sanitizers need it before any constructor has run, so
/// this neither allocates nor locks.
pub fn real_dlsym() -> usize {
    static ADDRESS: AtomicUsize = AtomicUsize::new(0);
    if ADDRESS.load(Relaxed) == 0 {
        // SAFETY: both are C strings. Every glibc for x86-64 has this version.
        let found =
            unsafe { libc::dlvsym(libc::RTLD_NEXT, c"dlsym".as_ptr(), c"GLIBC_2.2.5".as_ptr()) };
        ADDRESS.store(found as usize, Relaxed);
    }
    ADDRESS.load(Relaxed)
}

/// Calls the real `dlsym`.
///
/// # Safety
/// `handle` must be one that `dlsym` takes.
pub unsafe fn find(handle: *mut c_void, name: &CStr) -> usize {
    type Dlsym = unsafe extern "C" fn(*mut c_void, *const c_char) -> usize;
    // SAFETY: that is its type, and the handle is the caller's duty.
    let found = unsafe { mem::transmute::<usize, Dlsym>(real_dlsym())(handle, name.as_ptr()) };
    // `dlsym` goes by its return address, which a tail call could put in another library.
    std::hint::black_box(found)
}

/// The definition that ours hides from the whole process.
pub fn next(name: &CStr) -> usize {
    // SAFETY: the handle is a constant of `dlsym`.
    unsafe { find(libc::RTLD_NEXT, name) }
}

/// The same, looked up once.
pub struct Real {
    name: &'static CStr,
    address: AtomicUsize,
}

impl Real {
    pub const fn new(name: &'static CStr) -> Self {
        Self { name, address: AtomicUsize::new(0) }
    }

    pub fn address(&self) -> usize {
        if self.address.load(Relaxed) == 0 {
            self.address.store(next(self.name), Relaxed);
        }
        self.address.load(Relaxed)
    }
}

/// The definition in a library that is already loaded, or in one that it needs.
pub fn find_in(library: &CStr, name: &CStr) -> usize {
    // SAFETY: nothing is loaded, and the handle is used while it is open.
    unsafe {
        let handle = libc::dlopen(library.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        if handle.is_null() {
            return 0;
        }
        let found = find(handle, name);
        libc::dlclose(handle);
        found
    }
}

/// The definition in the library that holds `address`, or in one that it needs.
pub fn find_beside(address: usize, name: &CStr) -> usize {
    let path = library_at(address).and_then(|it| CString::new(it.into_os_string().into_vec()).ok());
    path.map_or(0, |path| find_in(&path, name))
}

/// Whether the file name of the library that holds `address` starts with one of these.
pub fn is_in(address: usize, prefixes: &[&str]) -> bool {
    let path = library_at(address).unwrap_or_default();
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    prefixes.iter().any(|prefix| name.starts_with(prefix.as_bytes()))
}

/// Whether `address` is in the agent.
pub fn is_ours(address: usize) -> bool {
    library_at(address) == library_at(is_ours as *const () as usize)
}
