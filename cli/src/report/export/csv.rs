//! A table with a row for each slice and each value of a counter.

use super::format::{
    Category, Detail, Details, Format, Name, Slice, Track, TrackKind, spell_triple,
};
use crate::report::text::printable;
use crate::report::trace::{Process, Trace};
use anyhow::Result;
use csv::ByteRecord;
use std::borrow::Cow;
use std::io::Write;

/// The columns that come before the details. A later release may add columns, at the end.
const COLUMNS: [&str; 12] = [
    "kind",
    "name",
    "start_ns",
    "duration_ns",
    "unix_ns",
    "host",
    "pid",
    "rank",
    "device",
    "queue",
    "value",
    "unit",
];

pub struct Csv<W: Write> {
    output: csv::Writer<W>,
    row: ByteRecord,
    names: Vec<String>,
    devices: Vec<String>,
    origin: u64,
    /// Host, pid and rank.
    process: [String; 3],
    scratch: String,
}

/// Makes text safe for a cell. A spreadsheet would run a cell that starts like a formula. After an
/// apostrophe it is text.
fn cell(text: &str) -> Cow<'_, str> {
    match printable(text) {
        text if text.trim_start().starts_with(['=', '+', '-', '@']) => format!("'{text}").into(),
        text => text,
    }
}

fn push_number(row: &mut ByteRecord, number: Option<u64>) {
    let mut digits = itoa::Buffer::new();
    row.push_field(number.map_or("", |number| digits.format(number)).as_bytes());
}

impl<W: Write> Csv<W> {
    pub fn new(output: W, trace: &Trace) -> Result<Self> {
        let mut output = csv::Writer::from_writer(output);
        output.write_record(COLUMNS.iter().chain(&Details::KEYS))?;
        Ok(Self {
            output,
            row: ByteRecord::new(),
            names: trace.names.iter().map(|name| cell(name).into_owned()).collect(),
            devices: (0..trace.devices.len())
                .map(|device| trace.device_label(Some(device)))
                .collect(),
            origin: trace.start,
            process: Default::default(),
            scratch: String::new(),
        })
    }

    /// Fills the columns from `kind` to `queue`.
    fn begin_row(
        &mut self,
        kind: &str,
        name: Name,
        start: u64,
        duration: Option<u64>,
        track: &Track,
    ) {
        let row = &mut self.row;
        row.clear();
        row.push_field(kind.as_bytes());
        match name {
            Name::Known(name) => row.push_field(self.names[name].as_bytes()),
            Name::Text(text) => row.push_field(cell(text).as_bytes()),
        }
        for number in [Some(start.saturating_sub(self.origin)), duration, Some(start)] {
            push_number(row, number);
        }
        row.extend(&self.process);
        row.push_field(track.device.map_or("", |device| &self.devices[device]).as_bytes());
        push_number(
            row,
            if let TrackKind::Queue { id } = track.kind { Some(id.into()) } else { None },
        );
    }
}

impl<W: Write> Format for Csv<W> {
    fn process(&mut self, process: &Process, _: u32) -> Result<()> {
        let writer = &process.input.writer;
        let rank = writer.rank.map(|rank| rank.to_string()).unwrap_or_default();
        self.process = [cell(&process.host).into_owned(), writer.pid.to_string(), rank];
        Ok(())
    }

    fn track(&mut self, _: &Track) -> Result<()> {
        Ok(())
    }

    fn slice(&mut self, track: &Track, slice: &Slice) -> Result<()> {
        if slice.category == Category::Launch {
            return Ok(());
        }
        self.begin_row(
            slice.category.label(),
            slice.name,
            slice.start,
            Some(slice.duration),
            track,
        );
        self.row.extend(["", ""]);
        for detail in &slice.details.values() {
            match *detail {
                None => self.row.push_field(b""),
                Some(Detail::Number(number)) => push_number(&mut self.row, Some(number)),
                Some(Detail::Text(text)) => self.row.push_field(cell(text).as_bytes()),
                Some(Detail::Triple(triple)) => {
                    self.scratch.clear();
                    spell_triple(triple, &mut self.scratch);
                    self.row.push_field(self.scratch.as_bytes());
                }
            }
        }
        Ok(self.output.write_byte_record(&self.row)?)
    }

    fn value(&mut self, track: &Track, time: u64, value: f64) -> Result<()> {
        self.begin_row("counter", Name::Text(&track.name), time, None, track);
        self.row.extend([&*value.to_string(), &cell(track.unit())]);
        self.row.extend(Details::KEYS.map(|_| ""));
        Ok(self.output.write_byte_record(&self.row)?)
    }

    fn finish(&mut self) -> Result<()> {
        Ok(self.output.flush()?)
    }
}
