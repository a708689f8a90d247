//! The devices, what ran on them, and the calls that the host made.

use super::memory::Memory;
use prost::{Enumeration, Message};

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
    /// Which tile of its GPU it is. None for a whole GPU.
    #[prost(uint32, optional, tag = "5")]
    pub tile: Option<u32>,
    /// How many threads its vector engines run at once. Zero means unknown.
    #[prost(uint32, tag = "6")]
    pub hardware_threads: u32,
}

/// A command queue or an immediate list. It may be written again once more is known of it.
#[derive(Clone, Copy, PartialEq, Message)]
pub struct Queue {
    #[prost(uint32, tag = "1")]
    pub id: u32,
    /// 0 while it is unknown, as it can be in older captures for a queue that ran only barriers.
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
    /// The innermost range that was open on the thread.
    #[prost(uint32, tag = "17")]
    pub range: u32,
    /// The stack that asked for it.
    #[prost(uint32, tag = "18")]
    pub stack: u32,
    /// The [`Kernel`] that it runs.
    #[prost(uint32, tag = "19")]
    pub kernel: u32,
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
    /// The innermost range that was open on the thread.
    #[prost(uint32, tag = "11")]
    pub range: u32,
    /// The stack that asked for it.
    #[prost(uint32, tag = "12")]
    pub stack: u32,
    /// The name of the kernel that it builds or creates. Several are joined by a line break.
    #[prost(uint32, tag = "13")]
    pub subject: u32,
}

/// What the compiler made of a kernel. Zero means none, or that the driver does not tell.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Message)]
pub struct Kernel {
    #[prost(uint32, tag = "1")]
    pub id: u32,
    #[prost(uint32, tag = "2")]
    pub name: u32,
    /// Work-items in one hardware thread.
    #[prost(uint32, tag = "3")]
    pub simd_width: u32,
    #[prost(uint32, tag = "4")]
    pub private_bytes: u32,
    /// Registers that did not fit, and live in memory.
    #[prost(uint32, tag = "5")]
    pub spill_bytes: u32,
    #[prost(uint32, tag = "6")]
    pub local_bytes: u32,
    /// Registers of one hardware thread.
    #[prost(uint32, tag = "7")]
    pub registers: u32,
}
