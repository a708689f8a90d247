//! A Markdown table, padded so that it reads well in a terminal too.

use std::fmt;

#[derive(Clone, Debug)]
pub struct Table {
    caption: String,
    /// The first holds the headings.
    rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(caption: &str, headings: &[&str]) -> Self {
        let headings = headings.iter().map(|&heading| heading.to_owned()).collect();
        Self { caption: caption.to_owned(), rows: vec![headings] }
    }

    pub fn push(&mut self, row: impl Into<Vec<String>>) {
        self.rows.push(row.into());
    }

    pub fn is_empty(&self) -> bool {
        self.rows.len() == 1
    }

    /// Without the column `Target`.
    pub fn without_targets(&self) -> Self {
        let mut table = self.clone();
        if let Some(column) = self.rows[0].iter().position(|heading| heading == "Target") {
            table.rows.iter_mut().for_each(|row| drop(row.remove(column)));
        }
        table
    }
}

impl fmt::Display for Table {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let width = |column: usize| self.rows.iter().map(|row| row[column].chars().count()).max();
        let widths: Vec<usize> = (0..self.rows[0].len()).filter_map(width).collect();
        let rule = |(column, &width): (usize, &usize)| match column {
            0 => "-".repeat(width),
            _ => "-".repeat(width - 1) + ":",
        };
        let pad = |(column, (cell, &width)): (usize, (&String, &usize))| match column {
            0 => format!("{cell:<width$}"),
            _ => format!("{cell:>width$}"),
        };
        let rule = widths.iter().enumerate().map(rule).collect();
        writeln!(formatter, "{}:\n", self.caption)?;
        [&self.rows[0], &rule].into_iter().chain(&self.rows[1..]).try_for_each(|row| {
            let cells: Vec<_> = row.iter().zip(&widths).enumerate().map(pad).collect();
            writeln!(formatter, "| {} |", cells.join(" | "))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_gets_no_target() {
        let mut table = Table::new("Times", &["Work", "µs", "Target"]);
        table.push(["Launch", "0.5", "met"].map(str::to_owned));
        let expected = "Times:\n\n| Work   |  µs |\n| ------ | --: |\n| Launch | 0.5 |\n";
        assert_eq!(table.without_targets().to_string(), expected);
    }
}
