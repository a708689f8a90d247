use super::guard::{guard, last_error};
use crate::abi::*;
use crate::clients::Client;
use crate::demand::Views;
use crate::error::Error::BadArgument;
use crate::error::Result;
use crate::{loss, runtime, subscribers};
use std::ffi::{c_char, c_void};

/// The version of pti-rs itself. Intel's library lacks this function. The string is static.
#[unsafe(no_mangle)]
pub extern "C" fn ptixVersionString() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// Why the calling thread's last failed call failed, and what to do about it; empty if none has.
/// The string lasts until this thread's next failure.
#[unsafe(no_mangle)]
pub extern "C" fn ptixGetLastError() -> *const c_char {
    last_error()
}

/// How many records the default client has lost for that reason since the process began. Flush first
/// for a final count.
///
/// # Safety
/// `count` must be null or writable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptixViewGetLostRecords(
    reason: raw_ptix_loss_reason,
    count: *mut u64,
) -> pti_result {
    // SAFETY: the caller's duty.
    guard(|| unsafe { write_count(count, lost(Client::default(), reason)?) })
}

/// How many operations were submitted while the default client had their view on, and are not known
/// to have finished. After a flush these are the only records still to come, and a process that ends
/// now loses them.
///
/// # Safety
/// `count` must be null or writable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptixViewGetUnfinishedOperations(count: *mut u64) -> pti_result {
    // SAFETY: the caller's duty.
    guard(|| unsafe { write_count(count, runtime::unfinished(Client::default())?) })
}

/// A sentence that explains a loss reason and names the remedy, or `INVALID`. The string is static.
#[unsafe(no_mangle)]
pub extern "C" fn ptixLossReasonToString(reason: raw_ptix_loss_reason) -> *const c_char {
    ptix_loss_reason::try_from(reason).map_or(c"INVALID", loss::explain).as_ptr()
}

/// Whether the default client gets a `ptix_view_record_launch_geometry` for the kernels that are
/// appended from now on. Off by default.
#[unsafe(no_mangle)]
pub extern "C" fn ptixViewEnableLaunchGeometry(enable: u32) -> pti_result {
    guard(|| runtime::switch(Client::default(), Views::GEOMETRY, enable != 0))
}

/// Inside an enter or exit callback, the Level Zero call's arguments as the driver gets them: the
/// `ze_*_params_t` struct of that call. Otherwise null.
#[unsafe(no_mangle)]
pub extern "C" fn ptixCallbackGetArguments() -> *const c_void {
    subscribers::current_arguments()
}

pub(super) fn lost(client: &Client, reason: raw_ptix_loss_reason) -> Result<u64> {
    let reason = reason.try_into().map_err(|()| BadArgument("unknown loss reason"))?;
    Ok(client.pipeline.losses().total(reason))
}

/// # Safety
/// `count` must be null or writable.
pub(super) unsafe fn write_count(count: *mut u64, value: u64) -> Result<()> {
    // SAFETY: the caller's duty.
    *unsafe { count.as_mut() }.ok_or(BadArgument("count is null"))? = value;
    Ok(())
}
