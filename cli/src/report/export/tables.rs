//! Writes tables for scripts, as JSON or CSV. `docs/scripts.md` describes the layout.

use super::csv::cell;
use crate::report::table::{Cell, Column, Table, Unit};
use crate::report::text::is_obeyed;
use anyhow::Result;
use serde::{Serialize, Serializer};

/// It rises only if a script that reads the present layout would break.
const VERSION: u32 = 1;

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum TableFormat {
    #[default]
    Text,
    Json,
    Csv,
}

/// A JSON object whose members keep their order.
struct Object<T>(Vec<(&'static str, T)>);

impl<T: Serialize> Serialize for Object<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

#[derive(Serialize)]
struct Document<'a> {
    version: u32,
    tables: Object<JsonTable<'a>>,
}

#[derive(Serialize)]
struct JsonTable<'a> {
    title: String,
    columns: Vec<Object<&'static str>>,
    rows: Rows<'a>,
}

struct Rows<'a>(&'a Table);

impl Serialize for Rows<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let keys = || self.0.columns.iter().map(|column| column.key);
        serializer.collect_seq(self.0.rows.iter().map(|row| Object(keys().zip(row).collect())))
    }
}

impl Serialize for Cell {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Cell::Empty => serializer.serialize_none(),
            Cell::Text(ref text) => serializer.serialize_str(text),
            Cell::Integer(number) => serializer.serialize_u64(number),
            Cell::Real(number) if number as i64 as f64 == number => {
                serializer.serialize_i64(number as i64)
            }
            Cell::Real(number) => serializer.serialize_f64(number),
        }
    }
}

fn describe(column: &Column) -> Object<&'static str> {
    let unit = match column.unit {
        Unit::Text | Unit::Name => "text",
        Unit::Count => "count",
        Unit::Nanoseconds => "ns",
        Unit::Bytes => "bytes",
        Unit::BytesPerSecond => "bytes_per_s",
        Unit::Fraction => "fraction",
        Unit::Number => "number",
    };
    Object(vec![("name", column.key), ("title", column.title), ("unit", unit)])
}

pub fn json(tables: &[Table]) -> Result<String> {
    let tables = tables.iter().map(|table| {
        let title = table.name[..1].to_uppercase() + &table.name[1..];
        let columns = table.columns.iter().map(describe).collect();
        (table.name, JsonTable { title, columns, rows: Rows(table) })
    });
    let document = Document { version: VERSION, tables: Object(tables.collect()) };
    // JSON lets a string hold some characters that a terminal obeys.
    let mut text = String::new();
    for c in serde_json::to_string(&document)?.chars() {
        if is_obeyed(c) { text += &format!("\\u{:04x}", c as u32) } else { text.push(c) }
    }
    Ok(text + "\n")
}

pub fn csv(table: &Table) -> Result<String> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(table.columns.iter().map(|column| column.key))?;
    for row in &table.rows {
        writer.write_record(row.iter().map(|value| match value {
            Cell::Empty => String::new(),
            Cell::Text(text) => cell(text).into_owned(),
            Cell::Integer(number) => number.to_string(),
            Cell::Real(number) => number.to_string(),
        }))?;
    }
    Ok(String::from_utf8(writer.into_inner()?)?)
}
