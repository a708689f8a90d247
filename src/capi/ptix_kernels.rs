use super::arrays::{Array, output, sized_output};
use super::guard::guard;
use super::metrics_scope::{with_scope, write_records};
use super::pc_sampling::{with_profile, with_session};
use crate::abi::*;
use crate::error::Error::BadArgument;
use crate::metrics::StallSession;
use crate::runtime::with_metrics;
use std::ffi::c_void;

/// Counts the kernels that have a record, and those that have none.
///
/// # Safety
/// `status` must be null or writable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptixMetricsScopeGetStatus(
    handle: pti_scope_collection_handle_t,
    status: *mut ptix_metrics_scope_status,
) -> pti_result {
    with_scope(handle, |scope| {
        // SAFETY: the caller's duty.
        let status = unsafe { sized_output(status) }?;
        *status = ptix_metrics_scope_status { _struct_size: status._struct_size, ..scope.status };
        Ok(())
    })
}

/// Takes as many of the oldest records as fit, also while collecting, in the layout of
/// `ptiMetricsScopeCalculateMetrics`. Each is given once and then freed, so a collection that is
/// read regularly can measure any number of kernels.
///
/// # Safety
/// `buffer` must be null or writable for `size` bytes, and `record_count` null or writable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptixMetricsScopeRead(
    handle: pti_scope_collection_handle_t,
    buffer: *mut c_void,
    size: usize,
    record_count: *mut usize,
) -> pti_result {
    guard(|| {
        // SAFETY: the caller's duty.
        let count = unsafe { output(record_count) }?;
        if buffer.is_null() {
            return Err(BadArgument("the buffer is null"));
        }
        let records = with_metrics(|metrics| metrics.scopes.take_records(handle.addr(), size))?;
        // SAFETY: the caller's duty, and only what fits was taken.
        *count = unsafe { write_records(buffer, &records) };
        Ok(())
    })
}

/// Makes the samples so far available to the result functions, while sampling goes on.
#[unsafe(no_mangle)]
pub extern "C" fn ptixPcSamplingSnapshot(handle: pti_pc_sampling_handle_t) -> pti_result {
    with_session(handle, StallSession::snapshot)
}

/// Samples again after a stop, and adds to the results.
#[unsafe(no_mangle)]
pub extern "C" fn ptixPcSamplingResume(handle: pti_pc_sampling_handle_t) -> pti_result {
    with_session(handle, StallSession::resume)
}

/// Drops the results and the configuration of a stopped session, so that it can run again.
#[unsafe(no_mangle)]
pub extern "C" fn ptixPcSamplingReset(handle: pti_pc_sampling_handle_t) -> pti_result {
    with_session(handle, StallSession::reset)
}

/// The real period of a device's samples, and those that its results leave out.
///
/// # Safety
/// `status` must be null or writable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptixPcSamplingGetStatus(
    handle: pti_pc_sampling_handle_t,
    device: pti_device_handle_t,
    status: *mut ptix_pc_sampling_status,
) -> pti_result {
    with_profile(handle, device, |profile| {
        // SAFETY: the caller's duty.
        let status = unsafe { sized_output(status) }?;
        *status = ptix_pc_sampling_status { _struct_size: status._struct_size, ..profile.status };
        Ok(())
    })
}

/// Lists a kernel's sum for each stall reason on one tile.
///
/// # Safety
/// As for `ptiPcSamplingGetStallReasons`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptixPcSamplingGetTileSamples(
    handle: pti_pc_sampling_handle_t,
    device: pti_device_handle_t,
    tile: u32,
    kernel_handle: u64,
    samples: *mut u64,
    reason_count: *mut usize,
) -> pti_result {
    with_profile(handle, device, |profile| {
        // SAFETY: the caller's duty.
        let array = unsafe { Array::new(samples, reason_count) }?;
        let sums = profile.kernel(kernel_handle)?.tiles.get(tile as usize);
        array.fill(sums.ok_or(BadArgument("the device has no such tile"))?.iter().copied());
        Ok(())
    })
}
