//! Allocations and frees.

use prost::{Enumeration, Message};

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

/// Memory that the program got from the driver.
#[derive(Clone, Copy, PartialEq, Message)]
pub struct Allocation {
    #[prost(fixed64, tag = "1")]
    pub time: u64,
    #[prost(uint32, tag = "2")]
    pub thread: u32,
    /// Shared with the call that allocated it.
    #[prost(uint32, tag = "3")]
    pub correlation: u32,
    #[prost(uint64, tag = "4")]
    pub address: u64,
    #[prost(uint64, tag = "5")]
    pub bytes: u64,
    #[prost(enumeration = "Memory", tag = "6")]
    pub kind: i32,
    /// 0 for memory that belongs to no device.
    #[prost(uint32, tag = "7")]
    pub device: u32,
    /// The innermost range that was open on the thread.
    #[prost(uint32, tag = "8")]
    pub range: u32,
    /// The stack that asked for it.
    #[prost(uint32, tag = "9")]
    pub stack: u32,
}

/// The end of the [`Allocation`] at that address, which may be from before tracing began.
#[derive(Clone, Copy, PartialEq, Message)]
pub struct Free {
    #[prost(fixed64, tag = "1")]
    pub time: u64,
    #[prost(uint32, tag = "2")]
    pub thread: u32,
    #[prost(uint32, tag = "3")]
    pub correlation: u32,
    #[prost(uint64, tag = "4")]
    pub address: u64,
}
