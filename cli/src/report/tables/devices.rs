//! The tables of where each device's time went.

use super::source::{Definition, Rows, Source, by_time, row};
use crate::report::analysis::distribution::merged;
use crate::report::table::{Cell, Column, Unit::*};
use itertools::Itertools;

pub const DEVICES: Definition = (
    &[
        Column::new("device", "Device", Text),
        Column::new("name", "Name", Name).spare(3),
        Column::new("host", "", Text),
        Column::new("address", "Address", Text).spare(1),
        Column::new("operations", "Operations", Count).summed().spare(2),
        Column::new("busy_ns", "Busy", Nanoseconds).summed(),
        Column::new("idle_ns", "Idle", Nanoseconds).summed().spare(4),
        Column::new("span_ns", "Span", Nanoseconds).summed(),
        Column::new("busy_share", "Share", Fraction),
    ],
    devices,
);

fn devices(source: &Source) -> Rows {
    let known = |id| source.trace.devices.get_index(id).expect("ids are places");
    let devices = source.analysis.idle.devices.iter().sorted_by_key(|(id, _)| known(**id).0);
    let rows = devices.map(|(&id, time)| {
        let (key, device) = known(id);
        row![
            source.device(id),
            Some(device.name.as_str()).filter(|name| !name.is_empty()),
            key.host.as_str(),
            Some(key.pci_address.as_str()).filter(|address| !address.is_empty()),
            time.operations,
            time.busy,
            time.span - time.busy,
            time.span,
            Cell::ratio(time.busy, time.span),
        ]
    });
    rows.collect()
}

pub const IDLE: Definition = (
    &[
        Column::new("device", "Idle", Text),
        Column::new("cause", "", Text),
        Column::new("description", "Cause", Text),
        Column::new("gaps", "Gaps", Count).spare(3),
        Column::new("total_ns", "Total", Nanoseconds).summed(),
        Column::new("median_ns", "Median", Nanoseconds).spare(1),
        Column::new("max_ns", "Max", Nanoseconds).spare(2),
        Column::new("share", "Share", Fraction),
    ],
    idle,
);

fn idle(source: &Source) -> Rows {
    let idle = &source.analysis.idle;
    let causes = merged(idle.groups.iter().map(|(it, times)| ((it.device, it.cause), times)));
    let rows = by_time(causes).map(|((device, cause), times)| {
        row![
            source.device(device),
            cause.key(),
            cause.label(),
            times.count,
            times.total,
            times.percentile(50),
            times.max,
            Cell::ratio(times.total, idle.devices[&device].span),
        ]
    });
    rows.collect()
}

pub const GAPS: Definition = (
    &[
        Column::new("after", "Gaps after", Name),
        Column::new("device", "Device", Text).spare(3),
        Column::new("cause", "", Text),
        Column::new("description", "Cause", Text),
        Column::new("range", "Range", Name),
        Column::new("line", "Line", Name),
        Column::new("gaps", "Gaps", Count),
        Column::new("total_ns", "Total", Nanoseconds).summed(),
        Column::new("median_ns", "Median", Nanoseconds).spare(1),
        Column::new("max_ns", "Max", Nanoseconds).spare(2),
    ],
    gaps,
);

fn gaps(source: &Source) -> Rows {
    let groups = source.analysis.idle.groups.iter();
    let groups =
        merged(groups.map(|(it, times)| ((it.device, it.cause, it.after, it.site), times)));
    let rows = by_time(groups).map(|((device, cause, after, site), times)| {
        row![
            after.map_or("(time left out)".into(), |work| work.label(source.trace)),
            source.device(device),
            cause.key(),
            cause.label(),
            source.range(site),
            source.line(site),
            times.count,
            times.total,
            times.percentile(50),
            times.max,
        ]
    });
    rows.collect()
}
