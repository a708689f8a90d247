//! An open PTI library.

use crate::*;
use function_table::Missing;
use std::borrow::Cow;
use std::ffi::{CStr, c_char, c_void};
use std::{error, fmt};

/// The file name under which programs look for the library.
pub const LIBRARY_NAME: &str = if cfg!(windows) { "pti_view-1.dll" } else { "libpti_view.so.1" };

function_table::define! {
    /// An open PTI library. Opening it sets the process's XPTI and ITT variables, so no other thread
    /// may be using the environment then. It does not start Level Zero. A function that the library
    /// lacks gives `PTI_ERROR_NOT_IMPLEMENTED`, null or zero.
    pub struct Pti = for_each_pti_function;
}

impl Missing<Pti> for pti_result {
    const MISSING: Self = pti_result::PTI_ERROR_NOT_IMPLEMENTED;
}
impl Missing<Pti> for pti_version {
    const MISSING: Self = pti_version { _major: 0, _minor: 0, _patch: 0 };
}
impl Missing<Pti> for u64 {
    const MISSING: Self = 0;
}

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
