//! The groups that every device offers. Where a metric has a namesake on Intel's GPUs, it has that
//! one's type and units.

use super::calculate::ADDRESS_FIELD;
use super::code::Stall;
use super::formula::Formula;
use super::raw::counter;
use super::totals::Quantity::{self, *};
use crate::config::{CONFIG, Metrics};
use crate::system::DmaBuffer;
use level_zero_sys::*;
use std::borrow::Cow;

pub const TIME_BASED: u32 = ZET_METRIC_GROUP_SAMPLING_TYPE_FLAG_TIME_BASED;
pub const EVENT_BASED: u32 = ZET_METRIC_GROUP_SAMPLING_TYPE_FLAG_EVENT_BASED;
const TRACER_BASED: u32 = ZET_METRIC_GROUP_SAMPLING_TYPE_FLAG_EXP_TRACER_BASED;
const CLOCKS_PER_NS: f64 = 1.6;

/// The unit of hardware behind a group. Groups of one unit exclude each other.
#[derive(Clone, Copy, PartialEq)]
pub enum Unit {
    Counters,
    Stalls,
    KernelTrace,
    CopyTrace,
    ExportedMemory,
}

impl Unit {
    pub fn domain(self) -> u32 {
        [1, 100, 200, 201, 300][self as usize]
    }

    pub fn source(self) -> u32 {
        [1, 2, 3, 3, 4][self as usize]
    }
}

/// The events of a trace. A traced metric's formula has one of these for its field.
#[derive(Clone, Copy)]
pub enum Traced {
    KernelStart,
    KernelEnd,
    CopyStart,
    CopyEnd,
}

#[derive(Clone)]
pub struct Definition {
    pub name: Cow<'static, str>,
    pub description: Cow<'static, str>,
    pub kind: zet_metric_type_t,
    pub units: &'static str,
    pub formula: Formula,
}

pub struct GroupDefinition {
    pub name: &'static str,
    pub description: &'static str,
    pub sampling: u32,
    pub unit: Unit,
    pub metrics: Vec<Definition>,
}

macro_rules! metrics {
    ($($constant:ident = $name:literal, $kind:ident, $units:literal, $formula:expr, $about:literal;)*) => {$(
        const $constant: Definition = Definition {
            name: Cow::Borrowed($name),
            description: Cow::Borrowed(concat!("Simulated: ", $about)),
            kind: $kind,
            units: $units,
            formula: $formula,
        };
    )*};
}

const DURATION: u32 = ZET_METRIC_TYPE_DURATION;
const EVENT: u32 = ZET_METRIC_TYPE_EVENT;
const FLAG: u32 = ZET_METRIC_TYPE_FLAG;
const NONE: Formula = Formula::of(Elapsed);

const fn percent(quantity: Quantity) -> Formula {
    Formula::of(quantity).rate().times(100.0)
}

const fn flag(field: usize) -> Formula {
    Formula::count(field).as_type(ZET_VALUE_TYPE_BOOL8)
}

metrics! {
    GPU_TIME = "GpuTime", EVENT, "ns", NONE, "the time that the row covers";
    CLOCKS = "GpuCoreClocks", EVENT, "cycles", NONE.times(CLOCKS_PER_NS), "1.6 in each nanosecond";
    FREQUENCY = "AvgGpuCoreFrequencyMHz", EVENT, "MHz",
        NONE.rate().times(1000.0 * CLOCKS_PER_NS).as_type(ZET_VALUE_TYPE_UINT64), "a constant";
    GPU_BUSY = "GPU_BUSY", DURATION, "percent", percent(Busy), "a kernel, copy or fill ran";
    ACTIVE = "XVE_ACTIVE", DURATION, "percent", percent(ComputeBusy).times(0.75), "three quarters of the kernels' time";
    STALLED = "XVE_STALL", DURATION, "percent", percent(ComputeBusy).times(0.25), "a quarter of the kernels' time";
    COPYING = "COPY_ENGINE_BUSY", DURATION, "percent",
        percent(CopyBusy).as_type(ZET_VALUE_TYPE_FLOAT64), "a copy or fill ran";
    BUSY_TIME = "GpuBusyTime", EVENT, "ns", Formula::of(Busy), "a kernel, copy or fill ran";
    KERNELS = "KERNEL_COUNT", EVENT, "events", Formula::of(Kernels).as_type(ZET_VALUE_TYPE_UINT32), "kernels that ended";
    GROUPS = "GPGPU_THREADGROUP_COUNT", EVENT, "events", Formula::of(WorkGroups), "work-groups of the kernels that ended";
    READ = "GPU_MEMORY_BYTE_READ", EVENT, "bytes", Formula::of(BytesRead), "bytes copied";
    WRITTEN = "GPU_MEMORY_BYTE_WRITE", EVENT, "bytes", Formula::of(BytesWritten), "bytes copied or filled";
    READ_RATE = "GPU_MEMORY_BYTE_READ_RATE", ZET_METRIC_TYPE_THROUGHPUT, "GBpS", Formula::of(BytesRead).rate(), "bytes copied";
    BEGIN = "QueryBeginTime", ZET_METRIC_TYPE_TIMESTAMP, "ns", Formula::count(counter::BEGIN_NS), "the row's start on the metric clock";
    REASON = "ReportReason", EVENT, "(null)", Formula::count(counter::REASON), "1 if the timer ended the row";
    MARKER = "StreamMarker", ZET_METRIC_TYPE_RAW, "(null)", Formula::count(counter::MARKER), "the marker that ended the row";
    LOST = "ReportLost", FLAG, "(null)", flag(counter::LOST), "the group was not active for this query";
    OVERRUN = "OverrunOccured", FLAG, "(null)", flag(counter::OVERRUN), "rows before this one were lost";
    IP = "IP", ZET_METRIC_TYPE_IP, "Address", Formula::count(ADDRESS_FIELD), "an address in units of 8 bytes";
    KERNEL_START = "KernelStart", ZET_METRIC_TYPE_EVENT_EXP_START, "events", Formula::count(Traced::KernelStart as usize), "a kernel's work-groups";
    KERNEL_END = "KernelEnd", ZET_METRIC_TYPE_EVENT_EXP_END, "events", Formula::count(Traced::KernelEnd as usize), "a kernel's work-groups";
    COPY_START = "CopyStart", ZET_METRIC_TYPE_EVENT_EXP_START, "bytes", Formula::count(Traced::CopyStart as usize), "the bytes of a copy or fill";
    COPY_END = "CopyEnd", ZET_METRIC_TYPE_EVENT_EXP_END, "bytes", Formula::count(Traced::CopyEnd as usize), "the bytes of a copy or fill";
}

