//! The summary's text.

use super::busy::Busy;
use super::table::Layout;
use super::totals::{Summary, Tally, Transfer};
use super::units::{bandwidth, bytes, count, counted, share, time};
use crate::report::trace::{DeviceId, Trace, memory_label};
use indexmap::IndexMap;
use itertools::Itertools;
use pti_capture::{CallKind, Ending};
use std::collections::BTreeMap;

const MOST_KERNELS: usize = 15;
const MOST_CALLS: usize = 6;
const MOST_DEVICES: usize = 16;

pub fn render(
    summary: &Summary,
    busy: &BTreeMap<DeviceId, Busy>,
    trace: &Trace,
    layout: Layout,
) -> String {
    let page = Page { summary, trace, layout };
    let kernels = summary.kernels.iter().map(|(&name, &tally)| (trace.names[name].as_str(), tally));
    let sections = [
        page.heading(),
        page.times("Kernel", kernels, MOST_KERNELS, false),
        page.transfers(),
        page.calls("Runtime call", CallKind::Runtime),
        page.calls("Driver call", CallKind::Driver),
        page.calls("Communication", CallKind::Communication),
        page.devices(busy),
        page.remarks(),
    ];
    sections.iter().filter(|section| !section.is_empty()).join("\n")
}

struct Page<'a> {
    summary: &'a Summary,
    trace: &'a Trace<'a>,
    layout: Layout,
}

