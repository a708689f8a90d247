//! Who asked for the work: the program's ranges, its own ids, and its stacks.

use prost::{Enumeration, Message};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Enumeration)]
pub enum RangeKind {
    Unknown = 0,
    /// It ends before the range around it does.
    Task = 1,
    /// It may overlap others.
    Event = 2,
    /// A moment, which has no [`RangeEnd`].
    Marker = 3,
}

/// The start of a phase that the program has named. One that never ends lasts as long as the capture.
#[derive(Clone, Copy, PartialEq, Message)]
pub struct Range {
    /// Ids count up from 1.
    #[prost(uint32, tag = "1")]
    pub id: u32,
    /// The innermost range that was open on the thread.
    #[prost(uint32, tag = "2")]
    pub parent: u32,
    #[prost(enumeration = "RangeKind", tag = "3")]
    pub kind: i32,
    #[prost(uint32, tag = "4")]
    pub name: u32,
    /// The name of the library or program that it is from.
    #[prost(uint32, tag = "5")]
    pub domain: u32,
    #[prost(uint32, tag = "6")]
    pub thread: u32,
    #[prost(fixed64, tag = "7")]
    pub start: u64,
}

/// The end of a [`Range`].
#[derive(Clone, Copy, PartialEq, Message)]
pub struct RangeEnd {
    #[prost(uint32, tag = "1")]
    pub id: u32,
    #[prost(fixed64, tag = "2")]
    pub time: u64,
}

/// An id that the program had pushed. It comes just before the call with that correlation id.
#[derive(Clone, Copy, PartialEq, Message)]
pub struct ExternalId {
    #[prost(uint32, tag = "1")]
    pub correlation: u32,
    /// A `pti_view_external_kind`.
    #[prost(uint32, tag = "2")]
    pub kind: u32,
    #[prost(uint64, tag = "3")]
    pub id: u64,
}

/// A program or library that native frames lie in.
#[derive(Clone, PartialEq, Message)]
pub struct Module {
    #[prost(uint32, tag = "1")]
    pub id: u32,
    #[prost(bytes = "vec", tag = "2")]
    pub path: Vec<u8>,
    #[prost(bytes = "vec", tag = "3")]
    pub build_id: Vec<u8>,
}

/// One function of a stack. A native one is written again, after the run, once its name is known.
#[derive(Clone, Copy, PartialEq, Message)]
pub struct Frame {
    #[prost(uint32, tag = "1")]
    pub id: u32,
    /// The frame that called it.
    #[prost(uint32, tag = "2")]
    pub caller: u32,
    /// The function's name.
    #[prost(uint32, tag = "3")]
    pub function: u32,
    /// The name of its source file.
    #[prost(uint32, tag = "4")]
    pub file: u32,
    #[prost(uint32, tag = "5")]
    pub line: u32,
    /// 0 for a Python frame.
    #[prost(uint32, tag = "6")]
    pub module: u32,
    /// The address of its call, as the module's file counts addresses.
    #[prost(uint64, tag = "7")]
    pub offset: u64,
}

/// Where a thread was. Each distinct stack is written once.
#[derive(Clone, Copy, PartialEq, Message)]
pub struct Stack {
    #[prost(uint32, tag = "1")]
    pub id: u32,
    /// The innermost Python frame.
    #[prost(uint32, tag = "2")]
    pub python: u32,
    /// The innermost native frame.
    #[prost(uint32, tag = "3")]
    pub native: u32,
}
