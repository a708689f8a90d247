//! The tables of what the host's threads did in the runtime and the driver.

use super::source::{Definition, Rows, Source, by_time, row};
use crate::report::analysis::calls::Thread;
use crate::report::analysis::distribution::merged;
use crate::report::analysis::sum;
use crate::report::table::{Cell, Column, Unit::*};
use itertools::Itertools;
use pti_capture::CallKind;
use std::cmp::Reverse;

pub const CALLS: Definition = (
    &[
        Column::new("name", "Call", Name),
        Column::new("layer", "", Text),
        Column::new("calls", "Calls", Count).summed(),
        Column::new("own_ns", "Own", Nanoseconds).summed(),
        Column::new("median_ns", "Median", Nanoseconds).spare(2),
        Column::new("max_ns", "Max", Nanoseconds).spare(1),
        Column::new("share", "Share", Fraction).summed(),
    ],
    calls,
);

fn calls(Source { trace, analysis, .. }: &Source) -> Rows {
    let functions = &analysis.calls.functions;
    let whole = sum(functions.values().map(|times| times.total));
    let named =
        functions.iter().map(|(key, it)| ((trace.names[key.1].as_str(), key.0), it.clone()));
    let rows = by_time(named).map(|((name, kind), times)| {
        let layer = match kind {
            CallKind::Runtime => Some("runtime"),
            CallKind::Driver => Some("driver"),
            _ => None,
        };
        let share = Cell::ratio(times.total, whole);
        row![name, layer, times.count, times.total, times.percentile(50), times.max, share]
    });
    rows.collect()
}

pub const WAITS: Definition = (
    &[
        Column::new("thread", "Thread", Name),
        Column::new("role", "Role", Text).spare(3),
        Column::new("pid", "", Count),
        Column::new("thread_id", "", Count),
        Column::new("name", "Wait", Name),
        Column::new("calls", "Calls", Count).summed(),
        Column::new("total_ns", "Total", Nanoseconds).summed(),
        Column::new("median_ns", "Median", Nanoseconds).spare(2),
        Column::new("max_ns", "Max", Nanoseconds).spare(1),
    ],
    waits,
);

/// The waits of helper threads come last, since they hold up nothing.
fn waits(source: &Source) -> Rows {
    let Source { trace, analysis, .. } = source;
    let role = |thread: Thread| match thread.1 == trace.processes[thread.0].input.writer.pid {
        true => "main",
        false if analysis.calls.is_launcher(thread) => "launching",
        false => "helper",
    };
    let waits = analysis.calls.waits.iter();
    let waits =
        waits.sorted_by_key(|(key, it)| (role(key.0) == "helper", Reverse(it.total), **key));
    let rows = waits.map(|(&(thread, name), times)| {
        let (process, id) = (&trace.processes[thread.0], thread.1);
        let label = process.threads.get(&id).map_or(id.to_string(), |name| format!("{name} {id}"));
        row![
            source.on_host(&process.host, &label),
            role(thread),
            process.input.writer.pid,
            id,
            trace.names[name].as_str(),
            times.count,
            times.total,
            times.percentile(50),
            times.max,
        ]
    });
    rows.collect()
}

pub const COLLECTIVES: Definition = (
    &[
        Column::new("name", "Collective", Name),
        Column::new("calls", "Calls", Count).summed(),
        Column::new("total_ns", "Total", Nanoseconds).summed(),
        Column::new("median_ns", "Median", Nanoseconds).spare(2),
        Column::new("max_ns", "Max", Nanoseconds).spare(1),
        Column::new("sent_bytes", "Sent", Bytes).summed(),
    ],
    collectives,
);

fn collectives(Source { trace, analysis, .. }: &Source) -> Rows {
    let all = &analysis.calls.collectives;
    let rows =
        by_time(merged(all.iter().map(|(key, it)| (key.1, &it.times)))).map(|(name, times)| {
            let sent = sum(all.iter().filter(|(key, _)| key.1 == name).map(|(_, it)| it.bytes));
            let name = trace.names[name].as_str();
            row![name, times.count, times.total, times.percentile(50), times.max, sent]
        });
    rows.collect()
}
