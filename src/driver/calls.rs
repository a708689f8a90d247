//! How a call is made: its result as a `Result`, and its outputs as values.

use super::handles::RawHandle;
use crate::abi::api_tables::LEVEL_ZERO_APIS;
use crate::os;
use level_zero_sys::*;
use std::{ffi::c_void, ptr::NonNull};

/// A Level Zero call that did not succeed.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("{function} returned {code:#x}")]
pub struct DriverError {
    function: &'static str,
    pub code: ze_result_t,
}

pub type Result<T> = std::result::Result<T, DriverError>;

impl DriverError {
    /// An object that the driver should have made is not there.
    pub const NO_OBJECT: Self =
        Self { function: "a call that makes an object", code: ZE_RESULT_ERROR_INVALID_NULL_HANDLE };

    pub fn is_unsupported(self) -> bool {
        self.code == ZE_RESULT_ERROR_UNSUPPORTED_FEATURE
    }

    pub fn is_busy(self) -> bool {
        matches!(self.code, ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE | ZE_RESULT_ERROR_NOT_AVAILABLE)
    }

    pub fn is_bad_size(self) -> bool {
        self.code == ZE_RESULT_ERROR_INVALID_SIZE
    }

    pub fn is_bad_argument(self) -> bool {
        matches!(self.code, ZE_RESULT_ERROR_INVALID_ARGUMENT | ZE_RESULT_ERROR_INVALID_SIZE)
    }

    #[cold]
    pub(super) fn logged(self) -> Self {
        log::warn!("{} failed with {:#x}", self.function, self.code);
        self
    }
}

/// Calls a loader function whose failure is expected, or is reported to the client. A function that
/// has an API id gets an overhead record. The caller supplies `unsafe`.
macro_rules! attempt {
    ($owner:ident.driver.$($call:tt)*) => {{
        let driver = $owner.driver;
        attempt!(driver.$($call)*)
    }};
    ($driver:ident.$function:ident($($argument:expr),* $(,)?)) => {{
        let api = const { api_of(stringify!($function)) };
        check(stringify!($function), $driver.timed(api, || $driver.loader.$function($($argument),*)))
    }};
}

/// Like [`attempt`], and logs a failure.
macro_rules! call {
    ($($call:tt)*) => { attempt!($($call)*).map_err(DriverError::logged) };
}
pub(super) use {attempt, call};

/// The API id of a function.
pub const fn api_of(function: &str) -> Option<u32> {
    let mut id = 0;
    while id < LEVEL_ZERO_APIS.len() {
        // Unlike `==`, this comparison works in a constant. No two names differ only in case.
        if let Some(api) = LEVEL_ZERO_APIS[id]
            && api.name.to_bytes().eq_ignore_ascii_case(function.as_bytes())
        {
            return Some(id as u32);
        }
        id += 1;
    }
    None
}

#[inline]
pub(super) fn check(function: &'static str, code: ze_result_t) -> Result<()> {
    if code == ZE_RESULT_SUCCESS { Ok(()) } else { Err(DriverError { function, code }) }
}

/// The value that a call writes through its last argument.
#[inline]
pub(super) fn output<T: Default>(call: impl FnOnce(&mut T) -> Result<()>) -> Result<T> {
    output_into(T::default(), call)
}

/// Like [`output`], for a structure whose type must be set before the call.
#[inline]
pub(super) fn output_into<T>(mut blank: T, call: impl FnOnce(&mut T) -> Result<()>) -> Result<T> {
    call(&mut blank).map(|()| blank)
}

/// Like [`output`], for a function pointer or a call to the loader itself that may be missing.
pub(super) fn optional<T: Default>(call: impl FnOnce(&mut T) -> ze_result_t) -> Option<T> {
    output(|value| check("", call(value))).ok()
}

/// The handle that a call writes through its last argument.
///
/// # Safety
/// If `call` succeeds, it must have written null or the handle of a live object.
pub(super) unsafe fn created<R: RawHandle + Default>(
    call: impl FnOnce(&mut R) -> Result<()>,
) -> Result<R::Handle> {
    // SAFETY: the caller's duty.
    unsafe { output(call)?.handle() }.ok_or(DriverError::NO_OBJECT)
}

/// The items of a call that is made once for their count, and once to fill that many blanks.
pub(super) fn enumerate<T: Clone, N: Copy + Default + TryInto<usize>>(
    blank: T,
    mut call: impl FnMut(&mut N, *mut T) -> Result<()>,
) -> Result<Vec<T>> {
    let count = output(|count| call(count, std::ptr::null_mut()))?;
    fill_array(blank, count, call)
}

/// The second half of [`enumerate`], for a count that is known.
pub(super) fn fill_array<T: Clone, N: Copy + TryInto<usize>>(
    blank: T,
    mut count: N,
    call: impl FnOnce(&mut N, *mut T) -> Result<()>,
) -> Result<Vec<T>> {
    let length = |count: N| count.try_into().unwrap_or(0);
    let mut items = vec![blank; length(count)];
    if !items.is_empty() {
        call(&mut count, items.as_mut_ptr())?;
    }
    items.truncate(length(count));
    Ok(items)
}

/// Like [`enumerate`], for handles.
///
/// # Safety
/// As for [`created`].
pub(super) unsafe fn enumerate_handles<R: RawHandle + Default>(
    call: impl FnMut(&mut u32, *mut R) -> Result<()>,
) -> Result<Vec<R::Handle>> {
    let all = enumerate(R::default(), call)?.into_iter();
    // SAFETY: the caller's duty.
    Ok(all.filter_map(|raw| unsafe { raw.handle() }).collect())
}

/// The outputs of a call that reads the host's clock and a device's, the first on [`os::now`]'s clock.
pub(super) fn clock_pair(
    call: impl FnOnce(&mut u64, &mut u64) -> Result<()>,
) -> Result<(u64, u64)> {
    let before = os::now();
    let (host, ticks) = output(|(host, ticks)| call(host, ticks))?;
    let after = os::now();
    // The specification leaves the host clock open, so believe it only if it looks like ours.
    Ok((if (before..=after).contains(&host) { host } else { before.midpoint(after) }, ticks))
}

/// The handle of the tracing layer's library, which the loader opens once it has found a driver.
pub(super) fn tracing_layer(loader: &Loader) -> Option<NonNull<c_void>> {
    // SAFETY: this is the export's type.
    let handle =
        unsafe { loader.export::<extern "C" fn() -> *mut c_void>("zeLoaderGetTracingHandle") };
    NonNull::new(handle?())
}
