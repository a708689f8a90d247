//! What a timeline is made of, whatever the kind of file.

use crate::report::trace::{DeviceId, NameId, Process};
use anyhow::Result;
use pti_capture::Geometry;

/// A kind of file. A process comes before its tracks, and a track before what is on it.
pub trait Format {
    /// Begins a process, whose `pid` differs from that of every other.
    fn process(&mut self, process: &Process, pid: u32) -> Result<()>;
    fn track(&mut self, track: &Track) -> Result<()>;
    fn slice(&mut self, track: &Track, slice: &Slice) -> Result<()>;
    fn value(&mut self, track: &Track, time: u64, value: f64) -> Result<()>;
    fn finish(&mut self) -> Result<()>;
}

/// A row of the timeline. Its slices nest or follow each other, and never overlap in part.
pub struct Track {
    /// A number that no other track has. It is a thread's own id, where that is free.
    pub id: u32,
    pub name: String,
    pub kind: TrackKind,
    /// Which row of a thread or queue it is. Those above 0 take what would overlap.
    pub lane: usize,
    pub device: Option<DeviceId>,
}

impl Track {
    /// The unit of a counter's track. It is empty for any other.
    pub fn unit(&self) -> &str {
        if let TrackKind::Counter { unit } = &self.kind { unit } else { "" }
    }
}

pub enum TrackKind {
    Thread,
    Queue { id: u32 },
    Counter { unit: String },
    Warnings,
}

pub struct Slice<'a> {
    pub category: Category,
    pub name: Name<'a>,
    pub start: u64,
    pub duration: u64,
    pub arrow: Option<Arrow>,
    pub details: Details<'a>,
}

#[derive(Clone, Copy)]
pub enum Name<'a> {
    Known(NameId),
    Text(&'a str),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Category {
    Kernel,
    Copy,
    Fill,
    Barrier,
    Runtime,
    Driver,
    Wait,
    Communication,
    /// Stands for a launching call that has no record.
    Launch,
    Warning,
    /// A kind that a later release added.
    Other,
}

impl Category {
    pub const LABELS: [&str; 11] = [
        "kernel",
        "copy",
        "fill",
        "barrier",
        "runtime",
        "driver",
        "wait",
        "communication",
        "launch",
        "warning",
        "other",
    ];

    pub fn label(self) -> &'static str {
        Self::LABELS[self as usize]
    }
}

/// One end of the arrows from a launch to its operations.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Arrow {
    Tail { launch: u64, count: u32 },
    Head { launch: u64, index: u32 },
}

/// What a viewer shows of a slice that is selected.
#[derive(Default)]
pub struct Details<'a> {
    pub thread: Option<u32>,
    pub correlation: Option<u32>,
    pub queued_ns: Option<u64>,
    pub geometry: Option<Geometry>,
    pub bytes: Option<u64>,
    pub from: Option<&'a str>,
    pub to: Option<&'a str>,
    pub peer: Option<&'a str>,
    pub bytes_received: Option<u64>,
    pub communicator: Option<u64>,
    pub result: Option<u32>,
    pub file: Option<&'a str>,
    pub line: Option<u32>,
}

#[derive(Clone, Copy, serde::Serialize)]
#[serde(untagged)]
pub enum Detail<'a> {
    Number(u64),
    Text(&'a str),
    Triple([u32; 3]),
}

impl<'a> Details<'a> {
    pub const KEYS: [&'static str; 15] = [
        "thread",
        "correlation",
        "queued_ns",
        "groups",
        "group_size",
        "local_memory_bytes",
        "bytes",
        "from",
        "to",
        "peer",
        "bytes_received",
        "communicator",
        "result",
        "file",
        "line",
    ];

    /// The details, in the order of [`Self::KEYS`].
    pub fn values(&self) -> [Option<Detail<'a>>; 15] {
        let small = |number: Option<u32>| number.map(|number| Detail::Number(number.into()));
        let known = |triple: [u32; 3]| (triple != [0; 3]).then_some(Detail::Triple(triple));
        [
            small(self.thread),
            small(self.correlation),
            self.queued_ns.map(Detail::Number),
            self.geometry.and_then(|it| known([it.groups_x, it.groups_y, it.groups_z])),
            self.geometry.and_then(|it| known([it.size_x, it.size_y, it.size_z])),
            small(self.geometry.map(|it| it.local_memory_bytes)),
            self.bytes.map(Detail::Number),
            self.from.map(Detail::Text),
            self.to.map(Detail::Text),
            self.peer.map(Detail::Text),
            self.bytes_received.map(Detail::Number),
            self.communicator.map(Detail::Number),
            small(self.result),
            self.file.map(Detail::Text),
            small(self.line),
        ]
    }
}

/// Writes a triple as `8x1x1`, for the formats that have no short way to write a list.
pub fn spell_triple([x, y, z]: [u32; 3], text: &mut String) {
    for (separator, number) in [("", x), ("x", y), ("x", z)] {
        text.extend([separator, itoa::Buffer::new().format(number)]);
    }
}
