//! Lays out a table of names and figures in the room that there is.

use super::shorten::shorten;
use crate::report::text::printable;
use comfy_table::{CellAlignment, presets};
use console::{Term, measure_text_width};
use itertools::Itertools;

const GAP: usize = 2;

/// Names keep this much, even if the table is then wider than the terminal.
const LEAST_NAME_WIDTH: usize = 20;

/// The columns that a narrow terminal goes without, in the order in which they go.
const DISPENSABLE: [&str; 7] = ["Min", "Max", "Address", "Operations", "Mean", "Span", "Size"];

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// The rows that took most time, in so many columns.
    Width(usize),
    Everything,
}

impl Layout {
    pub fn fitting(terminal: &Term) -> Self {
        Self::Width(crate::terminal::width(terminal))
    }

    pub fn rows(self, most: usize) -> usize {
        if self == Self::Everything { usize::MAX } else { most }
    }

    /// Breaks text into lines, and indents all but the first.
    pub fn paragraph(self, text: &str) -> String {
        let text = printable(text);
        let Self::Width(width) = self else { return format!("{text}\n") };
        textwrap::fill(
            &text,
            textwrap::Options::new(width.max(LEAST_NAME_WIDTH))
                .subsequent_indent("  ")
                .break_words(false),
        ) + "\n"
    }

    /// Each row is a name and its figures. Without rows there is no table.
    pub fn table(self, header: &[&str], rows: Vec<(String, Vec<String>)>) -> String {
        if rows.is_empty() {
            return String::new();
        }
        let (names, mut figures): (Vec<_>, Vec<_>) = rows
            .into_iter()
            .map(|(name, figures)| (printable(&name).into_owned(), figures))
            .unzip();
        let Self::Width(width) = self else {
            // Whole names stand last, so that a long one pads no other.
            let figures = draw(&header[1..], figures, 0);
            let names = [header[0]].into_iter().chain(names.iter().map(String::as_str));
            return figures
                .lines()
                .zip(names)
                .map(|(figures, name)| format!("{figures}  {name}\n"))
                .collect();
        };
        let room = |header: &[&str], figures: &[Vec<String>]| {
            let drawn = draw(&header[1..], figures.to_vec(), 0);
            width.saturating_sub(drawn.lines().map(measure_text_width).max().unwrap_or(0) + GAP)
        };
        let mut header = header.to_vec();
        let longest = names.iter().map(|name| measure_text_width(name)).max().unwrap_or(0);
        let needed = longest.max(header[0].len()).min(LEAST_NAME_WIDTH);
        for title in DISPENSABLE {
            if let Some(column) = header.iter().position(|other| *other == title)
                && room(&header, &figures) < needed
            {
                header.remove(column);
                figures.iter_mut().for_each(|row| _ = row.remove(column - 1));
            }
        }
        let names = shorten(&names, room(&header, &figures).max(LEAST_NAME_WIDTH));
        let rows =
            names.into_iter().zip(figures).map(|(name, figures)| [vec![name], figures].concat());
        draw(&header, rows.collect_vec(), 1)
    }
}

/// The first `text_columns` are set to the left, the others to the right.
fn draw(header: &[&str], rows: Vec<Vec<String>>, text_columns: usize) -> String {
    let mut table = comfy_table::Table::new();
    table.load_style(presets::NOTHING).set_header(header).add_rows(rows);
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((if index == 0 { 0 } else { GAP as u16 }, 0));
        if index >= text_columns {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    format!("{table}\n")
}
