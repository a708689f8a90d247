use super::arrays::{self, device, output, sized_output};
use super::guard::guard;
use crate::abi::*;
use crate::error::Error::BadArgument;
use crate::error::Result;
use crate::metrics::{MetricsError, ScopeCollection, ScopeRecords};
use crate::runtime::with_metrics;
use std::ffi::{CStr, c_char, c_void};

pub(super) fn with_scope(
    handle: pti_scope_collection_handle_t,
    work: impl FnOnce(&mut ScopeCollection) -> Result<()>,
) -> pti_result {
    guard(|| with_metrics(|metrics| metrics.scopes.with(handle.addr(), work)))
}

/// Lays out the records, and behind them their values.
///
/// # Safety
/// `buffer` must be writable for `ScopeRecords::size`.
pub(super) unsafe fn write_records(buffer: *mut c_void, records: &ScopeRecords) -> usize {
    let (start, count) = (buffer.cast::<pti_metrics_scope_record_t>(), records.kernels.len());
    let values = start.wrapping_add(count).cast::<pti_value_t>();
    let heads =
        records.kernels.iter().enumerate().map(|(index, kernel)| pti_metrics_scope_record_t {
            _kernel_id: kernel.id,
            _queue: kernel.queue.map_or(std::ptr::null_mut(), |queue| queue.raw().cast()),
            _kernel_name: kernel.name.as_ptr(),
            _metrics_values: values.wrapping_add(index * records.width),
        });
    // SAFETY: the caller's duty.
    unsafe {
        arrays::write(values.cast(), records.values.len(), records.values.iter().copied());
        arrays::write(start, count, heads)
    }
}

/// Makes a collection, and switches metrics on for all devices until it is disabled.
///
/// # Safety
/// The pointer must be null or writable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptiMetricsScopeEnable(
    scope_collection_handle: *mut pti_scope_collection_handle_t,
) -> pti_result {
    guard(|| {
        // SAFETY: the caller's duty.
        let handle = unsafe { output(scope_collection_handle) }?;
        *handle = with_metrics(|metrics| metrics.scopes.enable())? as _;
        Ok(())
    })
}

/// Chooses devices (all, if null and 0) and metrics, which one event-based group must have.
/// Drops what was collected.
///
/// # Safety
/// Each array must be null or as long as its count says, and each name null or a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptiMetricsScopeConfigure(
    scope_collection_handle: pti_scope_collection_handle_t,
    collection_mode: raw_pti_metrics_scope_mode_t,
    devices_to_profile: *mut pti_device_handle_t,
    device_count: u32,
    metric_names: *mut *const c_char,
    metric_count: usize,
) -> pti_result {
    with_scope(scope_collection_handle, |scope| {
        // SAFETY: the caller's duty.
        let (names, devices) = unsafe {
            let name =
                |&name: &*const c_char| if name.is_null() { c"" } else { CStr::from_ptr(name) };
            let names: Vec<_> =
                arrays::input(metric_names, metric_count)?.iter().map(name).collect();
            let all = devices_to_profile.is_null() && device_count == 0;
            (
                names,
                if all { &[] } else { arrays::input(devices_to_profile, device_count as usize)? },
            )
        };
        let devices = devices.iter().map(|&raw| device(raw)).collect::<Result<Vec<_>>>()?;
        scope.configure(collection_mode.try_into().ok(), &devices, &names)
    })
}

/// A collection buffer size that holds that many records, up to 10,000.
///
/// # Safety
/// The pointer must be null or writable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptiMetricsScopeQueryCollectionBufferSize(
    scope_collection_handle: pti_scope_collection_handle_t,
    scopes_number: usize,
    estimated_buffer_size: *mut usize,
) -> pti_result {
    with_scope(scope_collection_handle, |scope| {
        // SAFETY: the caller's duty.
        let size = unsafe { output(estimated_buffer_size) }?;
        *size = scope.buffer_size_for(scopes_number)?;
        Ok(())
    })
}

/// Sets how records are divided into collection buffers. It reserves no memory.
#[unsafe(no_mangle)]
pub extern "C" fn ptiMetricsScopeSetCollectionBufferSize(
    scope_collection_handle: pti_scope_collection_handle_t,
    buffer_size: usize,
) -> pti_result {
    with_scope(scope_collection_handle, |scope| scope.set_buffer_size(buffer_size))
}

/// Measures each kernel that is appended from now on. A view of GPU operations must be enabled.
#[unsafe(no_mangle)]
pub extern "C" fn ptiMetricsScopeStartCollection(
    scope_collection_handle: pti_scope_collection_handle_t,
) -> pti_result {
    guard(|| with_metrics(|metrics| metrics.start_scope(scope_collection_handle.addr())))
}

/// Waits for the kernels in flight, for as long as one finishes every 5 seconds.
/// `ptixMetricsScopeGetStatus` counts those without a record. If the memory limit cost any, the
/// result is `PTI_ERROR_METRICS_SCOPE_OUT_OF_MEMORY`; the stop holds, and the others can be read.
#[unsafe(no_mangle)]
pub extern "C" fn ptiMetricsScopeStopCollection(
    scope_collection_handle: pti_scope_collection_handle_t,
) -> pti_result {
    guard(|| with_metrics(|metrics| metrics.stop_scope(scope_collection_handle.addr())))
}

