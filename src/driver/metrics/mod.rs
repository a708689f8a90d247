//! The calls for hardware counters. Each object that they make is destroyed when it is dropped.

pub mod activation;
mod calculate;
mod device;
mod engines;
mod groups;
mod programmable;
mod queries;
mod streams;

pub use calculate::Sets;
pub use device::{PrivateContext, RootDevice};
pub use engines::Engine;
pub use groups::{Group, Metric};
pub use programmable::Request;
pub use queries::{QueryPool, QuerySlot};
pub use streams::{Decoded, MetricTracer, Streamer};

use super::*;
use crate::names::{self, Name};
use level_zero_sys::*;
use std::ffi::{CString, c_char};

/// A refused call. Unlike in tracing, the client gets to see why.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("{function} returned {code:#x}")]
pub struct Refused {
    function: &'static str,
    code: ze_result_t,
}

impl Refused {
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
}

pub type Answer<T> = std::result::Result<T, Refused>;

/// Calls a loader function that should succeed. The caller supplies `unsafe`.
macro_rules! ask {
    ($driver:expr, $function:ident($($argument:expr),*)) => {
        answer(stringify!($function), $driver.loader.$function($($argument),*))
    };
}
use ask;

fn answer(function: &'static str, code: ze_result_t) -> Answer<()> {
    if code == ZE_RESULT_SUCCESS { Ok(()) } else { Err(Refused { function, code }) }
}

/// Notes the warning that data was dropped, and takes it for success.
fn noting_loss(dropped: &mut bool, answer: Answer<()>) -> Answer<()> {
    let warned = answer.is_err_and(|refused| refused.code == ZE_RESULT_WARNING_DROPPED_DATA);
    *dropped |= warned;
    if warned { Ok(()) } else { answer }
}

/// What a call makes of `blank`.
fn filled<T>(mut blank: T, call: impl FnOnce(&mut T) -> Answer<()>) -> Answer<T> {
    call(&mut blank).map(|()| blank)
}

/// The handle that a call writes through its last argument.
fn made<R: RawHandle + Default>(call: impl FnOnce(&mut R) -> Answer<()>) -> Answer<R::Handle> {
    let null = Refused {
        function: "a call that makes an object",
        code: ZE_RESULT_ERROR_INVALID_NULL_HANDLE,
    };
    filled(R::default(), call)?.handle().ok_or(null)
}

/// The items of a call that is made once for the count, and once to fill that many blanks.
fn listed<T: Clone, N: Copy + Default + TryInto<usize>>(
    blank: T,
    mut call: impl FnMut(&mut N, *mut T) -> Answer<()>,
) -> Answer<Vec<T>> {
    let length = |count: N| count.try_into().unwrap_or(0);
    let mut count = filled(N::default(), |count| call(count, std::ptr::null_mut()))?;
    let mut items = vec![blank; length(count)];
    if !items.is_empty() {
        call(&mut count, items.as_mut_ptr())?;
    }
    items.truncate(length(count));
    Ok(items)
}

fn listed_handles<R: RawHandle + Default>(
    call: impl FnMut(&mut u32, *mut R) -> Answer<()>,
) -> Answer<Vec<R::Handle>> {
    Ok(listed(R::default(), call)?.into_iter().filter_map(RawHandle::handle).collect())
}

/// The text in a field of a fixed size, which need not end in a zero.
fn text(field: &[c_char]) -> Name {
    let bytes: Vec<_> =
        field.iter().map(|&byte| byte as u8).take_while(|&byte| byte != 0).collect();
    names::intern(&CString::new(bytes).unwrap_or_default())
}

/// A value as the bits of a `pti_value_t`, with zeros beyond its type.
fn cell(value: zet_value_t, value_type: zet_value_type_t) -> u64 {
    // SAFETY: all values start out zeroed, and any bits are a valid integer.
    let bits = unsafe { value.ui64 };
    match value_type {
        ZET_VALUE_TYPE_UINT64 | ZET_VALUE_TYPE_FLOAT64 => bits,
        ZET_VALUE_TYPE_UINT32 | ZET_VALUE_TYPE_FLOAT32 => bits & 0xffff_ffff,
        ZET_VALUE_TYPE_UINT16 => bits & 0xffff,
        ZET_VALUE_TYPE_UINT8 => bits & 0xff,
        ZET_VALUE_TYPE_BOOL8 => (bits & 0xff != 0).into(),
        _ => 0,
    }
}
