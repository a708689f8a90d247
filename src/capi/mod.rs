//! The exports, a file for each header. Each checks its arguments, converts them and makes one call.

#![allow(unsafe_code, non_snake_case)]

mod arrays;
mod callback;
mod compat;
mod metrics;
mod metrics_scope;
mod pc_sampling;
mod pti;
mod ptix;
mod ptix_engines;
mod ptix_kernels;
mod ptix_metrics;
mod runtimes;
mod version;
mod view;

use crate::abi::pti_result;
use crate::error::{Error, Result};
use crate::logging;
use crate::os::per_thread;
use std::cell::RefCell;
use std::ffi::CString;
use std::panic::{AssertUnwindSafe, catch_unwind};

per_thread!(static LAST_ERROR: RefCell<CString>);

/// Fails to compile unless each function in `pti_abi`'s list is defined, with that signature.
const _: () = {
    use crate::abi::*;
    use std::ffi::{c_char, c_void};
    use {callback::*, metrics::*, metrics_scope::*, pc_sampling::*, pti::*, version::*, view::*};
    use {ptix::*, ptix_engines::*, ptix_kernels::*, ptix_metrics::*};

    macro_rules! check {
        ($($name:ident($($parameter:ident: $type:ty),*) -> $result:ty;)*) => {
            $(let _: unsafe extern "C" fn($($type),*) -> $result = $name;)*
        };
    }
    for_each_pti_function!(check);
};

/// Keeps a panic from reaching C, and a failure's explanation for `ptixGetLastError`.
#[inline]
fn guard(body: impl FnOnce() -> Result<()>) -> pti_result {
    logging::start();
    match catch_unwind(AssertUnwindSafe(body)).unwrap_or(Err(Error::Panicked)) {
        Ok(()) => pti_result::PTI_SUCCESS,
        Err(error) => fail(&error),
    }
}

#[cold]
fn fail(error: &Error) -> pti_result {
    log::error!("{error}");
    LAST_ERROR.with(|last| last.replace(CString::new(error.to_string()).unwrap_or_default()));
    error.code()
}