/// Ends a collection and frees its records.
#[unsafe(no_mangle)]
pub extern "C" fn ptiMetricsScopeDisable(
    scope_collection_handle: pti_scope_collection_handle_t,
) -> pti_result {
    guard(|| with_metrics(|metrics| metrics.disable_scope(scope_collection_handle.addr())))
}

/// How many collection buffers a stopped collection has.
///
/// # Safety
/// The pointer must be null or writable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptiMetricsScopeGetCollectionBuffersCount(
    scope_collection_handle: pti_scope_collection_handle_t,
    buffer_count: *mut usize,
) -> pti_result {
    with_scope(scope_collection_handle, |scope| {
        // SAFETY: the caller's duty.
        let count = unsafe { output(buffer_count) }?;
        *count = scope.buffer_count()?;
        Ok(())
    })
}

/// Gives the token by which the other functions know a collection buffer. It is not an address.
///
/// # Safety
/// Each pointer must be null or writable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptiMetricsScopeGetCollectionBuffer(
    scope_collection_handle: pti_scope_collection_handle_t,
    buffer_index: usize,
    buffer: *mut *mut c_void,
    buffer_size: *mut usize,
) -> pti_result {
    with_scope(scope_collection_handle, |scope| {
        // SAFETY: the caller's duty.
        let (token, size) = unsafe { (output(buffer)?, output(buffer_size)?) };
        let found = scope.buffer_at(buffer_index)?;
        (*token, *size) = (found.token as _, found.accounted);
        Ok(())
    })
}

/// Describes a collection buffer.
///
/// # Safety
/// `props` must be null or writable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptiMetricsScopeGetCollectionBufferProperties(
    scope_collection_handle: pti_scope_collection_handle_t,
    collection_buffer: *mut c_void,
    props: *mut pti_metrics_scope_collection_buffer_properties_t,
) -> pti_result {
    with_scope(scope_collection_handle, |scope| {
        // SAFETY: the caller's duty.
        let properties = unsafe { sized_output(props) }?;
        let (target, buffer) = scope.buffer(collection_buffer.addr())?;
        *properties = pti_metrics_scope_collection_buffer_properties_t {
            _struct_size: properties._struct_size,
            _device_handle: target.device.root.handle.raw().cast(),
            _num_scopes: buffer.records.kernels.len(),
            _buffer_size: buffer.accounted,
            _host_time_first_scope_append: 0,
            _host_time_last_scope_append: 0,
            _metric_group_name: target.group.name.as_ptr(),
        };
        Ok(())
    })
}

/// The room that `ptiMetricsScopeCalculateMetrics` needs for a collection buffer.
///
/// # Safety
/// Each output must be null or writable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptiMetricsScopeQueryMetricsBufferSize(
    scope_collection_handle: pti_scope_collection_handle_t,
    collection_buffer: *mut c_void,
    required_metrics_buffer_size: *mut usize,
    records_count: *mut usize,
) -> pti_result {
    with_scope(scope_collection_handle, |scope| {
        // SAFETY: the caller's duty.
        let (size, count) =
            unsafe { (output(required_metrics_buffer_size)?, output(records_count)?) };
        let records = &scope.buffer(collection_buffer.addr())?.1.records;
        (*size, *count) = (records.size(), records.kernels.len());
        Ok(())
    })
}

/// Writes an array of `pti_metrics_scope_record_t` with their values behind it. If only the first
/// records fit, the result is `PTI_WARN_METRICS_SCOPE_PARTIAL_BUFFER`.
///
/// # Safety
/// `metrics_buffer` must be null or writable for its size, and `records_count` null or writable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptiMetricsScopeCalculateMetrics(
    scope_collection_handle: pti_scope_collection_handle_t,
    collection_buffer: *mut c_void,
    metrics_buffer: *mut c_void,
    metrics_buffer_size: usize,
    records_count: *mut usize,
) -> pti_result {
    with_scope(scope_collection_handle, |scope| {
        // SAFETY: the caller's duty.
        let count = unsafe { output(records_count) }?;
        if metrics_buffer.is_null() {
            return Err(BadArgument("the metrics buffer is null"));
        }
        let all = &scope.buffer(collection_buffer.addr())?.1.records;
        // SAFETY: the caller's duty, and only what fits is written.
        *count = unsafe { write_records(metrics_buffer, &all.fitting(metrics_buffer_size)) };
        match *count {
            0 => Err(MetricsError::NoRoomForARecord.into()),
            some if some < all.kernels.len() => Err(MetricsError::NoRoomForAllRecords.into()),
            _ => Ok(()),
        }
    })
}

/// The types, names and units of each record's values.
///
/// # Safety
/// `metadata` must be null or writable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptiMetricsScopeGetMetricsMetadata(
    scope_collection_handle: pti_scope_collection_handle_t,
    metadata: *mut pti_metrics_scope_record_metadata_t,
) -> pti_result {
    with_scope(scope_collection_handle, |scope| {
        // SAFETY: the caller's duty.
        let metadata = unsafe { sized_output(metadata) }?;
        *metadata = pti_metrics_scope_record_metadata_t {
            _struct_size: metadata._struct_size,
            ..scope.metadata()?
        };
        Ok(())
    })
}
