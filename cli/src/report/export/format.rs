//! What a timeline is made of, whatever the kind of file.

use crate::report::trace::{DeviceId, Process};
use anyhow::Result;

/// A kind of file. A process comes before its tracks, and a track before what is on it.
pub trait Format {
    /// Whether it is drawn by a viewer. A table has each record once, and no rows derived from them.
    const IS_DRAWN: bool;
    /// Whether the file holds each text once. If not, long stacks would make up most of it.
    const SHARES_TEXTS: bool;

    /// Prepares a text that many slices may use.
    fn intern(&mut self, role: Role, text: &str) -> Result<TextId>;
    /// Begins a process, whose `pid` differs from that of every other.
    fn process(&mut self, process: &Process, pid: u32) -> Result<()>;
    fn track(&mut self, track: &Track) -> Result<()>;
    fn slice(&mut self, track: &Track, slice: &Slice) -> Result<()>;
    fn value(&mut self, track: &Track, time: u64, value: f64) -> Result<()>;
    fn finish(&mut self) -> Result<()>;
}

/// What [`Format::intern`] gave.
pub type TextId = usize;

/// What a text is used as.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    Name,
    Detail,
}

/// A row of the timeline. Its slices nest or follow each other, and never overlap in part.
pub struct Track {
    /// A number that no other track has. It is a thread's own id, where that is free.
    pub id: u32,
    /// Tracks are shown in the rising order of this number.
    pub order: u32,
    pub name: String,
    pub kind: TrackKind,
    /// Which row of a thread or queue it is. Those above 0 take what would overlap.
    pub lane: usize,
    pub device: Option<DeviceId>,
    pub group: Option<Group>,
}

/// Tracks that a viewer folds into one row.
pub struct Group {
    /// Groups with one name are the same.
    pub name: String,
    pub order: u32,
}

pub enum TrackKind {
    /// The first lane of a thread.
    Thread,
    Queue {
        id: u32,
    },
    /// A hardware counter, whose full name includes those of its device and its group.
    Counter {
        full_name: String,
        unit: String,
    },
    /// The bytes that are allocated.
    Memory,
    Other,
}

pub struct Slice<'a> {
    pub category: Category,
    pub name: TextId,
    pub start: u64,
    pub duration: u64,
    pub arrow: Option<Arrow>,
    /// What a viewer shows of it when it is selected.
    pub details: &'a [(Key, Detail)],
}

/// Defines an enum, with the word that each variant has in a file.
macro_rules! labelled {
    ($(#[$doc:meta])* $name:ident { $($(#[$own:meta])* $variant:ident = $label:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq)]
        pub enum $name { $($(#[$own])* $variant,)* }

        impl $name {
            pub const LABELS: &[&str] = &[$($label),*];

            pub fn label(self) -> &'static str {
                Self::LABELS[self as usize]
            }
        }
    };
}

labelled! {
    /// What a slice stands for.
    Category {
        Kernel = "kernel",
        Copy = "copy",
        Fill = "fill",
        Barrier = "barrier",
        Runtime = "runtime",
        Driver = "driver",
        Wait = "wait",
        Communication = "communication",
        /// Stands for a launching call that has no record.
        Launch = "launch",
        Warning = "warning",
        Range = "range",
        Marker = "marker",
        Allocation = "allocation",
        Free = "free",
        Idle = "idle",
        Pause = "pause",
        /// A device's operations again, on the row for all its work.
        Work = "work",
        /// A range again, over the operations that it launched.
        DeviceRange = "device_range",
        /// A marker again, on a row where no longer slice hides it.
        MarkerCopy = "marker_copy",
        /// A kind that a later release added.
        Other = "other",
    }
}

labelled! {
    /// Which detail it is. Those before `Operations` are the CSV's last columns, in their order.
    Key {
        Thread = "thread",
        Correlation = "correlation",
        Queued = "queued_ns",
        Groups = "groups",
        GroupSize = "group_size",
        LocalBytes = "local_memory_bytes",
        Bytes = "bytes",
        From = "from",
        To = "to",
        Peer = "peer",
        BytesReceived = "bytes_received",
        Communicator = "communicator",
        Result = "result",
        File = "file",
        Line = "line",
        FullName = "full_name",
        Range = "range",
        Domain = "domain",
        ExternalIds = "external_ids",
        Stack = "stack",
        Subject = "subject",
        SimdWidth = "simd_width",
        PrivateBytes = "private_bytes",
        SpillBytes = "spill_bytes",
        Registers = "registers",
        Address = "address",
        Memory = "memory",
        Operations = "operations",
    }
}

/// One end of the arrows from a launch to its operations.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Arrow {
    Tail { launch: u64, count: u32 },
    Head { launch: u64, index: u32 },
}

pub enum Detail {
    Number(u64),
    Shared(TextId),
    /// A text of our own, which needs no escaping.
    Plain(String),
    Triple([u32; 3]),
}

/// Writes a triple as `8x1x1`, for the formats that have no short way to write a list.
pub fn spell_triple([x, y, z]: [u32; 3], text: &mut String) {
    for (separator, number) in [("", x), ("x", y), ("x", z)] {
        text.extend([separator, itoa::Buffer::new().format(number)]);
    }
}
