//! A table with a row for each slice and each value of a counter.

use super::format::{Detail, Format, Key, Role, Slice, TextId, Track, TrackKind, spell_triple};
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

/// The columns of the details. Since `name` is the full name, the short one takes that detail's place.
const DETAILS: usize = Key::Operations as usize;

pub struct Csv<W: Write> {
    output: csv::Writer<W>,
    row: ByteRecord,
    texts: Vec<String>,
    devices: Vec<String>,
    origin: u64,
    /// Host, pid and rank.
    process: [String; 3],
    scratch: String,
}

/// Makes text safe for a cell. A spreadsheet would run a cell that starts like a formula. After an
/// apostrophe it is text.
pub fn cell(text: &str) -> Cow<'_, str> {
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
        let mut details = Key::LABELS[..DETAILS].to_vec();
        details[Key::FullName as usize] = "short_name";
        output.write_record(COLUMNS.iter().chain(&details))?;
        Ok(Self {
            output,
            row: ByteRecord::new(),
            texts: Vec::new(),
            devices: (0..trace.devices.len())
                .map(|device| trace.device_label(Some(device)))
                .collect(),
            origin: trace.start,
            process: Default::default(),
            scratch: String::new(),
        })
    }

    /// Fills the columns from `start_ns` to `queue`.
    fn place(&mut self, start: u64, duration: Option<u64>, track: &Track) {
        let row = &mut self.row;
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
    const IS_DRAWN: bool = false;
    const SHARES_TEXTS: bool = false;

    fn intern(&mut self, _: Role, text: &str) -> Result<TextId> {
        self.texts.push(cell(text).into_owned());
        Ok(self.texts.len() - 1)
    }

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
        let mut details = [None; DETAILS];
        for (key, detail) in slice.details {
            details[*key as usize] = Some(detail);
        }
        let (mut name, short_name) = (slice.name, Detail::Shared(slice.name));
        if let Some(&Detail::Shared(full_name)) = details[Key::FullName as usize] {
            (name, details[Key::FullName as usize]) = (full_name, Some(&short_name));
        }
        self.row.clear();
        self.row.extend([slice.category.label(), &self.texts[name]]);
        self.place(slice.start, Some(slice.duration), track);
        self.row.extend(["", ""]);
        for detail in details {
            match detail {
                None => self.row.push_field(b""),
                Some(&Detail::Number(number)) => push_number(&mut self.row, Some(number)),
                Some(&Detail::Shared(id)) => self.row.push_field(self.texts[id].as_bytes()),
                Some(Detail::Plain(text)) => self.row.push_field(text.as_bytes()),
                Some(&Detail::Triple(triple)) => {
                    self.scratch.clear();
                    spell_triple(triple, &mut self.scratch);
                    self.row.push_field(self.scratch.as_bytes());
                }
            }
        }
        Ok(self.output.write_byte_record(&self.row)?)
    }

    fn value(&mut self, track: &Track, time: u64, value: f64) -> Result<()> {
        let TrackKind::Counter { full_name, unit } = &track.kind else { return Ok(()) };
        self.row.clear();
        self.row.extend(["counter", &cell(full_name)]);
        self.place(time, None, track);
        self.row.extend([&*value.to_string(), &cell(unit)]);
        self.row.extend([""; DETAILS]);
        Ok(self.output.write_byte_record(&self.row)?)
    }

    fn finish(&mut self) -> Result<()> {
        Ok(self.output.flush()?)
    }
}
