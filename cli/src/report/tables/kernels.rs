//! The tables of kernels and transfers.

use super::source::{Definition, Rows, Source, by_time, row};
use crate::report::analysis::sum;
use crate::report::table::{Cell, Column, Unit::*};
use crate::report::trace::NameId;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;

pub const KERNELS: Definition = (
    &[
        Column::new("name", "Kernel", Name),
        Column::new("calls", "Calls", Count).summed(),
        Column::new("total_ns", "Total", Nanoseconds).summed(),
        Column::new("mean_ns", "", Nanoseconds),
        Column::new("min_ns", "", Nanoseconds),
        Column::new("median_ns", "Median", Nanoseconds).spare(3),
        Column::new("p95_ns", "95%", Nanoseconds).spare(2),
        Column::new("max_ns", "Max", Nanoseconds).spare(1),
        Column::new("share", "Share", Fraction).summed(),
    ],
    kernels,
);

fn kernels(Source { trace, analysis, .. }: &Source) -> Rows {
    let kernels = analysis.work.kernels();
    let whole = sum(kernels.values().map(|times| times.total));
    let named = kernels.into_iter().map(|(name, times)| (trace.names[name].as_str(), times));
    let rows = by_time(named).map(|(name, times)| {
        row![
            name,
            times.count,
            times.total,
            times.total / times.count,
            times.min,
            times.percentile(50),
            times.percentile(95),
            times.max,
            Cell::ratio(times.total, whole),
        ]
    });
    rows.collect()
}

pub const SHAPES: Definition = (
    &[
        Column::new("name", "Kernel", Name),
        Column::new("groups", "Groups", Text),
        Column::new("group_size", "Size", Text),
        Column::new("calls", "Calls", Count).summed(),
        Column::new("total_ns", "Total", Nanoseconds).summed(),
        Column::new("median_ns", "Median", Nanoseconds),
        Column::new("p95_ns", "95%", Nanoseconds).spare(6),
        Column::new("simd_width", "SIMD", Count).spare(4),
        Column::new("registers", "Regs", Count).spare(3),
        Column::new("spill_bytes", "Spill", Bytes).spare(5),
        Column::new("private_bytes", "Private", Bytes).spare(1),
        Column::new("local_memory_bytes", "Local", Bytes).spare(2),
    ],
    shapes,
);

fn shapes(Source { trace, analysis, .. }: &Source) -> Rows {
    let shapes = analysis.work.shapes.iter().map(|(shape, times)| (*shape, times.clone()));
    let rows = by_time(shapes).map(|(shape, times)| {
        let sizes = |sizes: [u32; 3]| (sizes != [0; 3]).then(|| sizes.iter().join("x"));
        let properties = shape.properties;
        let is_known = properties.is_some() || shape.group_size != [0; 3];
        row![
            trace.names[shape.name].as_str(),
            sizes(shape.groups),
            sizes(shape.group_size),
            times.count,
            times.total,
            times.percentile(50),
            times.percentile(95),
            properties.map(|it| it.simd_width).filter(|&width| width > 0),
            properties.map(|it| it.registers).filter(|&registers| registers > 0),
            properties.map(|it| it.spill_bytes),
            properties.map(|it| it.private_bytes),
            is_known.then_some(shape.local_bytes),
        ]
    });
    rows.collect()
}

/// A key that puts the kernels with the most time first.
fn kernel_order(source: &Source) -> impl Fn(NameId) -> (Reverse<u64>, NameId) + use<> {
    let kernels = source.analysis.work.kernels();
    move |name| (Reverse(kernels.get(&name).map_or(0, |times| times.total)), name)
}

pub const COUNTERS: Definition = (
    &[
        Column::new("name", "Kernel", Name),
        Column::new("counter", "Counter", Name),
        Column::new("unit", "Unit", Text).spare(4),
        Column::new("runs", "Runs", Count).spare(3),
        Column::new("mean", "Mean", Number),
        Column::new("min", "Min", Number).spare(1),
        Column::new("max", "Max", Number).spare(2),
    ],
    counters,
);

fn counters(source: &Source) -> Rows {
    let (counters, order) = (&source.analysis.counters, kernel_order(source));
    let values = counters.values.iter().sorted_by_key(|((name, place), _)| (order(*name), *place));
    let rows = values.map(|(&(name, place), values)| {
        let (counter, unit) = &counters.names[place];
        row![
            source.trace.names[name].as_str(),
            counter.as_str(),
            unit.as_str(),
            values.count,
            values.total / values.count as f64,
            values.min,
            values.max,
        ]
    });
    rows.collect()
}

pub const STALLS: Definition = (
    &[
        Column::new("name", "Kernel", Name),
        Column::new("state", "State", Name),
        Column::new("top_instruction", "Most at", Text).spare(1),
        Column::new("samples", "Samples", Count).summed(),
        Column::new("share", "Share", Fraction),
    ],
    stalls,
);

fn stalls(source: &Source) -> Rows {
    let (names, order) = (&source.trace.names, kernel_order(source));
    let mut kernels = FxHashMap::<NameId, u64>::default();
    let states = source.analysis.counters.stalls.iter().map(|(&(name, state), offsets)| {
        let (samples, whole) = (sum(offsets.values().copied()), kernels.entry(name).or_default());
        *whole = whole.saturating_add(samples);
        let top = offsets.iter().max_by_key(|(offset, count)| (**count, Reverse(**offset)));
        (name, state, samples, top.map(|(offset, _)| format!("{offset:#x}")))
    });
    let states = states.sorted_by_key(|it| (order(it.0), Reverse(it.2), it.1));
    let rows = states.map(|(name, state, samples, top)| {
        let share = Cell::ratio(samples, kernels[&name]);
        row![names[name].as_str(), names[state].as_str(), top, samples, share]
    });
    rows.collect()
}

pub const TRANSFERS: Definition = (
    &[
        Column::new("name", "Transfer", Text),
        Column::new("calls", "Calls", Count).summed(),
        Column::new("total_ns", "Total", Nanoseconds).summed(),
        Column::new("median_ns", "", Nanoseconds),
        Column::new("p95_ns", "", Nanoseconds),
        Column::new("bytes", "Size", Bytes).summed().spare(1),
        Column::new("bytes_per_s", "Bandwidth", BytesPerSecond).spare(2),
    ],
    transfers,
);

fn transfers(Source { trace, analysis, .. }: &Source) -> Rows {
    let transfers = analysis.work.transfers.iter();
    let transfers = transfers.sorted_by_key(|(work, it)| (Reverse(it.times.total), **work));
    let rows = transfers.map(|(work, traffic)| {
        let (times, bytes) = (&traffic.times, traffic.bytes);
        row![
            work.label(trace),
            times.count,
            times.total,
            times.percentile(50),
            times.percentile(95),
            bytes,
            (bytes > 0).then(|| bytes as f64 * 1e9 / times.total as f64),
        ]
    });
    rows.collect()
}
