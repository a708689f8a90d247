//! The life and the environment of this process.

use std::ffi::{CStr, CString, OsString, c_char};
use std::os::unix::ffi::OsStrExt;
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering::*};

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

/// Writes to standard error without a lock, so it also works in a forked child.
pub fn write_to_stderr(text: &str) {
    // SAFETY: the bytes are readable.
    unsafe { libc::write(libc::STDERR_FILENO, text.as_ptr().cast(), text.len()) };
}

/// Makes `handler` run at exit, before those that were registered earlier.
pub fn at_exit(handler: extern "C" fn()) {
    // SAFETY: this code is never unmapped.
    unsafe { libc::atexit(handler) };
}

/// Whether the process ends with a *shutdown*: a stage in which its libraries clean up, after all
/// threads but one have been killed.
pub const HAS_SHUTDOWN: bool = false;

/// Whether the shutdown has begun. A lock that is held then is never released.
#[inline(always)]
pub fn is_shutting_down() -> bool {
    false
}

/// Makes `handler` run in the child of each later `fork`.
pub fn in_forked_child(handler: extern "C" fn()) {
    // SAFETY: this code is never unmapped.
    unsafe { libc::pthread_atfork(None, None, Some(handler)) };
}

/// Sets environment variables, safely among running threads. `setenv` may free the table that
/// another thread is reading, so this publishes a new table in one store and frees nothing.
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
