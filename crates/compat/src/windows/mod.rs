//! `pti_view-0.dll`. Each import names its DLL, so every caller is an old one, and this DLL must
//! export the functions that have not changed too.

mod forwarders;

use libloading::Library;
use pti_os::names::LIBRARY;
use std::ffi::{CStr, c_void};
use std::ptr;
use std::sync::OnceLock;

static CURRENT: OnceLock<Library> = OnceLock::new();

// The start-up code calls it by this name. `no_mangle` would export it too.
std::arch::global_asm!(".globl DllMain", "DllMain: jmp {}", sym dll_main);

/// Opens the 1.x library at once, since SYCL may start next and must find its variables set. Without
/// that library this one fails to load, as it would if it imported it.
extern "system" fn dll_main(_: *mut c_void, reason: u32, _: *mut c_void) -> i32 {
    const DLL_PROCESS_ATTACH: u32 = 1;
    if reason == DLL_PROCESS_ATTACH {
        let Some(library) = open_current() else { return 0 };
        CURRENT.get_or_init(|| library);
        forwarders::connect();
        pti_os::pin_this_library();
    }
    1
}

/// Our 1.x library: the one that the process has, or else the one beside this file. An import would
/// take the first of that name on the search path, which may be Intel's.
fn open_current() -> Option<Library> {
    let is_ours = |library: &Library| !export(library, c"ptixCompatSetCallbacks").is_null();
    pti_os::loaded_libraries_named(LIBRARY).into_iter().find(is_ours).or_else(|| {
        // SAFETY: it needs only the system's DLLs, and starts nothing as it is loaded.
        unsafe { Library::new(pti_os::own_path()?.with_file_name(LIBRARY)) }.ok().filter(is_ours)
    })
}

fn export(library: &Library, name: &CStr) -> *mut c_void {
    // SAFETY: only the address is taken.
    unsafe { library.get(name.to_bytes_with_nul()) }.map_or(ptr::null_mut(), |found| *found)
}

/// A function of 1.x, or null.
pub fn find(name: &CStr) -> *mut c_void {
    CURRENT.get().map_or(ptr::null_mut(), |library| export(library, name))
}

/// Whether the code at `address` was linked against 1.x alone.
pub fn is_new(_address: usize) -> bool {
    false
}

/// Exports functions whose bodies serve old callers.
macro_rules! by_caller {
    ($(fn $name:ident($($argument:ident: $type:ty),*) -> $result:ty $body:block)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $type),*) -> $result $body
    )*};
}
pub(crate) use by_caller;
