//! The tables of GPU time by where the program asked for it.

use super::source::{Definition, Rows, Source, row};
use crate::report::analysis::distribution::Distribution;
use crate::report::table::{Cell, Column, Unit::*};
use crate::report::trace::{NameId, PathId, SourceLine};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;

pub const RANGES: Definition = (
    &[
        Column::new("range", "Range", Name),
        Column::new("runs", "Runs", Count),
        Column::new("host_ns", "Host", Nanoseconds).spare(3),
        Column::new("host_median_ns", "", Nanoseconds),
        Column::new("operations", "Operations", Count).spare(2),
        Column::new("gpu_ns", "GPU", Nanoseconds),
        Column::new("own_gpu_ns", "Own", Nanoseconds).summed().spare(1),
        Column::new("idle_ns", "Idle", Nanoseconds).spare(4),
        Column::new("share", "Share", Fraction),
    ],
    ranges,
);

fn ranges(Source { trace, analysis, .. }: &Source) -> Rows {
    let ranges = analysis.work.ranges(trace);
    if ranges.keys().all(|&path| path == 0) {
        return Rows::new();
    }
    let mut idle = FxHashMap::<PathId, u64>::default();
    for (group, times) in &analysis.idle.groups {
        for path in trace.paths.outwards(group.site.path) {
            let total = idle.entry(path).or_default();
            *total = total.saturating_add(times.total);
        }
    }
    let whole = analysis.work.total();
    let ranges = ranges
        .iter()
        .sorted_by_key(|(path, it)| (Reverse(it.operations.total), Reverse(it.runs.total), **path));
    let rows = ranges.map(|(&path, totals)| {
        let runs = Some(&totals.runs).filter(|runs| runs.count > 0);
        row![
            trace.path_label(path).unwrap_or("(no range)".into()),
            runs.map(|runs| runs.count),
            runs.map(|runs| runs.total),
            runs.map(|runs| runs.percentile(50)),
            totals.operations.count,
            totals.operations.total,
            totals.own,
            idle.get(&path).copied().unwrap_or(0),
            Cell::ratio(totals.operations.total, whole),
        ]
    });
    rows.collect()
}

pub const LINES: Definition = (
    &[
        Column::new("line", "Line", Name),
        Column::new("function", "Function", Name).spare(1),
        Column::new("file", "", Name),
        Column::new("operations", "Operations", Count).summed().spare(2),
        Column::new("gpu_ns", "GPU", Nanoseconds).summed(),
        Column::new("idle_ns", "Idle", Nanoseconds).summed(),
        Column::new("share", "Share", Fraction).summed(),
    ],
    lines,
);

fn lines(Source { trace, analysis, .. }: &Source) -> Rows {
    let mut lines = FxHashMap::<Option<SourceLine>, (Distribution, u64)>::default();
    lines.extend(analysis.work.lines.iter().map(|(line, times)| (*line, (times.clone(), 0))));
    for (group, times) in &analysis.idle.groups {
        let (_, idle) = lines.entry(group.site.line).or_default();
        *idle = idle.saturating_add(times.total);
    }
    if lines.keys().all(Option::is_none) {
        return Rows::new();
    }
    let whole = analysis.work.total();
    let known =
        |name: Option<NameId>| name.filter(|&it| it != 0).map(|it| trace.names[it].as_str());
    let lines =
        lines.iter().sorted_by_key(|(line, it)| (Reverse(it.0.total.saturating_add(it.1)), **line));
    let rows = lines.map(|(line, (times, idle))| {
        row![
            line.map_or("(unknown)".into(), |line| trace.line_label(line)),
            known(line.map(|line| line.function)),
            known(line.map(|line| line.file)),
            times.count,
            times.total,
            *idle,
            Cell::ratio(times.total, whole),
        ]
    });
    rows.collect()
}
