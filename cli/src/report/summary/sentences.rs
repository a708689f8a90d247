//! The tables that a terminal shows as sentences.

use super::layout::Layout;
use crate::report::analysis::Analysis;
use crate::report::analysis::idle::{Cause, Idle};
use crate::report::table::Table;
use crate::report::tables::Name;
use crate::report::units::{counted, share, time};
use itertools::Itertools;

/// The first line: who ran what, and for how long that was traced.
pub fn heading(trace: &Table, layout: Layout) -> String {
    let figure = |key| trace.cell(0, key).number().unwrap_or(0.0);
    let kinds = [
        ("kernels", "kernel", "kernels"),
        ("transfers", "transfer", "transfers"),
        ("calls", "call", "calls"),
        ("counter_samples", "counter sample", "counter samples"),
    ];
    let present = kinds.iter().filter(|kind| figure(kind.0) > 0.0);
    let what = present.map(|&(key, one, many)| counted(figure(key) as u64, one, many)).join(", ");
    let what = if what.is_empty() { "nothing" } else { &what };
    let who = trace.cell(0, "program").text();
    layout.paragraph(&format!("{who}: {what} in {}", time(figure("traced_ns"))))
}

/// The largest findings, or a line for a run that has none.
pub fn findings(findings: &Table, analysis: &Analysis, most: usize, layout: Layout) -> String {
    if findings.rows.is_empty() && analysis.idle.span() > 0 {
        return layout.paragraph(&without_findings(&analysis.idle));
    }
    let paragraphs = (0..findings.rows.len().min(most)).map(|row| {
        let stake = time(findings.cell(row, "stake_ns").number().unwrap_or(0.0));
        let text = ["text", "remedy"].map(|key| findings.cell(row, key).text()).join(" ");
        layout.hanging(&format!("{stake:>7}  "), &text, "         ")
    });
    let is_doubtful = !findings.rows.is_empty() && analysis.has_lost_much;
    let doubt = "Records were lost, so the GPU may have been busier than this.";
    paragraphs.chain(is_doubtful.then(|| layout.paragraph(doubt))).collect()
}

fn without_findings(idle: &Idle) -> String {
    let (busy, span) = (idle.busy(), idle.span());
    let unknown = idle.causes().get(&Cause::Unknown).map_or(0, |times| times.total);
    let share = share(busy as f64, span as f64);
    if unknown > span / 5 {
        format!(
            "The recorded work fills {share} of the GPU's span. The trace leaves out calls or operations, so it cannot tell why."
        )
    } else if busy < span / 2 {
        format!("No fault was found, but the GPU was busy for only {share} of its span.")
    } else {
        format!("No fault was found. The GPU was busy for {share} of its span.")
    }
}

/// The remarks, but for the warnings, which go to stderr.
pub fn remarks(remarks: &Table, layout: Layout) -> String {
    let rows = (0..remarks.rows.len()).filter(|&row| remarks.cell(row, "kind").text() != "warning");
    rows.map(|row| layout.paragraph(remarks.cell(row, "text").text())).collect()
}

/// Says that a table which was asked for has no rows, and how to get some.
pub fn absent(name: Name) -> String {
    let hint = match name {
        Name::Lines => " `pti-trace run --stacks` records them.",
        Name::Counters => {
            " `pti-trace run --kernel-metrics` records them, and they have no time or range."
        }
        Name::Stalls => " `pti-trace run --stalls` records them, and they have no time or range.",
        _ => "",
    };
    format!("The table {} has no rows.{hint}", name.key())
}
