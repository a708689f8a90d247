//! The simulated counters, against the ground truth and the rules of Intel's driver.

mod extensions;
mod sampling;

use crate::*;
use std::collections::BTreeMap;
use std::ffi::{CStr, c_char};
use std::ptr::null_mut;

const TIME: u32 = ZET_METRIC_GROUP_SAMPLING_TYPE_FLAG_TIME_BASED;
const EVENT: u32 = ZET_METRIC_GROUP_SAMPLING_TYPE_FLAG_EVENT_BASED;
const VALUES: u32 = ZET_METRIC_GROUP_CALCULATION_TYPE_METRIC_VALUES;
const ON: (&str, &str) = ("ZET_ENABLE_METRICS", "1");
const TILES: (&str, &str) = (settings::PROFILE, "pvc");
const MILLISECOND: u32 = 1_000_000;

type Group = zet_metric_group_handle_t;
type Row = BTreeMap<String, f64>;

/// Runs a two-step query whose last parameters are the count and the array.
macro_rules! listed {
    ($function:ident($($argument:expr),*)) => {{
        let mut count = 0;
        ze_ok!($function($($argument,)* &mut count, null_mut()));
        let mut items = vec![Default::default(); count as usize];
        ze_ok!($function($($argument,)* &mut count, items.as_mut_ptr()));
        items
    }};
}
use listed;

fn text(characters: &[c_char]) -> String {
    // SAFETY: the driver ends its names with a NUL.
    unsafe { CStr::from_ptr(characters.as_ptr()) }.to_string_lossy().into_owned()
}

fn group(gpu: Gpu, name: &str, sampling: u32) -> Group {
    let fits = |group: &Group| {
        let properties: zet_metric_group_properties_t =
            ze_get!(zetMetricGroupGetProperties(*group));
        assert!(text(&properties.description).starts_with("Simulated"));
        text(&properties.name) == name && properties.samplingType & sampling != 0
    };
    listed!(zetMetricGroupGet(gpu.device.raw())).into_iter().find(fits).expect(name)
}

fn activate(gpu: Gpu, groups: &[Group]) -> ze_result_t {
    let (count, groups) = (groups.len() as u32, groups.as_ptr().cast_mut());
    ze!(zetContextActivateMetricGroups(gpu.context.raw(), gpu.device.raw(), count, groups))
}

fn active(gpu: Gpu, name: &str, sampling: u32) -> Group {
    let group = group(gpu, name, sampling);
    assert_eq!(activate(gpu, &[group]), ZE_RESULT_SUCCESS);
    group
}

/// Gives the streamer and its real period.
fn stream(
    gpu: Gpu,
    group: Group,
    notify: u32,
    event: Option<Event>,
) -> Result<(zet_metric_streamer_handle_t, u32), ze_result_t> {
    let mut desc = zet_metric_streamer_desc_t {
        notifyEveryNReports: notify,
        samplingPeriod: MILLISECOND,
        ..Default::default()
    };
    let (mut streamer, event) = (null_mut(), event.map_or(null_mut(), Event::raw));
    match ze!(zetMetricStreamerOpen(
        gpu.context.raw(),
        gpu.device.raw(),
        group,
        &mut desc,
        event,
        &mut streamer
    )) {
        ZE_RESULT_SUCCESS => Ok((streamer, desc.samplingPeriod)),
        error => Err(error),
    }
}

/// Gives the result of the read too.
fn read(streamer: zet_metric_streamer_handle_t) -> (Vec<u8>, ze_result_t) {
    let mut size = 0;
    ze_ok!(zetMetricStreamerReadData(streamer, u32::MAX, &mut size, null_mut()));
    let mut raw = vec![0; size];
    let result = ze!(zetMetricStreamerReadData(streamer, u32::MAX, &mut size, raw.as_mut_ptr()));
    raw.truncate(size);
    (raw, result)
}

fn query_pool(gpu: Gpu, group: Group) -> Result<zet_metric_query_pool_handle_t, ze_result_t> {
    let (desc, mut pool) =
        (zet_metric_query_pool_desc_t { count: 1, ..Default::default() }, null_mut());
    match ze!(zetMetricQueryPoolCreate(
        gpu.context.raw(),
        gpu.device.raw(),
        group,
        &desc,
        &mut pool
    )) {
        ZE_RESULT_SUCCESS => Ok(pool),
        error => Err(error),
    }
}

