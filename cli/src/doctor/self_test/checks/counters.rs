//! Hardware counters: over time, for each kernel, and for each instruction.

use super::super::features::{self, Lacks, require};
use super::super::{fixture::Fixture, work::Work};
use super::clocks::long_kernel;
use crate::child_check::doing;
use crate::counters::engines;
use crate::counters::groups::{self, Offer};
use crate::doctor::Machine;
use anyhow::{Result, ensure};
use pti_abi::pti_metrics_scope_mode_t::PTI_METRICS_SCOPE_AUTO_KERNEL;
use pti_abi::{pti_metrics_group_type::*, *};
use std::time::{Duration, Instant};
use std::{ffi::CString, mem, ptr::null_mut};

const SAMPLING_TIME: Duration = Duration::from_millis(100);

/// Turns a failure into a skip if this user may not read counters. A driver may list counters that
/// Linux will not let it open, and then refuses at any later step.
pub fn if_permitted(outcome: Result<String>) -> Result<String> {
    outcome.map_err(|error| match Machine::this().counter_lock() {
        Some(lock) if !error.is::<Lacks>() && error.is::<Failure>() => {
            Lacks(format!("{lock} keeps you from the counters: {error:#}")).into()
        }
        _ => error,
    })
}

/// Switches the counters on, and lists the groups of that type.
fn groups_of(fixture: &Fixture, kind: pti_metrics_group_type) -> Result<Vec<Offer>> {
    let pti = fixture.client()?.0;
    groups::enable(pti).map_err(|failure| Lacks(failure.to_string()))?;
    let mut all = groups::list(pti, fixture.gpu.device.raw().cast())?;
    all.retain(|group| group.has_type(kind));
    Ok(all)
}

fn usual_group(fixture: &Fixture, kind: pti_metrics_group_type) -> Result<Offer> {
    let all = groups_of(fixture, kind)?;
    // The basic group, or else the first.
    let usual = all.into_iter().min_by_key(|group| group.name != "ComputeBasic");
    Ok(usual.ok_or(Lacks("the device has no such group of counters".into()))?)
}

fn keep_busy(work: &mut Work) -> Result<()> {
    let began = Instant::now();
    while began.elapsed() < SAMPLING_TIME {
        work.launches(4);
        work.finish()?;
    }
    doing("stopping the counters");
    Ok(())
}

pub fn over_time(fixture: &Fixture) -> Result<String> {
    let (pti, device) = (fixture.client()?.0, fixture.gpu.device.raw().cast());
    let group = usual_group(fixture, PTI_METRIC_GROUP_TYPE_TIME_BASED)?;
    let mut wanted = pti_metrics_group_collection_params_t {
        _struct_size: size_of::<pti_metrics_group_collection_params_t>(),
        _group_handle: group.handle(),
        _sampling_interval: 1_000_000,
        _time_aggr_window: 0,
    };
    fixture.start()?;
    let (mut work, mut rows) = (Work::in_order(fixture), 0);
    doing("starting the counters");
    // SAFETY: the handles are the library's, the array has the one entry that is stated, and
    // without arrays the read writes only the count.
    unsafe {
        pti.check(pti.ptiMetricsConfigureCollection(device, &mut wanted, 1))?;
        pti.check(pti.ptiMetricsStartCollection(device))?;
        keep_busy(&mut work)?;
        pti.check(pti.ptiMetricsStopCollection(device))?;
        pti.check(pti.ptixMetricsRead(device, group.handle(), null_mut(), null_mut(), &mut rows))?;
    }
    let name = group.name;
    ensure!(rows > 0, "{SAMPLING_TIME:?} of sampling {name} each millisecond gave no row");
    Ok(format!("{rows} rows of {name}, beside {}", fixture.conclude()?))
}

