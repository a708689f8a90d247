//! Lays out a table or a paragraph in the room that a terminal has.

use crate::report::shorten::shorten;
use crate::report::table::{Cell, Column, Table, Unit};
use crate::report::text::printable;
use crate::report::units::{bytes, count, number, time};
use console::{Alignment, Term, measure_text_width as width_of, pad_str};
use itertools::Itertools;

const GAP: &str = "  ";

/// Names keep this much, even if the table is then wider than the terminal.
const LEAST_NAME_WIDTH: usize = 20;

/// Names get this much before a column that can be spared gets any.
const FAIR_NAME_WIDTH: usize = 28;

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// In so many columns.
    Width(usize),
    /// With whole names and all columns.
    Everything,
}

/// A column as text, with its heading first.
struct Strip {
    column: Column,
    texts: Vec<String>,
    width: usize,
}

impl Layout {
    pub fn fitting(terminal: &Term) -> Self {
        Self::Width(crate::terminal::width(terminal))
    }

    /// Breaks text into lines, and indents all but the first.
    pub fn paragraph(self, text: &str) -> String {
        self.hanging("", text, "  ")
    }

    /// The same with a label in front of the first line, and another indent.
    pub fn hanging(self, label: &str, text: &str, indent: &str) -> String {
        let text = printable(text);
        let Self::Width(width) = self else { return format!("{label}{text}\n") };
        let options = textwrap::Options::new(width.max(LEAST_NAME_WIDTH))
            .initial_indent(label)
            .subsequent_indent(indent)
            .word_splitter(textwrap::WordSplitter::NoHyphenation)
            .break_words(false);
        textwrap::fill(&text, options) + "\n"
    }

    /// A table with at most so many rows, the last of which may sum up the rest. Without rows there
    /// is no table.
    pub fn table(self, table: &Table, most: usize) -> String {
        if table.rows.is_empty() || most == 0 {
            return String::new();
        }
        let (shown, rest) =
            table.rows.split_at(if table.rows.len() > most { most - 1 } else { table.rows.len() });
        let strips = table.columns.iter().enumerate().filter_map(|(index, &column)| {
            let cells = || shown.iter().map(|row| &row[index]);
            if column.title.is_empty() || cells().all(|cell| *cell == Cell::Empty) {
                return None;
            }
            let others = (!rest.is_empty()).then(|| match index {
                0 => format!("({} others)", count(rest.len() as u64)),
                _ if column.is_summed => {
                    show(&total(rest.iter().map(|row| &row[index])), column.unit)
                }
                _ => String::new(),
            });
            let texts = cells().map(|cell| show(cell, column.unit));
            let texts = [column.title.into()].into_iter().chain(texts).chain(others).collect();
            Some(Strip::new(column, texts))
        });
        let mut strips = strips.collect_vec();
        match self {
            Self::Width(width) => fit(&mut strips, width),
            // Whole names stand last, so that a long one pads no other.
            Self::Everything => strips.sort_by_key(|it| it.is_name().then_some(it.width)),
        }
        let lines = (0..strips.first().map_or(0, |strip| strip.texts.len())).map(|row| {
            let mut cells = strips.iter().with_position().map(|(position, strip)| {
                use itertools::Position::{Last, Only};
                match strip.column.unit {
                    Unit::Text | Unit::Name if matches!(position, Last | Only) => {
                        (&strip.texts[row]).into()
                    }
                    Unit::Text | Unit::Name => {
                        pad_str(&strip.texts[row], strip.width, Alignment::Left, None)
                    }
                    _ => pad_str(&strip.texts[row], strip.width, Alignment::Right, None),
                }
            });
            format!("{}\n", cells.join(GAP).trim_end())
        });
        lines.collect()
    }
}

impl Strip {
    fn new(column: Column, texts: Vec<String>) -> Self {
        Self { column, width: texts.iter().map(|text| width_of(text)).max().unwrap_or(0), texts }
    }

    fn is_name(&self) -> bool {
        self.column.unit == Unit::Name
    }

    /// Its width if names have no more than `limit`.
    fn width_within(&self, limit: usize) -> usize {
        if self.is_name() { self.width.min(limit) } else { self.width }
    }
}

/// Drops the columns that can be spared until the names have a fair width, and shortens those.
fn fit(strips: &mut Vec<Strip>, width: usize) {
    let fits = |strips: &[Strip], limit| {
        let widths = strips.iter().map(|strip| strip.width_within(limit) + GAP.len());
        widths.sum::<usize>() <= width + GAP.len()
    };
    while !fits(strips, FAIR_NAME_WIDTH)
        && let Some(spared) = strips.iter().filter_map(|strip| strip.column.spare).min()
    {
        strips.retain(|strip| strip.column.spare != Some(spared));
    }
    let longest = strips.iter().map(|strip| strip.width).max().unwrap_or(0).min(width);
    let limit = (LEAST_NAME_WIDTH..=longest).rev().find(|&limit| fits(strips, limit));
    for strip in strips.iter_mut().filter(|strip| strip.is_name()) {
        let short = shorten(&strip.texts[1..], limit.unwrap_or(LEAST_NAME_WIDTH));
        *strip = Strip::new(strip.column, [&strip.texts[..1], &short].concat());
    }
}

fn total<'a>(cells: impl Iterator<Item = &'a Cell>) -> Cell {
    cells.filter_map(Cell::number).sum1::<f64>().into()
}

fn show(cell: &Cell, unit: Unit) -> String {
    let value = match cell {
        Cell::Text(text) => return printable(text).into_owned(),
        Cell::Empty => return "-".into(),
        Cell::Integer(integer) => *integer as f64,
        Cell::Real(real) => *real,
    };
    match unit {
        Unit::Count => count(value as u64),
        Unit::Nanoseconds => time(value),
        Unit::Bytes => bytes(value),
        Unit::BytesPerSecond => bytes(value) + "/s",
        Unit::Fraction => format!("{:.1}%", value * 100.0),
        Unit::Number | Unit::Text | Unit::Name => number(value),
    }
}
