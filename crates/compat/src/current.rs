//! The functions of the 1.x library. A call by name could come back to ours of the same name.

use crate::{Code, Handle, Version, system};
use std::ffi::{CStr, c_char, c_void};
use std::mem::transmute;
use std::sync::OnceLock;

pub type SetCallbacks = unsafe extern "C" fn(*const c_void, *const c_void) -> Code;
pub type NextRecord = unsafe extern "C" fn(u32, *mut u8, usize, *mut *mut u8) -> Code;

macro_rules! functions {
    ($($name:ident: $type:ty,)*) => {
        // Some serve only new callers, which not every system sends here.
        #[allow(dead_code)]
        pub struct Functions {
            $(pub $name: $type,)*
        }

        pub fn current() -> &'static Functions {
            static FUNCTIONS: OnceLock<Functions> = OnceLock::new();
            if let Some(functions) = FUNCTIONS.get() {
                return functions;
            }
            // Outside the cell's lock, since another thread may call us with the dynamic linker's.
            // SAFETY: every 1.x has the functions that are not optional, with these types.
            let found = unsafe {
                let find = |name: &str| system::find(CStr::from_ptr(name.as_ptr().cast()));
                Functions {
                    $($name: transmute::<*mut c_void, $type>(find(concat!(stringify!($name), "\0"))),)*
                }
            };
            FUNCTIONS.get_or_init(|| found)
        }
    };
}

// The last two are missing if the process had loaded Intel's 1.x before us.
functions! {
    ptiVersion: unsafe extern "C" fn() -> Version,
    ptiVersionString: unsafe extern "C" fn() -> *const c_char,
    ptiViewMemoryTypeToString: unsafe extern "C" fn(u32) -> *const c_char,
    ptiViewOverheadKindToString: unsafe extern "C" fn(u32) -> *const c_char,
    ptiViewSetCallbacks: SetCallbacks,
    ptiViewGetNextRecord: unsafe extern "C" fn(*mut u8, usize, *mut *mut u8) -> Code,
    ptiMetricsConfigureCollection: unsafe extern "C" fn(Handle, *const c_void, u32) -> Code,
    ptixCompatSetCallbacks: Option<SetCallbacks>,
    ptixViewGetNextRecord: Option<NextRecord>,
}
