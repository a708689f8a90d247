//! The Chrome trace format: JSON, with one event on each line.

use super::format::{Arrow, Details, Format, Name, Slice, Track, TrackKind};
use crate::report::trace::{Process, Trace};
use anyhow::Result;
use serde::{Serialize, Serializer};
use serde_json::json;
use serde_json::value::{RawValue, to_raw_value};
use std::io::Write;

pub struct Chrome<W> {
    output: W,
    /// The trace's names, each escaped once.
    names: Vec<Box<RawValue>>,
    /// The time that is written as 0. Readers hold times as doubles, which would round times since
    /// 1970 to 256 ns.
    origin: u64,
    pid: u32,
    separator: &'static [u8],
}

/// A complete event. Its arrows are bound by id, so that one call can have many.
#[derive(Serialize)]
struct Complete<'a> {
    ph: &'static str,
    cat: &'static str,
    name: &'a RawValue,
    pid: u32,
    tid: u32,
    ts: f64,
    dur: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    bind_id: Option<u64>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    flow_out: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    flow_in: bool,
    #[serde(serialize_with = "known_details")]
    args: &'a Details<'a>,
}

#[derive(Serialize)]
struct Counter<'a> {
    ph: &'static str,
    name: &'a str,
    pid: u32,
    ts: f64,
    #[serde(serialize_with = "one_entry")]
    args: (&'a str, f64),
}

fn known_details<S: Serializer>(details: &&Details, serializer: S) -> Result<S::Ok, S::Error> {
    let values = details.values();
    serializer.collect_map(
        Details::KEYS.iter().zip(&values).filter_map(|(key, value)| Some((key, value.as_ref()?))),
    )
}

fn one_entry<S: Serializer>(entry: &(&str, f64), serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map([*entry])
}

/// Converts to microseconds, exactly below 10¹⁵ ns, which is 11 days.
fn microseconds(nanoseconds: u64) -> f64 {
    nanoseconds as f64 / 1000.0
}

impl<W: Write> Chrome<W> {
    pub fn new(mut output: W, trace: &Trace) -> Result<Self> {
        let origin = trace.start;
        write!(
            output,
            r#"{{"displayTimeUnit":"ns","baseTimeNanoseconds":{origin},"traceEvents":["#
        )?;
        let names = trace.names.iter().map(to_raw_value).collect::<Result<_, _>>()?;
        Ok(Self { output, names, origin, pid: 0, separator: b"\n" })
    }

    fn begin_event(&mut self) -> Result<()> {
        Ok(self.output.write_all(std::mem::replace(&mut self.separator, b",\n"))?)
    }

    fn name(&mut self, what: &str, tid: u32, name: &str) -> Result<()> {
        self.begin_event()?;
        let event =
            json!({"ph": "M", "name": what, "pid": self.pid, "tid": tid, "args": {"name": name}});
        Ok(serde_json::to_writer(&mut self.output, &event)?)
    }
}

impl<W: Write> Format for Chrome<W> {
    fn process(&mut self, process: &Process, pid: u32) -> Result<()> {
        self.pid = pid;
        self.name("process_name", pid, &process.label())
    }

    fn track(&mut self, track: &Track) -> Result<()> {
        match (&track.kind, track.lane) {
            (TrackKind::Counter { .. }, _) => Ok(()),
            (_, 0) => self.name("thread_name", track.id, &track.name),
            (_, lane) => {
                self.name("thread_name", track.id, &format!("{}, row {}", track.name, lane + 1))
            }
        }
    }

    fn slice(&mut self, track: &Track, slice: &Slice) -> Result<()> {
        self.begin_event()?;
        let escaped;
        let event = Complete {
            ph: "X",
            cat: slice.category.label(),
            name: match slice.name {
                Name::Known(name) => &self.names[name],
                Name::Text(text) => {
                    escaped = to_raw_value(text)?;
                    &escaped
                }
            },
            pid: self.pid,
            tid: track.id,
            ts: microseconds(slice.start.saturating_sub(self.origin)),
            dur: microseconds(slice.duration),
            bind_id: slice
                .arrow
                .map(|(Arrow::Tail { launch, .. } | Arrow::Head { launch, .. })| launch),
            flow_out: matches!(slice.arrow, Some(Arrow::Tail { .. })),
            flow_in: matches!(slice.arrow, Some(Arrow::Head { .. })),
            args: &slice.details,
        };
        Ok(serde_json::to_writer(&mut self.output, &event)?)
    }

    fn value(&mut self, track: &Track, time: u64, value: f64) -> Result<()> {
        self.begin_event()?;
        let unit = Some(track.unit()).filter(|unit| !unit.is_empty()).unwrap_or("value");
        let ts = microseconds(time.saturating_sub(self.origin));
        let event = Counter { ph: "C", name: &track.name, pid: self.pid, ts, args: (unit, value) };
        Ok(serde_json::to_writer(&mut self.output, &event)?)
    }

    fn finish(&mut self) -> Result<()> {
        self.output.write_all(b"\n]}\n")?;
        Ok(self.output.flush()?)
    }
}
