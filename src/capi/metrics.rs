use super::arrays::{self, Array, device, group};
use super::guard::guard;
use crate::abi::*;
use crate::error::Error::BadArgument;
use crate::metrics::{GroupConfig, Transition};
use crate::runtime::with_metrics;

/// Switches metrics on for a device, or for all if it is null. Calls are counted. The other
/// functions work only while all devices are on, as they always are with `ZET_ENABLE_METRICS=1`.
#[unsafe(no_mangle)]
pub extern "C" fn ptiMetricsEnable(device_handle: pti_device_handle_t) -> pti_result {
    guard(|| with_metrics(|metrics| metrics.devices.enable(device(device_handle).ok())))
}

/// Undoes one `ptiMetricsEnable` of a device, or of each device if it is null.
#[unsafe(no_mangle)]
pub extern "C" fn ptiMetricsDisable(device_handle: pti_device_handle_t) -> pti_result {
    guard(|| with_metrics(|metrics| metrics.devices.disable(device(device_handle).ok())))
}

/// Lists the root devices. With a null array the count becomes their number; otherwise it states
/// the array's room, and becomes the number written. All listing functions work in this way.
///
/// # Safety
/// The count must be null or writable, and the array null or as long as the count says.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptiMetricsGetDevices(
    devices: *mut pti_device_properties_t,
    device_count: *mut u32,
) -> pti_result {
    guard(|| {
        // SAFETY: the caller's duty.
        let array = unsafe { Array::new(devices, device_count) }?;
        let devices = with_metrics(|metrics| metrics.devices.all())?;
        array.fill(devices.iter().map(|device| device.root.properties()));
        Ok(())
    })
}

/// Lists a device's groups: the driver's, then those from `ptixMetricsCreateGroups`.
///
/// # Safety
/// As for `ptiMetricsGetDevices`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptiMetricsGetMetricGroups(
    device_handle: pti_device_handle_t,
    metrics_groups: *mut pti_metrics_group_properties_t,
    metrics_group_count: *mut u32,
) -> pti_result {
    guard(|| {
        // SAFETY: the caller's duty.
        let array = unsafe { Array::new(metrics_groups, metrics_group_count) }?;
        let device = device(device_handle)?;
        let groups = with_metrics(|metrics| metrics.devices.get(device)?.groups())?;
        array.fill(groups.iter().map(|group| group.properties()));
        Ok(())
    })
}

/// Describes a group's metrics, in the order of their values in a row.
///
/// # Safety
/// `metrics` must be null or have room for the group's `_metric_count`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptiMetricsGetMetricsProperties(
    metrics_group_handle: pti_metrics_group_handle_t,
    metrics: *mut pti_metric_properties_t,
) -> pti_result {
    guard(|| {
        let group = group(metrics_group_handle)?;
        if metrics.is_null() {
            return Err(BadArgument("the array of metrics is null"));
        }
        with_metrics(|all| {
            let (_, group) = all.devices.find_group(group)?;
            let properties = group.metrics.iter().map(|metric| metric.properties());
            // SAFETY: the caller's duty.
            unsafe { arrays::write(metrics, group.metrics.len(), properties) };
            Ok(())
        })
    })
}

/// Chooses what a device collects, and drops what it has collected. Several groups must fit into
/// one pass: see `ptixMetricsPlanPasses`.
///
/// # Safety
/// The array must be null or as long as the count says.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptiMetricsConfigureCollection(
    device_handle: pti_device_handle_t,
    metrics_group_collection_params: *mut pti_metrics_group_collection_params_t,
    metrics_group_count: u32,
) -> pti_result {
    guard(|| {
        let device = device(device_handle)?;
        // SAFETY: the caller's duty.
        let all = unsafe {
            arrays::input(metrics_group_collection_params, metrics_group_count as usize)
        }?;
        let wanted = all.iter().map(|one| {
            group(one._group_handle).map(|group| GroupConfig {
                group,
                interval: one._sampling_interval,
                window: one._time_aggr_window,
            })
        });
        let wanted = wanted.collect::<Result<Vec<_>, _>>()?;
        with_metrics(|metrics| metrics.configure(device, &wanted))
    })
}

/// Whether metrics are off is reported before a null device is.
fn transition(device_handle: pti_device_handle_t, transition: Transition) -> pti_result {
    guard(|| {
        with_metrics(|metrics| {
            metrics.devices.all()?;
            metrics.apply(device(device_handle)?, transition)
        })
    })
}

/// Starts to collect. After a stop, the new samples follow the earlier ones.
#[unsafe(no_mangle)]
pub extern "C" fn ptiMetricsStartCollection(device_handle: pti_device_handle_t) -> pti_result {
    transition(device_handle, Transition::Start)
}

/// Takes the device's counters, but samples nothing until the resume.
#[unsafe(no_mangle)]
pub extern "C" fn ptiMetricsStartCollectionPaused(
    device_handle: pti_device_handle_t,
) -> pti_result {
    transition(device_handle, Transition::StartPaused)
}

/// Ends sampling before it returns, and keeps the device's counters.
#[unsafe(no_mangle)]
pub extern "C" fn ptiMetricsPauseCollection(device_handle: pti_device_handle_t) -> pti_result {
    transition(device_handle, Transition::Pause)
}

/// Samples again from before it returns.
#[unsafe(no_mangle)]
pub extern "C" fn ptiMetricsResumeCollection(device_handle: pti_device_handle_t) -> pti_result {
    transition(device_handle, Transition::Resume)
}

/// Reads the last samples and frees the device's counters. If the memory limit cost samples, the
/// result is `PTI_ERROR_METRICS_SCOPE_OUT_OF_MEMORY`; the stop holds, and the others can be read.
#[unsafe(no_mangle)]
pub extern "C" fn ptiMetricsStopCollection(device_handle: pti_device_handle_t) -> pti_result {
    transition(device_handle, Transition::Stop)
}

/// The values of a stopped collection: whole rows of `_metric_count` values, tile after tile.
/// A trace-based group's rows end in two more: the start and the end of their window.
///
/// # Safety
/// As for `ptiMetricsGetDevices`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptiMetricsGetCalculatedData(
    device_handle: pti_device_handle_t,
    metrics_group_handle: pti_metrics_group_handle_t,
    metrics_values_buffer: *mut pti_value_t,
    metrics_values_count: *mut u32,
) -> pti_result {
    guard(|| {
        let (device, group) = (device(device_handle)?, group(metrics_group_handle)?);
        // SAFETY: the caller's duty.
        let array = unsafe { Array::new(metrics_values_buffer, metrics_values_count) }?;
        if array.room() == Some(0) {
            return Err(BadArgument("the buffer has no room"));
        }
        with_metrics(|metrics| {
            metrics.collection(device)?.results(group, array.room(), |values| {
                array.fill(values.map(|ui64| pti_value_t { ui64 }));
            })
        })
    })
}