/// Checks that each kernel has values, under the id of its record.
pub fn per_kernel(fixture: &Fixture) -> Result<String> {
    const LAUNCHES: usize = 8;
    let (pti, mut device) = (fixture.client()?.0, fixture.gpu.device.raw().cast());
    let counters = usual_group(fixture, PTI_METRIC_GROUP_TYPE_EVENT_BASED)?.counters(pti)?;
    let name = &counters.first().ok_or(Lacks("the group has no counters".into()))?.name;
    let c_name = CString::new(name.as_str())?;
    fixture.start()?;
    let mut work = Work::in_order(fixture);
    doing("starting the counters");
    let (mut scope, mode) = (null_mut(), PTI_METRICS_SCOPE_AUTO_KERNEL as u32);
    // SAFETY: the handles are the library's, each array has the size that is stated,
    // and zero is a valid record.
    let measured = unsafe {
        pti.check(pti.ptiMetricsScopeEnable(&mut scope))?;
        pti.check(pti.ptiMetricsScopeConfigure(
            scope,
            mode,
            &mut device,
            1,
            &mut c_name.as_ptr(),
            1,
        ))?;
        let mut size = 0;
        pti.check(pti.ptiMetricsScopeQueryCollectionBufferSize(scope, LAUNCHES, &mut size))?;
        pti.check(pti.ptiMetricsScopeSetCollectionBufferSize(scope, size))?;
        pti.check(pti.ptiMetricsScopeStartCollection(scope))?;
        work.launches(LAUNCHES);
        work.finish()?;
        doing("stopping the counters");
        pti.check(pti.ptiMetricsScopeStopCollection(scope))?;
        // The values go behind the records.
        let (mut room, mut count) =
            ([mem::zeroed::<pti_metrics_scope_record_t>(); 4 * LAUNCHES], 0);
        let size = size_of_val(&room);
        pti.check(pti.ptixMetricsScopeRead(scope, room.as_mut_ptr().cast(), size, &mut count))?;
        room[..count].to_vec()
    };
    let count = measured.len();
    ensure!(count == LAUNCHES, "{LAUNCHES} kernels ran, but {count} were measured");
    for kernel in fixture.records()?.operations {
        let own = measured.iter().find(|record| record._kernel_id == kernel.id);
        let has_value = own.is_some_and(|record| !record._metrics_values.is_null());
        ensure!(has_value, "{} has no value of {name} under its id", kernel.what);
    }
    Ok(format!("{name} of {LAUNCHES} kernels"))
}

/// Checks that samples of the instruction pointer fall into the kernel that was running.
pub fn stalls(fixture: &Fixture) -> Result<String> {
    let (pti, device) = (fixture.client()?.0, fixture.gpu.device.raw().cast());
    let all = groups_of(fixture, PTI_METRIC_GROUP_TYPE_TIME_BASED)?;
    let has_group = all.iter().any(|group| group.name == "EuStallSampling");
    require(has_group, "the device has no PC sampling")?;
    let lack = "this loader or driver cannot tell where a kernel's code lies";
    require(features::locates_code(fixture.gpu), lack)?;
    let (rounds, _) = long_kernel(fixture)?;
    fixture.start()?;
    let mut work = Work::in_order(fixture);
    work.rounds = rounds;
    doing("starting the counters");
    let _struct_size = size_of::<ptix_pc_sampling_status>();
    let (mut session, mut rest) =
        (null_mut(), ptix_pc_sampling_status { _struct_size, ..Default::default() });
    // SAFETY: the handles are the library's, and zero is a valid status, whose size is then set.
    let known = unsafe {
        let mut known: pti_pc_sampling_device_status_t = mem::zeroed();
        known._struct_size = size_of_val(&known);
        pti.check(pti.ptiPcSamplingEnable(&mut session))?;
        pti.check(pti.ptiPcSamplingConfigure(session, &device, 1, 0))?;
        pti.check(pti.ptiPcSamplingStartCollection(session))?;
        keep_busy(&mut work)?;
        pti.check(pti.ptiPcSamplingStopCollection(session))?;
        pti.check(pti.ptiPcSamplingGetDeviceStatus(session, device, &mut known))?;
        pti.check(pti.ptixPcSamplingGetStatus(session, device, &mut rest))?;
        known._total_sample_count
    };
    let seen = format!("{known} samples in the kernels, {} elsewhere", rest._unattributed_samples);
    ensure!(known > 0, "{SAMPLING_TIME:?} of sampling gave {seen}");
    fixture.conclude()?;
    Ok(seen)
}

/// Checks that what `pti-trace metrics` shows of the engines follows the work.
pub fn engines(fixture: &Fixture) -> Result<String> {
    let (pti, device) = (fixture.client()?.0, fixture.gpu.device.raw().cast());
    let mut work = Work::in_order(fixture);
    work.rounds = long_kernel(fixture)?.0;
    let before = engines::reading(pti, device).map_err(|failure| Lacks(failure.to_string()))?;
    keep_busy(&mut work)?;
    let all = engines::compare(before, engines::reading(pti, device)?);
    let shares = all.iter().filter_map(|engine| Some(((*engine.busy.first()?)?, &engine.name)));
    let busiest = shares.max_by(|a, b| a.0.total_cmp(&b.0));
    let (share, name) = busiest.ok_or(Lacks("the driver times no engine".into()))?;
    ensure!(share > 0.0, "no engine was busy during {SAMPLING_TIME:?} of kernels");
    Ok(format!("the busiest engine, \"{name}\", was {:.0}% busy", 100.0 * share))
}
