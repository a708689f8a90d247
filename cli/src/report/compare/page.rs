//! The changes as a table for scripts, and as text.

use super::changes::{Kind, Row};
use super::noise::Difference;
use crate::report::summary::Layout;
use crate::report::table::{Cell, Column, Table, Unit};
use crate::report::units::{count, counted, time};

const COLUMNS: &[Column] = &[
    Column::new("kind", "Kind", Unit::Text),
    Column::new("name", "Name", Unit::Name),
    Column::new("verdict", "Verdict", Unit::Text),
    Column::new("before_count", "Calls before", Unit::Count),
    Column::new("after_count", "Calls after", Unit::Count),
    Column::new("before_ns", "Before", Unit::Nanoseconds),
    Column::new("after_ns", "After", Unit::Nanoseconds),
    Column::new("change_ns", "Change", Unit::Nanoseconds),
    Column::new("change_fraction", "Change", Unit::Fraction),
];

/// The most rows of one kind that the text lists, unless it lists all.
const MOST_ROWS: usize = 10;

/// The columns of the text, with the headings of the names and of the counts.
const fn columns(names: &'static str, counts: &'static str) -> [Column; 5] {
    [
        Column::new("name", names, Unit::Name),
        Column::new("counts", counts, Unit::Count).spare(1),
        Column::new("before", "Before", Unit::Nanoseconds),
        Column::new("after", "After", Unit::Nanoseconds),
        Column::new("change", "Beyond noise", Unit::Number),
    ]
}

impl Kind {
    /// Its word for scripts, and its columns in the text.
    fn words(self) -> (&'static str, &'static [Column]) {
        match self {
            Self::Total => ("total", &const { columns("Total", "Count") }),
            Self::Kernel => ("kernel", &const { columns("Kernel", "Calls") }),
            Self::Transfer => ("transfer", &const { columns("Transfer", "Calls") }),
            Self::Range => ("range", &const { columns("GPU time of range", "Operations") }),
            Self::RangeHost => ("range_host", &const { columns("Host time of range", "Runs") }),
            Self::Idle => ("idle", &const { columns("Cause of idle time", "Gaps") }),
        }
    }
}

fn verdict(difference: &Difference) -> &'static str {
    match (difference.change(), difference.counts) {
        (0.0, _) if difference.unjudged > difference.totals[1] / 2 => "too_few",
        (0.0, _) => "noise",
        (_, [0, _]) => "new",
        (_, [_, 0]) => "gone",
        (0.0.., _) => "slower",
        _ => "faster",
    }
}

pub fn table(rows: &[Row]) -> Table {
    let cells = |Row { kind, name, difference, .. }: &Row| {
        let texts = [kind.words().0, name, verdict(difference)].map(Cell::from);
        let measured = difference.counts.into_iter().chain(difference.totals).map(Cell::from);
        let change = [difference.change().round(), difference.fraction()].map(Cell::from);
        texts.into_iter().chain(measured).chain(change).collect()
    };
    Table { name: "changes", columns: COLUMNS, rows: rows.iter().map(cells).collect() }
}

/// A change, such as `+1.20 ms (+12.0%)`, or why none is given.
pub fn change(difference: &Difference) -> String {
    let (change, percent) = (difference.change(), difference.fraction() * 100.0);
    let size = format!("{}{}", if change < 0.0 { '-' } else { '+' }, time(change.abs()));
    match verdict(difference) {
        "noise" => "none".into(),
        "too_few" => "too few to tell".into(),
        word @ ("new" | "gone") => format!("{size} ({word})"),
        _ if percent.is_finite() => format!("{size} ({percent:+.1}%)"),
        _ => size,
    }
}

pub fn render(rows: &[Row], layout: Layout, lists_all: bool) -> String {
    let has_changed = |row: &&Row| row.difference.change() != 0.0;
    let changed = rows.iter().filter(|row| row.kind != Kind::Total).filter(has_changed).count();
    let mut page = match changed as u64 {
        0 => "Nothing changed beyond noise.\n".to_owned(),
        changed => format!("{} changed beyond noise.\n", counted(changed, "row", "rows")),
    };
    for rows in rows.chunk_by(|a, b| a.kind == b.kind) {
        let kind = rows[0].kind;
        let mut listed: Vec<_> = rows
            .iter()
            .filter(|row| lists_all || kind == Kind::Total || has_changed(row))
            .collect();
        let more = if lists_all { 0 } else { listed.len().saturating_sub(MOST_ROWS) };
        listed.truncate(listed.len() - more);
        if !listed.is_empty() {
            let ((name, columns), rows) = (kind.words(), listed.into_iter().map(cells).collect());
            page += "\n";
            page += &layout.table(&Table { name, columns, rows }, usize::MAX);
        }
        if more > 0 {
            page += &format!("({} more; --all lists them)\n", count(more as u64));
        }
    }
    page
}

fn cells(Row { label, difference, .. }: &Row) -> Vec<Cell> {
    let counts = match difference.counts.map(count) {
        [before, after] if before == after => after,
        [before, after] => format!("{before} → {after}"),
    };
    let [before, after] = difference.totals.map(Cell::from);
    vec![label.as_str().into(), counts.into(), before, after, change(difference).into()]
}
