use super::arrays::{self, Array, output, sized_output};
use super::guard::guard;
use super::ptix_client::open_client;
use crate::abi::*;
use crate::clients::Client;
use crate::driver::RawHandle;
use crate::error::Error::BadArgument;
use crate::error::Result;
use crate::metrics::{MetricRequest, Rows};
use crate::runtime::with_metrics;
use level_zero_sys::ze_command_list_handle_t;
use std::ffi::{CStr, c_char, c_void};

/// Which `ptix_metrics_capability` bits hold for a device. A function whose bit is clear returns
/// `PTI_ERROR_NOT_IMPLEMENTED`, and `ptixGetLastError` says what the driver lacks.
///
/// # Safety
/// `capabilities` must be null or writable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptixMetricsGetCapabilities(
    device: pti_device_handle_t,
    capabilities: *mut u32,
) -> pti_result {
    guard(|| {
        // SAFETY: the caller's duty.
        let (device, bits) = (arrays::device(device)?, unsafe { output(capabilities) }?);
        *bits = with_metrics(|metrics| metrics.devices.get(device)?.capabilities())?;
        Ok(())
    })
}

/// Divides groups into the fewest runs of the workload, which are numbered from 0.
///
/// # Safety
/// Both arrays must be null or `group_count` long, and `pass_count` null or writable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptixMetricsPlanPasses(
    device: pti_device_handle_t,
    groups: *const pti_metrics_group_handle_t,
    group_count: u32,
    pass_of_group: *mut u32,
    pass_count: *mut u32,
) -> pti_result {
    guard(|| {
        let (device, mut room) = (arrays::device(device)?, group_count);
        // SAFETY: the caller's duty.
        let (groups, array, pass_count) = unsafe {
            let groups = arrays::input(groups, group_count as usize)?;
            (groups, Array::new(pass_of_group, &raw mut room)?, output(pass_count)?)
        };
        let groups = groups.iter().map(|&raw| arrays::group(raw)).collect::<Result<Vec<_>>>()?;
        let passes = with_metrics(|metrics| metrics.devices.get(device)?.plan_passes(&groups))?;
        *pass_count = passes.iter().max().map_or(0, |last| last + 1);
        array.fill(passes);
        Ok(())
    })
}

/// # Safety
/// `values` must have room for the values of the rows that `array` has room for.
unsafe fn write_rows(array: Array<ptix_metrics_row, u32>, values: *mut pti_value_t, rows: &Rows) {
    if let Some(room) = array.room() {
        // SAFETY: the caller's duty.
        unsafe { arrays::write(values.cast(), room * rows.width, rows.values.iter().copied()) };
    }
    array.fill(rows.places.iter().copied());
}

/// Takes the oldest rows of a time-based group, also while it is being collected. Each row is given
/// once and then freed, so a collection that is read regularly can run for any length of time.
/// With null `rows` the count becomes the number waiting.
///
/// # Safety
/// `row_count` must be null or writable. Unless `rows` is null, it must have room for `*row_count`
/// rows, and `values` for the group's `_metric_count` times as many.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptixMetricsRead(
    device: pti_device_handle_t,
    group: pti_metrics_group_handle_t,
    rows: *mut ptix_metrics_row,
    values: *mut pti_value_t,
    row_count: *mut u32,
) -> pti_result {
    // SAFETY: the caller's duty.
    guard(|| unsafe { read(Client::default(), device, group, (rows, values, row_count)) })
}

/// As `ptixMetricsRead`, with the rows' `_view_timestamp` on the clock of this client's records.
///
/// # Safety
/// As for `ptixMetricsRead`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptixClientReadMetrics(
    client: ptix_client_handle,
    device: pti_device_handle_t,
    group: pti_metrics_group_handle_t,
    rows: *mut ptix_metrics_row,
    values: *mut pti_value_t,
    row_count: *mut u32,
) -> pti_result {
    // SAFETY: the caller's duty.
    guard(|| unsafe { read(open_client(client)?, device, group, (rows, values, row_count)) })
}

/// # Safety
/// As for `ptixMetricsRead`.
unsafe fn read(
    client: &Client,
    device: pti_device_handle_t,
    group: pti_metrics_group_handle_t,
    (rows, values, row_count): (*mut ptix_metrics_row, *mut pti_value_t, *mut u32),
) -> crate::error::Result<()> {
    let (device, group) = (arrays::device(device)?, arrays::group(group)?);
    // SAFETY: the caller's duty.
    let array = unsafe { Array::new(rows, row_count) }?;
    with_metrics(|metrics| {
        let collection = metrics.collection(device)?;
        match array.room() {
            None => array.set_count(collection.status(group)?._held as usize),
            Some(_) if values.is_null() => return Err(BadArgument("values is null")),
            // SAFETY: the caller's duty.
            Some(room) => unsafe {
                write_rows(array, values, &collection.take_rows(client, group, room)?)
            },
        }
        Ok(())
    })
}

