use super::{LAST_ERROR, guard};
use crate::abi::*;
use crate::error::Error::BadArgument;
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
    LAST_ERROR.with(|last| last.borrow().as_ptr())
}

/// How many records were lost for that reason since the process began. Flush first for a final count.
///
/// # Safety
/// `count` must be null or writable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptixViewGetLostRecords(
    reason: raw_ptix_loss_reason,
    count: *mut u64,
) -> pti_result {
    guard(|| {
        let reason =
            ptix_loss_reason::try_from(reason).map_err(|()| BadArgument("unknown loss reason"))?;
        // SAFETY: the caller's duty.
        *unsafe { count.as_mut() }.ok_or(BadArgument("count is null"))? = loss::total(reason);
        Ok(())
    })
}

/// How many operations were submitted while their view was on, and are not known to have finished.
/// After a flush these are the only records still to come, and a process that ends now loses them.
///
/// # Safety
/// `count` must be null or writable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptixViewGetUnfinishedOperations(count: *mut u64) -> pti_result {
    guard(|| {
        // SAFETY: the caller's duty.
        *unsafe { count.as_mut() }.ok_or(BadArgument("count is null"))? = runtime::unfinished()?;
        Ok(())
    })
}

/// A sentence that explains a loss reason and names the remedy, or `INVALID`. The string is static.
#[unsafe(no_mangle)]
pub extern "C" fn ptixLossReasonToString(reason: raw_ptix_loss_reason) -> *const c_char {
    ptix_loss_reason::try_from(reason).map_or(c"INVALID", loss::explain).as_ptr()
}

/// Whether kernels appended from now on get a `ptix_view_record_launch_geometry`. Off by default.
#[unsafe(no_mangle)]
pub extern "C" fn ptixViewEnableLaunchGeometry(enable: u32) -> pti_result {
    guard(|| runtime::set_launch_geometry(enable != 0))
}

/// Inside an enter or exit callback, the Level Zero call's arguments as the driver gets them: the
/// `ze_*_params_t` struct of that call. Otherwise null.
#[unsafe(no_mangle)]
pub extern "C" fn ptixCallbackGetArguments() -> *const c_void {
    subscribers::current_arguments()
}
