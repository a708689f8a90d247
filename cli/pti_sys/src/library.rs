//! An open PTI library.

use crate::*;
use libloading::Library;
use std::borrow::Cow;
use std::ffi::{CStr, OsStr, c_char, c_void};
use std::{error, fmt, mem, ptr};

/// The file name under which programs look for the library.
pub const LIBRARY_NAME: &str = "libpti_view.so.1";

/// What a function that the library lacks appears to return.
trait Missing {
    const MISSING: Self;
}
impl Missing for pti_result {
    const MISSING: Self = pti_result::PTI_ERROR_NOT_IMPLEMENTED;
}
impl Missing for pti_version {
    const MISSING: Self = pti_version { _major: 0, _minor: 0, _patch: 0 };
}
impl Missing for u64 {
    const MISSING: Self = 0;
}
impl<T> Missing for *const T {
    const MISSING: Self = ptr::null();
}

macro_rules! define_pti {
    ($($name:ident($($parameter:ident: $type:ty),* $(,)?) -> $result:ty;)*) => {
        /// An open library, which is never closed. Each function is a field, `None` where the
        /// library lacks it, and a method of the same name, which then gives
        /// `PTI_ERROR_NOT_IMPLEMENTED`, null or zero.
        pub struct Pti {
            $(pub $name: Option<unsafe extern "C" fn($($type),*) -> $result>,)*
        }

        #[allow(clippy::too_many_arguments)]
        impl Pti {
            /// Opens a library by file name or path. That sets the process's XPTI and ITT
            /// environment variables, but does not start Level Zero.
            ///
            /// # Safety
            /// The file must be a PTI library, and no other thread may be using the environment.
            pub unsafe fn open(file: impl AsRef<OsStr>) -> Result<Self, libloading::Error> {
                // SAFETY: the caller vouches for the file, and the types are those of its headers.
                unsafe {
                    let library = mem::ManuallyDrop::new(Library::new(file)?);
                    Ok(Self {
                        $($name: library.get(stringify!($name).as_bytes()).ok().map(|found| *found),)*
                    })
                }
            }

            $(
                /// # Safety
                /// As `include/pti` says for this function.
                #[inline]
                pub unsafe fn $name(&self, $($parameter: $type),*) -> $result {
                    match self.$name {
                        // SAFETY: the caller's duty.
                        Some(function) => unsafe { function($($parameter),*) },
                        None => Missing::MISSING,
                    }
                }
            )*
        }
    };
}
include!(concat!(env!("OUT_DIR"), "/functions.rs"));

/// A call that did not succeed.
#[derive(Clone, Debug)]
pub struct Failure {
    pub code: pti_result,
    /// From `ptixGetLastError`; empty if the library has none.
    pub explanation: String,
}

impl Pti {
    /// Turns the result of this thread's latest call into a `Result` that says why it failed.
    pub fn check(&self, code: pti_result) -> Result<(), Failure> {
        if code == pti_result::PTI_SUCCESS {
            return Ok(());
        }
        // SAFETY: the string lasts until this thread's next failure, and is copied before that.
        Err(Failure { code, explanation: unsafe { text(self.ptixGetLastError()) }.into_owned() })
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.explanation.as_str() {
            "" => write!(formatter, "{:?}", self.code),
            explanation => write!(formatter, "{explanation} ({:?})", self.code),
        }
    }
}

impl error::Error for Failure {}

/// A string of the library's; empty for null.
///
/// # Safety
/// `string` must be null, or terminated and alive for `'a`.
pub unsafe fn text<'a>(string: *const c_char) -> Cow<'a, str> {
    if string.is_null() {
        return Cow::Borrowed("");
    }
    // SAFETY: the caller's duty.
    unsafe { CStr::from_ptr(string) }.to_string_lossy()
}
