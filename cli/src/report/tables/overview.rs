//! The tables that the summary shows as sentences.

use super::source::{Definition, Rows, Source, row};
use crate::report::analysis::sum;
use crate::report::findings::{self, Finding};
use crate::report::table::{Column, Unit::*};
use crate::report::units::{count, counted};
use indexmap::IndexMap;
use itertools::Itertools;
use pti_capture::Ending;

pub const TRACE: Definition = (
    &[
        Column::new("program", "Program", Name),
        Column::new("processes", "Processes", Count),
        Column::new("hosts", "Hosts", Count),
        Column::new("kernels", "Kernels", Count),
        Column::new("transfers", "Transfers", Count),
        Column::new("calls", "Calls", Count),
        Column::new("counter_samples", "Samples", Count),
        Column::new("traced_ns", "Traced", Nanoseconds),
    ],
    trace,
);

fn trace(Source { trace, analysis, .. }: &Source) -> Rows {
    let (processes, hosts) = (trace.processes.len() as u64, trace.host_count() as u64);
    let program = match &trace.processes[..] {
        [process] => process.label(),
        _ => format!("{} processes on {}", count(processes), counted(hosts, "host", "hosts")),
    };
    vec![row![
        program,
        processes,
        hosts,
        sum(analysis.work.shapes.values().map(|times| times.count)),
        sum(analysis.work.transfers.values().map(|traffic| traffic.times.count)),
        analysis.calls.count,
        analysis.counters.samples,
        analysis.traced,
    ]]
}

pub const FINDINGS: Definition = (
    &[
        Column::new("rule", "", Text),
        Column::new("stake_ns", "At stake", Nanoseconds),
        Column::new("text", "Finding", Text),
        Column::new("remedy", "Remedy", Text),
        Column::new("range", "", Name),
        Column::new("line", "", Name),
    ],
    findings,
);

fn findings(source: &Source) -> Rows {
    let findings = findings::find(source.trace, source.analysis).into_iter();
    let rows = findings.map(|Finding { rule, fault }| {
        let site = fault.site.unwrap_or_default();
        row![rule, fault.stake, fault.text, fault.remedy, source.range(site), source.line(site)]
    });
    rows.collect()
}

pub const REMARKS: Definition = (
    &[
        Column::new("kind", "", Text),
        Column::new("text", "Remark", Text),
        Column::new("count", "", Count),
    ],
    remarks,
);

/// Why the trace is empty, its losses, its notes and the defects of its captures.
fn remarks(Source { trace, analysis, .. }: &Source) -> Rows {
    let processes = &trace.processes;
    let mut losses = IndexMap::<_, u64>::new();
    for (reason, &number) in processes.iter().flat_map(|it| &it.losses).filter(|loss| *loss.1 > 0) {
        let total = losses.entry(reason).or_default();
        *total = total.saturating_add(number);
    }
    let remark = |kind: &str, text: &str| row![kind, text, None::<u64>];
    let notes = |only_if_empty| {
        let notes = processes.iter().flat_map(|process| &process.notes);
        let texts = notes.filter(move |note| note.1 == only_if_empty).map(|note| &note.0);
        texts.unique().map(|text| remark("note", text))
    };
    let mut rows = Vec::new();
    let is_empty = analysis.work.shapes.is_empty() && analysis.work.transfers.is_empty();
    if is_empty && !trace.selection.is_whole() {
        rows.push(remark("empty", "The selected part has no kernel, copy or fill."));
    } else if is_empty {
        let is_explained = !losses.is_empty() || processes.iter().any(|it| !it.notes.is_empty());
        let cause = match processes.iter().all(|process| process.ending == Ending::Complete) {
            false => " A capture ends early, and may lack them.",
            true if is_explained => "",
            true => " The program ran none while it was traced.",
        };
        rows.push(remark("empty", &format!("No kernel, copy or fill was recorded.{cause}")));
        rows.extend(notes(true));
    }
    for ((reason, is_uncertain), number) in losses {
        let kind = if *is_uncertain { "possible_loss" } else { "loss" };
        rows.push(row![kind, loss(reason, *is_uncertain, number), number]);
    }
    rows.extend(notes(false));
    rows.extend(processes.iter().flat_map(|it| it.defects()).map(|text| remark("warning", &text)));
    rows
}

/// A sentence on lost records.
pub fn loss(reason: &str, is_uncertain: bool, number: u64) -> String {
    if is_uncertain {
        format!("Records may be missing ({}): {reason}", counted(number, "time", "times"))
    } else {
        format!("{} lost: {reason}", counted(number, "record", "records"))
    }
}