/// The raw data of a query around `run_work`.
fn measure(gpu: Gpu, group: Group) -> Vec<u8> {
    let (list, query) =
        (gpu.immediate_list(), ze_get!(zetMetricQueryCreate(query_pool(gpu, group).unwrap(), 0)));
    let done = gpu.in_new_context().gate();
    ze_ok!(zetCommandListAppendMetricQueryBegin(list.raw(), query));
    run_work(gpu, list);
    ze_ok!(zetCommandListAppendMetricQueryEnd(list.raw(), query, done.raw(), 0, null_mut()));
    done.wait();
    listed!(zetMetricQueryGetData(query))
}

/// The rows of each tile, from a function with the last parameters of the multiple calculation.
fn rows_by(
    group: Group,
    calculate: impl Fn(*mut u32, *mut u32, *mut u32, *mut zet_typed_value_t),
) -> Vec<Vec<Row>> {
    let name = |metric| {
        let properties: zet_metric_properties_t = ze_get!(zetMetricGetProperties(metric));
        text(&properties.name)
    };
    let names: Vec<_> = listed!(zetMetricGet(group)).into_iter().map(name).collect();
    let (mut sets, mut total) = (0, 0);
    calculate(&mut sets, &mut total, null_mut(), null_mut());
    let (mut counts, mut values) =
        (vec![0; sets as usize], vec![Default::default(); total as usize]);
    calculate(&mut sets, &mut total, counts.as_mut_ptr(), values.as_mut_ptr());
    assert_eq!(counts.iter().sum::<u32>(), total);
    let row = |values: &[_]| names.iter().cloned().zip(values.iter().map(number)).collect();
    let mut rows = values.chunks(names.len()).map(row);
    counts.iter().map(|count| rows.by_ref().take(*count as usize / names.len()).collect()).collect()
}

fn rows(group: Group, raw: &[u8]) -> Vec<Vec<Row>> {
    rows_by(group, |sets, total, counts, values| {
        let result = ze!(zetMetricGroupCalculateMultipleMetricValuesExp(
            group,
            VALUES,
            raw.len(),
            raw.as_ptr(),
            sets,
            total,
            counts,
            values
        ));
        assert!([ZE_RESULT_SUCCESS, ZE_RESULT_WARNING_DROPPED_DATA].contains(&result));
    })
}

fn number(typed: &zet_typed_value_t) -> f64 {
    // SAFETY: the type names the member.
    unsafe {
        match typed.type_ {
            ZET_VALUE_TYPE_UINT32 => typed.value.ui32.into(),
            ZET_VALUE_TYPE_FLOAT32 => typed.value.fp32.into(),
            ZET_VALUE_TYPE_FLOAT64 => typed.value.fp64,
            ZET_VALUE_TYPE_BOOL8 => typed.value.b8.into(),
            _ => typed.value.ui64 as f64,
        }
    }
}

fn total(rows: &[Row], name: &str) -> f64 {
    rows.iter().map(|row| row[name]).sum()
}

/// A kernel of 105 work-groups, a copy of 1,001 bytes and a fill of as many.
fn run_work(gpu: Gpu, list: List) {
    let (to, from) = (gpu.device_memory(1001), gpu.host_memory(1001));
    list.launch_by(Launch::Plain, gpu.kernel("Square"), [3, 5, 7]);
    list.copy(to, from);
    list.fill(to, &[1]);
    list.wait();
}

fn assert_counts_the_work(tiles: &[Vec<Row>], device: Control) {
    let names = [
        "KERNEL_COUNT",
        "GPGPU_THREADGROUP_COUNT",
        "GPU_MEMORY_BYTE_READ",
        "GPU_MEMORY_BYTE_WRITE",
    ];
    assert_eq!(names.map(|name| total(&tiles.concat(), name)), [1.0, 105.0, 1001.0, 2002.0]);
    let busy: u64 = device.take_ground_truth().iter().map(|ran| ran.end_ns - ran.start_ns).sum();
    for rows in tiles {
        assert_eq!(total(rows, "GpuBusyTime"), busy as f64);
        assert!(rows.iter().all(|row| (0.0..=100.0).contains(&row["GPU_BUSY"])));
    }
}
