//! What every export does around its one call: catch a panic, and keep a failure's explanation.

use crate::abi::pti_result;
use crate::error::{Error, Result};
use crate::logging;
use crate::os::per_thread;
use std::cell::RefCell;
use std::ffi::CString;
use std::panic::{AssertUnwindSafe, catch_unwind};

per_thread!(static LAST_ERROR: RefCell<CString>);

/// Why this thread's last failed call failed. It lasts until the next failure.
pub fn last_error() -> *const std::ffi::c_char {
    LAST_ERROR.with(|last| last.borrow().as_ptr())
}

/// Keeps a panic from reaching C, and a failure's explanation for `ptixGetLastError`.
#[inline]
pub fn guard(body: impl FnOnce() -> Result<()>) -> pti_result {
    logging::start();
    match catch_unwind(AssertUnwindSafe(body)).unwrap_or(Err(Error::Panicked)) {
        Ok(()) => pti_result::PTI_SUCCESS,
        Err(error) => fail(&error),
    }
}

#[cold]
pub fn fail(error: &Error) -> pti_result {
    log::error!("{error}");
    LAST_ERROR.with(|last| last.replace(CString::new(error.to_string()).unwrap_or_default()));
    error.code()
}
