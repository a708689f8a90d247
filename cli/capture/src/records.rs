//! The records, as protobuf messages.
//!
//! Times are nanoseconds since 1970 on the host's real-time clock. Ids are the writer's choice and
//! hold within one file; 0 means none. Text that comes from the program is bytes, in any encoding.

use prost::{Enumeration, Message, Oneof};

/// One entry of a capture. What has an id is written before the first record that uses the id.
#[derive(Clone, PartialEq, Oneof)]
pub enum Record {
    #[prost(message, tag = "1")]
    Process(Process),
    #[prost(message, tag = "2")]
    Name(Name),
    #[prost(message, tag = "3")]
    Thread(Thread),
    #[prost(message, tag = "4")]
    Device(Device),
    #[prost(message, tag = "5")]
    Queue(Queue),
    #[prost(message, tag = "6")]
    Operation(Operation),
    #[prost(message, tag = "7")]
    Call(Call),
    #[prost(message, tag = "8")]
    CounterSet(CounterSet),
    #[prost(message, tag = "9")]
    Sample(Sample),
    #[prost(message, tag = "10")]
    Loss(Loss),
    #[prost(message, tag = "11")]
    Note(Note),
    #[prost(message, tag = "12")]
    End(End),
}

/// The tags of [`Record`]. A reader skips all others.
pub(crate) const KNOWN_TAGS: std::ops::RangeInclusive<u32> = 1..=12;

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

/// A GPU or one of its tiles. Processes of one host share it if address and UUID are equal.
#[derive(Clone, PartialEq, Message)]
pub struct Device {
    #[prost(uint32, tag = "1")]
    pub id: u32,
    #[prost(bytes = "vec", tag = "2")]
    pub name: Vec<u8>,
    #[prost(string, tag = "3")]
    pub pci_address: String,
    #[prost(bytes = "vec", tag = "4")]
    pub uuid: Vec<u8>,
}

/// A command queue or an immediate list. It may be written again once more is known of it.
#[derive(Clone, Copy, PartialEq, Message)]
pub struct Queue {
    #[prost(uint32, tag = "1")]
    pub id: u32,
    /// 0 while only barriers have run on it, whose records name no device.
    #[prost(uint32, tag = "2")]
    pub device: u32,
    #[prost(uint32, tag = "3")]
    pub engine_ordinal: u32,
    #[prost(uint32, tag = "4")]
    pub engine_index: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Enumeration)]
pub enum OperationKind {
    Unknown = 0,
    Kernel = 1,
    Copy = 2,
    Fill = 3,
    Barrier = 4,
}

/// Where an allocation lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Enumeration)]
pub enum Memory {
    Unknown = 0,
    /// Host memory that the driver did not allocate.
    Pageable = 1,
    Host = 2,
    Device = 3,
    Shared = 4,
}

/// One run of something on a device.
#[derive(Clone, Copy, PartialEq, Message)]
pub struct Operation {
    #[prost(enumeration = "OperationKind", tag = "1")]
    pub kind: i32,
    #[prost(uint32, tag = "2")]
    pub name: u32,
    #[prost(uint32, tag = "3")]
    pub queue: u32,
    /// The thread that appended it.
    #[prost(uint32, tag = "4")]
    pub thread: u32,
    /// Shared with the calls that appended it.
    #[prost(uint32, tag = "5")]
    pub correlation: u32,
    #[prost(fixed64, tag = "6")]
    pub start: u64,
    #[prost(uint64, tag = "7")]
    pub duration: u64,
    /// How long before `start` it was added to its list.
    #[prost(uint64, optional, tag = "8")]
    pub since_append: Option<u64>,
    /// How long before `start` its list was handed to the device.
    #[prost(uint64, optional, tag = "9")]
    pub since_submit: Option<u64>,
    #[prost(message, optional, tag = "10")]
    pub geometry: Option<Geometry>,
    /// The size of a copy or fill.
    #[prost(uint64, tag = "11")]
    pub bytes: u64,
    #[prost(enumeration = "Memory", tag = "12")]
    pub source: i32,
    #[prost(enumeration = "Memory", tag = "13")]
    pub destination: i32,
    /// The other device of a copy between peers.
    #[prost(uint32, tag = "14")]
    pub peer: u32,
    /// The name of the source file that submitted a kernel.
    #[prost(uint32, tag = "15")]
    pub file: u32,
    #[prost(uint32, tag = "16")]
    pub line: u32,
}

/// How a kernel was launched. Zero means unknown.
#[derive(Clone, Copy, PartialEq, Message)]
pub struct Geometry {
    #[prost(uint32, tag = "1")]
    pub groups_x: u32,
    #[prost(uint32, tag = "2")]
    pub groups_y: u32,
    #[prost(uint32, tag = "3")]
    pub groups_z: u32,
    #[prost(uint32, tag = "4")]
    pub size_x: u32,
    #[prost(uint32, tag = "5")]
    pub size_y: u32,
    #[prost(uint32, tag = "6")]
    pub size_z: u32,
    #[prost(uint32, tag = "7")]
    pub local_memory_bytes: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Enumeration)]
pub enum CallKind {
    Unknown = 0,
    Runtime = 1,
    Driver = 2,
    /// A driver call in which the host waited for a device, unless it is written as `Driver`.
    Wait = 3,
    /// A collective operation.
    Communication = 4,
}

/// Time that a thread spent in a function.
#[derive(Clone, Copy, PartialEq, Message)]
pub struct Call {
    #[prost(enumeration = "CallKind", tag = "1")]
    pub kind: i32,
    #[prost(uint32, tag = "2")]
    pub name: u32,
    #[prost(uint32, tag = "3")]
    pub thread: u32,
    #[prost(uint32, tag = "4")]
    pub correlation: u32,
    #[prost(fixed64, tag = "5")]
    pub start: u64,
    #[prost(uint64, tag = "6")]
    pub duration: u64,
    /// What the function returned, such as a `ze_result_t`.
    #[prost(uint32, tag = "7")]
    pub result: u32,
    #[prost(uint64, tag = "8")]
    pub bytes_sent: u64,
    #[prost(uint64, tag = "9")]
    pub bytes_received: u64,
    #[prost(uint64, tag = "10")]
    pub communicator: u64,
}

/// Counters that are sampled together: a metric group on one tile.
#[derive(Clone, PartialEq, Message)]
pub struct CounterSet {
    #[prost(uint32, tag = "1")]
    pub id: u32,
    #[prost(uint32, tag = "2")]
    pub device: u32,
    /// None on a device without tiles.
    #[prost(uint32, optional, tag = "3")]
    pub tile: Option<u32>,
    #[prost(string, tag = "4")]
    pub group: String,
    #[prost(message, repeated, tag = "5")]
    pub counters: Vec<Counter>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Counter {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(string, tag = "2")]
    pub unit: String,
}

/// A value for each counter of a set, in its order.
#[derive(Clone, PartialEq, Message)]
pub struct Sample {
    #[prost(uint32, tag = "1")]
    pub set: u32,
    #[prost(fixed64, tag = "2")]
    pub time: u64,
    #[prost(double, repeated, tag = "3")]
    pub values: Vec<f64>,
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
}
