//! The tables, each as wide as the terminal at most.

use crate::counters::engines::Engine;
use crate::counters::groups::{Counter, Group};
use crate::terminal;
use comfy_table::{CellAlignment, ColumnConstraint, ContentArrangement, Table, presets};
use console::Term;

fn table(header: &[&str], rows: impl Iterator<Item = Vec<String>>) -> Table {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_content_arrangement(ContentArrangement::Dynamic);
    table.set_width(terminal::width(&Term::stdout()).try_into().unwrap_or(u16::MAX));
    table.set_header(header).add_rows(rows);
    // A name that is broken over two lines cannot be copied or searched for.
    if table.column_max_content_widths()[0] < table.width().unwrap_or(u16::MAX) / 2 {
        table.set_constraints([ColumnConstraint::ContentWidth]);
    }
    table
}

pub fn titled(title: &str, table: Table) -> String {
    let title = textwrap::fill(title, usize::from(table.width().unwrap_or(u16::MAX)));
    format!("{title}\n{}\n", table.trim_fmt())
}

pub fn groups(groups: &[Group]) -> Table {
    let row = |it: &Group| {
        vec![
            it.name.clone(),
            it.sampling.clone(),
            it.counters.len().to_string(),
            it.description.clone(),
        ]
    };
    table(&["Group", "Measured", "Counters", "Description"], groups.iter().map(row))
}

pub fn counters(counters: &[Counter]) -> Table {
    let row =
        |it: &Counter| [&it.name, &it.unit, &it.kind, &it.description].map(String::clone).into();
    table(&["Counter", "Unit", "Type", "Description"], counters.iter().map(row))
}

pub fn engines(engines: &[Engine]) -> Table {
    let percent =
        |share: &Option<f64>| share.map_or("?".into(), |it| format!("{:.1}%", 100.0 * it));
    let has_functions = engines.iter().any(|engine| engine.busy.len() > 1);
    let row = |engine: &Engine| {
        let tile = engine.tile.map_or(String::new(), |tile| format!(", tile {tile}"));
        let mut shares = engine.busy.iter().map(percent);
        let mut row = vec![format!("{}{tile}", engine.name), shares.next().unwrap_or_default()];
        row.extend(has_functions.then(|| shares.collect::<Vec<_>>().join(" ")));
        row
    };
    let header = &["Engine", "Busy", "By virtual function"][..2 + usize::from(has_functions)];
    let mut table = table(header, engines.iter().map(row));
    table.column_mut(1).expect("it is in the header").set_cell_alignment(CellAlignment::Right);
    table
}