/// What a configured group holds, and what it has lost.
///
/// # Safety
/// `status` must be null or writable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptixMetricsGetStatus(
    device: pti_device_handle_t,
    group: pti_metrics_group_handle_t,
    status: *mut ptix_metrics_status,
) -> pti_result {
    guard(|| {
        let (device, group) = (arrays::device(device)?, arrays::group(group)?);
        // SAFETY: the caller's duty.
        let status = unsafe { sized_output(status) }?;
        let found = with_metrics(|metrics| metrics.collection(device)?.status(group))?;
        *status = ptix_metrics_status { _struct_size: status._struct_size, ..found };
        Ok(())
    })
}

/// Converts a timestamp from the rows of a configured group to the clock of view records.
///
/// # Safety
/// `view_time` must be null or writable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptixMetricsToViewTime(
    device: pti_device_handle_t,
    group: pti_metrics_group_handle_t,
    metric_time: u64,
    view_time: *mut u64,
) -> pti_result {
    guard(|| {
        let (device, group) = (arrays::device(device)?, arrays::group(group)?);
        // SAFETY: the caller's duty.
        let time = unsafe { output(view_time) }?;
        *time = with_metrics(|metrics| metrics.collection(device)?.view_time(group, metric_time))?;
        Ok(())
    })
}

/// Appends a command that puts `value` into the `StreamMarker` metric of a group being sampled.
///
/// # Safety
/// `list` must be null, or a command list of the group's device that no other thread is using.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptixMetricsAppendMarker(
    list: pti_backend_command_list_t,
    group: pti_metrics_group_handle_t,
    value: u32,
) -> pti_result {
    guard(|| {
        // SAFETY: the caller's duty.
        let list = unsafe { (list as ze_command_list_handle_t).handle() };
        let list = list.ok_or(BadArgument("the list is null"))?;
        let group = arrays::group(group)?;
        with_metrics(|metrics| {
            let (device, group) = metrics.devices.find_group(group)?;
            device.append_marker(list, &group, value)
        })
    })
}

/// Packs the raw data of a stopped time-based group with the driver's formulas, for
/// `ptixMetricsCalculateExported` in any later process. Rows already taken are left out.
/// With null `data` the size becomes what is needed.
///
/// # Safety
/// `size` must be null or writable, and `data` null or writable for `*size` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptixMetricsExport(
    device: pti_device_handle_t,
    group: pti_metrics_group_handle_t,
    data: *mut u8,
    size: *mut usize,
) -> pti_result {
    guard(|| {
        let (device, group) = (arrays::device(device)?, arrays::group(group)?);
        // SAFETY: the caller's duty.
        let array = unsafe { Array::new(data, size) }?;
        let bytes = with_metrics(|metrics| metrics.collection(device)?.export(group))?;
        if array.room().is_some_and(|room| room < bytes.len()) {
            return Err(BadArgument("the buffer is too small: ask for the size first"));
        }
        array.fill(bytes);
        Ok(())
    })
}

/// Calculates the rows of exported data, which have no `_view_timestamp`. Metrics need not be on.
/// `metric_count` becomes the values in a row. With null `rows` the count becomes their number.
///
/// # Safety
/// `data` must be null or readable for `size` bytes, and `metric_count` null or writable.
/// The rest is as for `ptixMetricsRead`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptixMetricsCalculateExported(
    data: *const c_void,
    size: usize,
    metric_count: *mut u32,
    rows: *mut ptix_metrics_row,
    values: *mut pti_value_t,
    row_count: *mut u32,
) -> pti_result {
    guard(|| {
        // SAFETY: the caller's duty.
        let (bytes, width, array) = unsafe {
            (
                arrays::input(data.cast::<u8>(), size)?,
                output(metric_count)?,
                Array::new(rows, row_count)?,
            )
        };
        if array.room().is_some() && values.is_null() {
            return Err(BadArgument("values is null"));
        }
        let found = with_metrics(|metrics| metrics.calculate_exported(bytes))?;
        *width = found.width as u32;
        // SAFETY: the caller's duty.
        unsafe { write_rows(array, values, &found) };
        Ok(())
    })
}

/// The DMA buffer in which the hardware keeps a group's counters, to be mapped or imported with
/// `zeMemAllocDevice`. The descriptor stays the driver's.
///
/// # Safety
/// Each output must be null or writable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptixMetricsGetExportedMemory(
    group: pti_metrics_group_handle_t,
    descriptor: *mut i32,
    size: *mut usize,
) -> pti_result {
    guard(|| {
        // SAFETY: the caller's duty.
        let (group, descriptor, size) =
            unsafe { (arrays::group(group)?, output(descriptor)?, output(size)?) };
        (*descriptor, *size) = with_metrics(|metrics| {
            let (device, group) = metrics.devices.find_group(group)?;
            device.exported_memory(&group)
        })?;
        Ok(())
    })
}

