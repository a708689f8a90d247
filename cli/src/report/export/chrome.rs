//! The Chrome trace format: JSON, with one event on each line.
//!
//! It knows only processes and their threads. So the devices' tracks are the threads of a made-up
//! process, and each group of hardware counters is a process too.

use super::format::{Arrow, Detail, Format, Key, Role, Slice, TextId, Track, TrackKind};
use crate::report::trace::{Process, Trace};
use anyhow::Result;
use rustc_hash::FxHashMap;
use serde::{Serialize, Serializer};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};
use std::io::Write;

/// The name of the devices' process. Perfetto ignores a process's sort index, but puts one of just
/// this name first.
const DEVICES: &str = "Gpu";
const FIRST_MADE_UP_PID: u32 = 9_000_000;

pub struct Chrome<W> {
    output: W,
    texts: Vec<Box<RawValue>>,
    /// The time that is written as 0. Readers hold times as doubles, which would round times since
    /// 1970 to 256 ns.
    origin: u64,
    pid: u32,
    /// The process of each track, by the track's id.
    pids: FxHashMap<u32, u32>,
    made_up: FxHashMap<String, u32>,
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
    args: Details<'a>,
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

struct Details<'a> {
    details: &'a [(Key, Detail)],
    texts: &'a [Box<RawValue>],
}

impl Serialize for Details<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use serde::ser::SerializeMap;
        let mut map = serializer.serialize_map(Some(self.details.len()))?;
        for (key, detail) in self.details {
            map.serialize_key(key.label())?;
            match detail {
                Detail::Number(number) => map.serialize_value(number)?,
                Detail::Shared(id) => map.serialize_value(&self.texts[*id])?,
                Detail::Plain(text) => map.serialize_value(text)?,
                Detail::Triple(triple) => map.serialize_value(triple)?,
            }
        }
        map.end()
    }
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
        let (texts, pids, made_up) = Default::default();
        Ok(Self { output, texts, origin, pid: 0, pids, made_up, separator: b"\n" })
    }

    fn begin_event(&mut self) -> Result<()> {
        Ok(self.output.write_all(std::mem::replace(&mut self.separator, b",\n"))?)
    }

    /// Gives a `process` or a `thread` its name and its place.
    fn declare(&mut self, what: &str, [pid, tid]: [u32; 2], name: &str, order: u32) -> Result<()> {
        let facts = [("name", Value::from(name)), ("sort_index", order.into())];
        facts.into_iter().try_for_each(|(key, value)| {
            self.begin_event()?;
            let name = format!("{what}_{key}");
            let event =
                json!({"ph": "M", "name": name, "pid": pid, "tid": tid, "args": {key: value}});
            Ok(serde_json::to_writer(&mut self.output, &event)?)
        })
    }

    /// The id of the made-up process with that name.
    fn made_up(&mut self, name: &str, order: u32) -> Result<u32> {
        if let Some(&pid) = self.made_up.get(name) {
            return Ok(pid);
        }
        let pid = FIRST_MADE_UP_PID + self.made_up.len() as u32;
        self.made_up.insert(name.into(), pid);
        self.declare("process", [pid, pid], name, order)?;
        Ok(pid)
    }
}

impl<W: Write> Format for Chrome<W> {
    const IS_DRAWN: bool = true;
    const SHARES_TEXTS: bool = false;

    fn intern(&mut self, _: Role, text: &str) -> Result<TextId> {
        self.texts.push(to_raw_value(text)?);
        Ok(self.texts.len() - 1)
    }

    fn process(&mut self, process: &Process, pid: u32) -> Result<()> {
        self.pid = pid;
        self.declare("process", [pid, pid], &process.label(), 1)
    }

    fn track(&mut self, track: &Track) -> Result<()> {
        let pid = match (&track.kind, &track.group) {
            (TrackKind::Counter { .. }, Some(group)) => self.made_up(&group.name, group.order)?,
            _ if track.device.is_some() => self.made_up(DEVICES, 0)?,
            _ => self.pid,
        };
        self.pids.insert(track.id, pid);
        let name = match (&track.kind, track.lane) {
            (TrackKind::Counter { .. } | TrackKind::Memory, _) => return Ok(()),
            // Viewers add a thread's id to its name.
            (TrackKind::Thread, _) => {
                track.name.strip_suffix(&format!(" {}", track.id)).unwrap_or(&track.name).into()
            }
            (_, 0) => track.name.clone(),
            (_, lane) => format!("{}, row {}", track.name, lane + 1),
        };
        self.declare("thread", [pid, track.id], &name, track.order)
    }

    fn slice(&mut self, track: &Track, slice: &Slice) -> Result<()> {
        self.begin_event()?;
        let event = Complete {
            ph: "X",
            cat: slice.category.label(),
            name: &self.texts[slice.name],
            pid: self.pids[&track.id],
            tid: track.id,
            ts: microseconds(slice.start.saturating_sub(self.origin)),
            dur: microseconds(slice.duration),
            bind_id: slice
                .arrow
                .map(|(Arrow::Tail { launch, .. } | Arrow::Head { launch, .. })| launch),
            flow_out: matches!(slice.arrow, Some(Arrow::Tail { .. })),
            flow_in: matches!(slice.arrow, Some(Arrow::Head { .. })),
            args: Details { details: slice.details, texts: &self.texts },
        };
        Ok(serde_json::to_writer(&mut self.output, &event)?)
    }

    fn value(&mut self, track: &Track, time: u64, value: f64) -> Result<()> {
        self.begin_event()?;
        let (name, unit) = match &track.kind {
            TrackKind::Counter { full_name, unit } if unit.is_empty() => (full_name, "value"),
            TrackKind::Counter { full_name, unit } => (full_name, unit.as_str()),
            _ => (&track.name, "bytes"),
        };
        let (pid, ts) = (self.pids[&track.id], microseconds(time.saturating_sub(self.origin)));
        let event = Counter { ph: "C", name, pid, ts, args: (unit, value) };
        Ok(serde_json::to_writer(&mut self.output, &event)?)
    }

    fn finish(&mut self) -> Result<()> {
        self.output.write_all(b"\n]}\n")?;
        Ok(self.output.flush()?)
    }
}
