//! The life and the environment of this process.
//!
//! A process can hold several C runtimes, each with its own exit handlers and its own copy of the
//! environment. We use all the shared ones that are loaded.

use super::module::Module;
use super::{thread_end, wide};
use std::ffi::{CStr, OsString, c_int};
use std::sync::{Mutex, PoisonError};
use std::{mem, ptr};
use windows_sys::Win32::Storage::FileSystem::WriteFile;
use windows_sys::Win32::System::Console::{GetStdHandle, STD_ERROR_HANDLE};

/// The shared C runtimes, each with the export that adds to the handlers of the program's `exit`.
/// A DLL's own `atexit` would run the handler only in the shutdown.
const C_RUNTIMES: [(&str, &CStr); 3] = [
    ("ucrtbase.dll", c"_crt_atexit"),
    ("ucrtbased.dll", c"_crt_atexit"),
    ("msvcrt.dll", c"_onexit"),
];

/// Makes a function run when the DLL is loaded, except in its unit tests, and keeps the DLL loaded
/// from then on. The function runs under the loader lock.
#[macro_export]
macro_rules! on_load {
    ($function:path) => {
        const _: () = {
            extern "C" fn construct() {
                $crate::pin_this_library();
                $function();
            }
            #[used]
            #[cfg_attr(not(test), unsafe(link_section = ".CRT$XCU"))]
            static CONSTRUCTOR: extern "C" fn() = construct;
        };
    };
}

/// Writes to standard error without a lock, so it also works in the shutdown.
pub fn write_to_stderr(text: &str) {
    let (bytes, length) = (text.as_ptr(), text.len() as u32);
    // SAFETY: the bytes are readable. Without a standard error, the call only fails.
    unsafe { WriteFile(GetStdHandle(STD_ERROR_HANDLE), bytes, length, &mut 0, ptr::null_mut()) };
}

/// Makes `handler` run in `exit`, before those that were registered earlier, and while all threads
/// live. It does not run if the program calls `ExitProcess`, or has a C runtime built in.
pub fn at_exit(handler: extern "C" fn()) {
    static HANDLERS: Mutex<Vec<extern "C" fn()>> = Mutex::new(Vec::new());
    extern "C" fn run_latest() -> c_int {
        // A runtime that is not the program's may run its handlers in the shutdown.
        if !is_shutting_down() {
            // `exit` has destroyed the program's thread-locals by now.
            thread_end::run_early_end_handler();
            let latest = HANDLERS.lock().unwrap_or_else(PoisonError::into_inner).pop();
            latest.inspect(|handler| handler());
        }
        0
    }
    if is_shutting_down() {
        return;
    }
    HANDLERS.lock().unwrap_or_else(PoisonError::into_inner).push(handler);
    for (runtime, register) in C_RUNTIMES {
        let Some(runtime) = Module::named(runtime) else { continue };
        let Some(register) = runtime.export(register) else { continue };
        type Register = extern "C" fn(extern "C" fn() -> c_int);
        // SAFETY: it takes such a function, and this code is never unmapped.
        unsafe { mem::transmute::<usize, Register>(register)(run_latest) };
    }
}

/// Whether the process ends with a *shutdown*: a stage in which its libraries clean up, after all
/// threads but one have been killed.
pub const HAS_SHUTDOWN: bool = true;

/// Whether the shutdown has begun. A lock that is held then is never released.
///
/// Our own `DLL_PROCESS_DETACH` would tell too late, since it follows that of each DLL that uses us.
#[inline]
pub fn is_shutting_down() -> bool {
    #[link(name = "ntdll", kind = "raw-dylib")]
    unsafe extern "system" {
        safe fn RtlDllShutdownInProgress() -> u8;
    }
    RtlDllShutdownInProgress() != 0
}

/// Makes `handler` run in the child of each later `fork`, which Windows does not have.
pub fn in_forked_child(_handler: extern "C" fn()) {}

/// Sets environment variables, for the system and for `getenv`.
pub fn set_variables(changes: &[(&str, OsString)]) {
    for (name, value) in changes {
        for runtime in C_RUNTIMES.iter().filter_map(|(runtime, _)| Module::named(runtime)) {
            let Some(set) = runtime.export(c"_wputenv_s") else { continue };
            type Set = unsafe extern "C" fn(*const u16, *const u16) -> c_int;
            // SAFETY: that is its type, and it copies the strings.
            unsafe { mem::transmute::<usize, Set>(set)(wide(name).as_ptr(), wide(value).as_ptr()) };
        }
        // SAFETY: Windows guards the environment with a lock.
        unsafe { std::env::set_var(name, value) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::ffi::c_char;

    #[test]
    fn a_variable_is_set_for_the_system_and_for_getenv() {
        unsafe extern "C" {
            fn getenv(name: *const c_char) -> *const c_char;
        }
        set_variables(&[("PTI_OS_TEST", "a value".into())]);
        assert_eq!(std::env::var("PTI_OS_TEST").unwrap(), "a value");
        // SAFETY: it gives null or a C string.
        let value =
            unsafe { getenv(c"PTI_OS_TEST".as_ptr()).as_ref().map(|it| CStr::from_ptr(it)) };
        assert_eq!(value, Some(c"a value"));
    }
}