/// What follows the counters of a row.
const DETAILS: [Definition; 5] = [BEGIN, REASON, MARKER, LOST, OVERRUN];
/// Exported memory holds the running total of each, as a 64-bit word.
pub const EXPORTED: [Definition; 5] = [BUSY_TIME, KERNELS, GROUPS, READ, WRITTEN];

/// What the driver adds to a group of programmed metrics.
pub fn additions() -> impl Iterator<Item = Definition> {
    [GPU_TIME].into_iter().chain(DETAILS)
}

fn stall_metrics() -> Vec<Definition> {
    let reasons = [
        ("Active", Stall::Active),
        ("PSDepStall", Stall::PsDep),
        ("ControlStall", Stall::Control),
        ("PipeStall", Stall::Pipe),
        ("SendStall", Stall::Send),
        ("DistStall", Stall::Dist),
        ("SbidStall", Stall::Sbid),
        ("SyncStall", Stall::Sync),
        ("InstrFetchStall", Stall::InstrFetch),
        ("OtherStall", Stall::Other),
    ];
    let exists =
        |(_, reason): &(_, Stall)| CONFIG.profile.is_xe2() || !matches!(reason, Stall::PsDep);
    let define = |(name, reason): (&'static str, Stall)| Definition {
        name: name.into(),
        description: "Simulated: a fixed share of a kernel's samples".into(),
        kind: EVENT,
        units: "Events",
        formula: Formula::count(reason as usize),
    };
    [IP].into_iter().chain(reasons.into_iter().filter(exists).map(define)).collect()
}

pub fn groups() -> Vec<GroupDefinition> {
    let group = |name, description, sampling, unit, metrics| GroupDefinition {
        name,
        description,
        sampling,
        unit,
        metrics,
    };
    let compute = [GPU_BUSY, ACTIVE, STALLED, BUSY_TIME, KERNELS, GROUPS, READ, WRITTEN];
    let sets: [(_, _, &[_]); 2] = [
        ("ComputeBasic", "Simulated counters of all work", &compute),
        (
            "MemoryProfile",
            "Simulated counters of copies and fills",
            &[READ, WRITTEN, READ_RATE, COPYING],
        ),
    ];
    let mut all = Vec::new();
    for (name, about, own) in sets {
        let metrics = [&[GPU_TIME, CLOCKS, FREQUENCY], own, &DETAILS].concat();
        all.extend(
            [TIME_BASED, EVENT_BASED]
                .map(|sampling| group(name, about, sampling, Unit::Counters, metrics.clone())),
        );
    }
    if CONFIG.profile.samples_stalls() {
        all.push(group(
            "EuStallSampling",
            "Simulated stall samples",
            TIME_BASED,
            Unit::Stalls,
            stall_metrics(),
        ));
    }
    if CONFIG.metrics == Metrics::Full {
        all.extend([
            group(
                "KernelTrace",
                "Simulated events of kernels",
                TRACER_BASED,
                Unit::KernelTrace,
                vec![KERNEL_START, KERNEL_END],
            ),
            group(
                "CopyTrace",
                "Simulated events of copies and fills",
                TRACER_BASED,
                Unit::CopyTrace,
                vec![COPY_START, COPY_END],
            ),
        ]);
    }
    if CONFIG.metrics == Metrics::Full && DmaBuffer::IS_SUPPORTED {
        let exported = EXPORTED.map(|metric| Definition {
            kind: ZET_METRIC_TYPE_EXP_EXPORT_DMA_BUF,
            formula: metric.formula.as_type(ZET_VALUE_TYPE_UINT64),
            ..metric
        });
        all.push(group(
            "ExportedCounters",
            "Simulated running totals",
            TIME_BASED | EVENT_BASED,
            Unit::ExportedMemory,
            exported.into(),
        ));
    }
    all
}
