//! The process, its names and threads, and what it has to say of its capture.

use prost::Message;

/// Who wrote the file. It is the first record.
#[derive(Clone, PartialEq, Message)]
pub struct Process {
    #[prost(bytes = "vec", tag = "1")]
    pub host: Vec<u8>,
    #[prost(uint32, tag = "2")]
    pub pid: u32,
    /// Its rank under an MPI launcher.
    #[prost(uint32, optional, tag = "3")]
    pub rank: Option<u32>,
    #[prost(bytes = "vec", repeated, tag = "4")]
    pub command: Vec<Vec<u8>>,
    /// When the file was begun. With host and pid, it tells this capture from every other.
    #[prost(fixed64, tag = "5")]
    pub start: u64,
}

/// The text of a name id. `Writer::name` writes these.
#[derive(Clone, PartialEq, Message)]
pub struct Name {
    #[prost(uint32, tag = "1")]
    pub id: u32,
    #[prost(bytes = "vec", tag = "2")]
    pub text: Vec<u8>,
}

/// A thread's name. A thread needs none, and the last one holds.
#[derive(Clone, PartialEq, Message)]
pub struct Thread {
    /// The system's id.
    #[prost(uint32, tag = "1")]
    pub id: u32,
    #[prost(bytes = "vec", tag = "2")]
    pub name: Vec<u8>,
}

/// Records that are missing. The counts of all losses with one reason add up.
#[derive(Clone, PartialEq, Message)]
pub struct Loss {
    /// A sentence, with the remedy.
    #[prost(string, tag = "1")]
    pub reason: String,
    #[prost(uint64, tag = "2")]
    pub count: u64,
    /// Records may be missing, but nothing tells whether they are.
    #[prost(bool, tag = "3")]
    pub uncertain: bool,
}

/// A sentence for the user.
#[derive(Clone, PartialEq, Message)]
pub struct Note {
    #[prost(string, tag = "1")]
    pub text: String,
    /// It explains why there are no GPU operations, and is shown only if there are none.
    #[prost(bool, tag = "2")]
    pub only_if_empty: bool,
}

/// The process wrote all that it had so far. It may go on, as after an `exec` that failed. A capture
/// whose last record is another is that of a crash, or still grows.
#[derive(Clone, Copy, PartialEq, Message)]
pub struct End {
    #[prost(fixed64, tag = "1")]
    pub time: u64,
    /// Operations in flight, which are lost if this is the last record.
    #[prost(uint64, tag = "2")]
    pub unfinished: u64,
    /// What was about to end the process: Linux's number of a signal, Windows' code of an exception,
    /// or 0.
    #[prost(uint32, tag = "3")]
    pub signal: u32,
}

/// Recording began or stopped. A capture with none of these was recorded from its start to its end.
#[derive(Clone, Copy, PartialEq, Message)]
pub struct Window {
    #[prost(fixed64, tag = "1")]
    pub time: u64,
    #[prost(bool, tag = "2")]
    pub is_open: bool,
}

/// The user's options leave out some kernels, copies or fills, so a device may be busy in a gap.
#[derive(Clone, Copy, PartialEq, Message)]
pub struct Omission {}