/// Takes the oldest events of a device's trace-based groups, also while they are being collected.
/// Each is given once and then freed. With null `entries` the count becomes the number waiting.
///
/// # Safety
/// As for `ptiMetricsGetDevices`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptixMetricsGetTraceEntries(
    device: pti_device_handle_t,
    entries: *mut ptix_metrics_trace_entry,
    entry_count: *mut u32,
) -> pti_result {
    guard(|| {
        // SAFETY: the caller's duty.
        let (device, array) =
            (arrays::device(device)?, unsafe { Array::new(entries, entry_count) }?);
        with_metrics(|metrics| {
            let collection = metrics.collection(device)?;
            match array.room() {
                Some(room) => array.fill(collection.take_entries(room)?),
                None => array.set_count(collection.waiting_entries()?),
            }
            Ok(())
        })
    })
}

/// Lists the counters from which a device's own groups can be made.
///
/// # Safety
/// As for `ptiMetricsGetDevices`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptixMetricsGetProgrammables(
    device: pti_device_handle_t,
    programmables: *mut ptix_metrics_programmable,
    programmable_count: *mut u32,
) -> pti_result {
    guard(|| {
        // SAFETY: the caller's duty.
        let array = unsafe { Array::new(programmables, programmable_count) }?;
        let device = arrays::device(device)?;
        array.fill(with_metrics(|metrics| metrics.devices.get(device)?.programmables())?);
        Ok(())
    })
}

/// Lists a programmable counter's parameters.
///
/// # Safety
/// As for `ptiMetricsGetDevices`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptixMetricsGetParameters(
    device: pti_device_handle_t,
    programmable: ptix_metrics_programmable_handle,
    parameters: *mut ptix_metrics_parameter,
    parameter_count: *mut u32,
) -> pti_result {
    guard(|| {
        // SAFETY: the caller's duty.
        let array = unsafe { Array::new(parameters, parameter_count) }?;
        let device = arrays::device(device)?;
        array.fill(with_metrics(|metrics| {
            metrics.devices.get(device)?.parameters(programmable.addr())
        })?);
        Ok(())
    })
}

/// Lists the values or ranges that the parameter with that index takes.
///
/// # Safety
/// As for `ptiMetricsGetDevices`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptixMetricsGetParameterChoices(
    device: pti_device_handle_t,
    programmable: ptix_metrics_programmable_handle,
    parameter: u32,
    choices: *mut ptix_metrics_choice,
    choice_count: *mut u32,
) -> pti_result {
    guard(|| {
        // SAFETY: the caller's duty.
        let array = unsafe { Array::new(choices, choice_count) }?;
        let device = arrays::device(device)?;
        array.fill(with_metrics(|metrics| {
            metrics.devices.get(device)?.choices(programmable.addr(), parameter)
        })?);
        Ok(())
    })
}

/// Makes metrics and lets the driver arrange them into groups, whose names begin with `name`.
/// All functions accept these groups. If `groups` is null or too short none is kept, and the count
/// becomes what is needed.
///
/// # Safety
/// `name` must be null or a C string, `requests` null or `request_count` long with valid pointers
/// in it, and the rest as for `ptiMetricsGetDevices`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptixMetricsCreateGroups(
    device: pti_device_handle_t,
    name: *const c_char,
    requests: *const ptix_metrics_request,
    request_count: u32,
    groups: *mut pti_metrics_group_properties_t,
    group_count: *mut u32,
) -> pti_result {
    guard(|| {
        // SAFETY: the caller's duty.
        let text = |text: *const c_char| (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) });
        // SAFETY: the caller's duty.
        let (requests, array) = unsafe {
            (arrays::input(requests, request_count as usize)?, Array::new(groups, group_count)?)
        };
        let (device, name) =
            (arrays::device(device)?, text(name).ok_or(BadArgument("the name is null"))?);
        with_metrics(|metrics| {
            let device = metrics.devices.get(device)?;
            let convert = |request: &ptix_metrics_request| {
                let programmable = request._programmable.addr();
                let count = device.parameters(programmable)?.len();
                // SAFETY: the caller's duty.
                let values = unsafe { arrays::input(request._values, count) }.ok();
                Ok(MetricRequest { programmable, name: text(request._name), values })
            };
            let made = device
                .create_groups(name, &requests.iter().map(convert).collect::<Result<Vec<_>>>()?)?;
            match array.room() {
                Some(room) if room >= made.len() => {
                    array.fill(made.iter().map(|group| group.properties()));
                    device.keep_groups(made)
                }
                room => {
                    array.set_count(made.len());
                    room.map_or(Ok(()), |_| Err(BadArgument("the array of groups is too short")))
                }
            }
        })
    })
}

/// Destroys a group from `ptixMetricsCreateGroups` that is not being collected.
#[unsafe(no_mangle)]
pub extern "C" fn ptixMetricsDestroyGroup(group: pti_metrics_group_handle_t) -> pti_result {
    guard(|| {
        let group = arrays::group(group)?;
        with_metrics(|metrics| {
            let (device, group) = metrics.devices.find_group(group)?;
            device.destroy_group(&group)
        })
    })
}