impl Page<'_> {
    fn heading(&self) -> String {
        let Self { summary, trace, .. } = self;
        let who = match &trace.processes[..] {
            [process] => process.label(),
            processes => {
                let hosts = counted(trace.host_count() as u64, "host", "hosts");
                format!("{} processes on {hosts}", count(processes.len() as u64))
            }
        };
        let counts = [
            (sum(summary.kernels.values()).count, "kernel", "kernels"),
            (sum(summary.transfers.values()).count, "transfer", "transfers"),
            (sum(summary.calls.values()).count, "call", "calls"),
            (summary.samples, "counter sample", "counter samples"),
        ];
        let what = counts
            .iter()
            .filter(|kind| kind.0 > 0)
            .map(|&(n, one, many)| counted(n, one, many))
            .join(", ");
        let what = if what.is_empty() { "nothing" } else { &what };
        self.layout
            .paragraph(&format!("{who}: {what} in {}", time((trace.end - trace.start) as f64)))
    }

    fn calls(&self, title: &str, kind: CallKind) -> String {
        let calls = self.summary.calls.iter().filter(|(key, _)| key.0 == kind);
        let rows = calls.map(|(key, &tally)| (self.trace.names[key.1].as_str(), tally));
        self.times(title, rows, MOST_CALLS, kind == CallKind::Communication)
    }

    /// The rows that took most time, and one for all others.
    fn times<'a>(
        &self,
        title: &str,
        rows: impl Iterator<Item = (&'a str, Tally)>,
        most: usize,
        with_bytes: bool,
    ) -> String {
        let mut rows =
            rows.sorted_by_key(|&(name, tally)| (u128::MAX - tally.total, name)).collect_vec();
        let whole = sum(rows.iter().map(|row| &row.1)).total as f64;
        let others;
        if rows.len() > self.layout.rows(most + 1) {
            let rest = rows.split_off(most);
            others = format!("({} others)", count(rest.len() as u64));
            rows.push((&others, sum(rest.iter().map(|row| &row.1))));
        }
        let rows = rows.into_iter().map(|(name, tally)| {
            let total = tally.total as f64;
            let times =
                [total, total / tally.count as f64, tally.min as f64, tally.max as f64].map(time);
            let last = if with_bytes { bytes(tally.bytes as f64) } else { share(total, whole) };
            (name.to_owned(), [&[count(tally.count)][..], &times, &[last]].concat())
        });
        let last = if with_bytes { "Sent" } else { "Share" };
        self.layout.table(&[title, "Calls", "Total", "Mean", "Min", "Max", last], rows.collect())
    }

    fn transfers(&self) -> String {
        let named = self.summary.transfers.iter().map(|(transfer, tally)| match *transfer {
            Transfer::Copy { source, destination } => {
                (format!("copy {} to {}", memory_label(source), memory_label(destination)), tally)
            }
            Transfer::BetweenPeers => ("copy device to peer".into(), tally),
            Transfer::Fill { destination } => {
                (format!("fill {}", memory_label(destination)), tally)
            }
        });
        let rows = named
            .sorted_by_key(|(name, tally)| (u128::MAX - tally.total, name.clone()))
            .map(|(name, tally)| {
                let (size, total) = (tally.bytes as f64, tally.total as f64);
                (name, vec![count(tally.count), time(total), bytes(size), bandwidth(size, total)])
            });
        self.layout.table(&["Transfer", "Calls", "Total", "Size", "Bandwidth"], rows.collect())
    }

    fn devices(&self, busy: &BTreeMap<DeviceId, Busy>) -> String {
        let several_hosts = self.trace.host_count() > 1;
        let key = |device| self.trace.devices.get_index(device).expect("ids are places").0;
        let shown = busy
            .iter()
            .sorted_by_key(|(device, _)| key(**device))
            .take(self.layout.rows(MOST_DEVICES));
        let rows = shown.map(|(&device, busy)| {
            let host = if several_hosts { &key(device).host } else { "" };
            let name =
                [host, &self.trace.device_label(Some(device)), &self.trace.devices[device].name];
            let (busy, span) = (busy.time as f64, (busy.last_end - busy.first_start) as f64);
            let address = crate::report::text::printable(&key(device).pci_address).into_owned();
            let figures = vec![
                address,
                count(self.summary.operations[&device]),
                time(busy),
                time(span),
                share(busy, span),
            ];
            (name.iter().filter(|part| !part.is_empty()).join(" "), figures)
        });
        let rows = rows.collect_vec();
        let rest = match busy.len() - rows.len() {
            0 => String::new(),
            more => format!("({more} more, which `pti-trace report --all` lists)\n"),
        };
        self.layout.table(&["Device", "Address", "Operations", "Busy", "Span", "Share"], rows)
            + &rest
    }

    /// Losses, notes and why the trace is empty.
    fn remarks(&self) -> String {
        let processes = &self.trace.processes;
        let mut losses = IndexMap::<_, u64>::new();
        for (reason, &number) in
            processes.iter().flat_map(|process| &process.losses).filter(|loss| *loss.1 > 0)
        {
            let total = losses.entry(reason).or_default();
            *total = total.saturating_add(number);
        }
        let notes = |only_if_empty| {
            let notes = processes.iter().flat_map(|process| &process.notes);
            notes.filter(move |note| note.1 == only_if_empty).map(|note| note.0.clone()).unique()
        };
        let mut lines = Vec::new();
        if self.summary.kernels.is_empty() && self.summary.transfers.is_empty() {
            let explained =
                !losses.is_empty() || processes.iter().any(|process| !process.notes.is_empty());
            let cause = match processes.iter().all(|process| process.ending == Ending::Complete) {
                false => " A capture ends early, and may lack them.",
                true if explained => "",
                true => " The program ran none while it was traced.",
            };
            lines.push(format!("No kernel, copy or fill was recorded.{cause}"));
            lines.extend(notes(true));
        }
        lines.extend(
            losses.iter().map(|((reason, uncertain), &number)| loss(reason, *uncertain, number)),
        );
        lines.extend(notes(false));
        lines.iter().map(|line| self.layout.paragraph(line)).collect()
    }
}

/// A sentence on lost records.
pub fn loss(reason: &str, uncertain: bool, number: u64) -> String {
    if uncertain {
        format!("Records may be missing ({}): {reason}", counted(number, "time", "times"))
    } else {
        format!("{} lost: {reason}", counted(number, "record", "records"))
    }
}

fn sum<'a>(tallies: impl Iterator<Item = &'a Tally>) -> Tally {
    let mut sum = Tally::default();
    tallies.for_each(|tally| sum.merge(tally));
    sum
}
