//! The records, as protobuf messages.
//!
//! Times are nanoseconds since 1970 on the host's real-time clock. Ids are the writer's choice and
//! hold within one file; 0 means none. Text that comes from the program is bytes, in any encoding.

mod callers;
mod counters;
mod memory;
mod process;
mod work;

pub use callers::*;
pub use counters::*;
pub use memory::*;
pub use process::*;
pub use work::*;

use prost::Oneof;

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
    #[prost(message, tag = "13")]
    Range(Range),
    #[prost(message, tag = "14")]
    RangeEnd(RangeEnd),
    #[prost(message, tag = "15")]
    ExternalId(ExternalId),
    #[prost(message, tag = "16")]
    Allocation(Allocation),
    #[prost(message, tag = "17")]
    Free(Free),
    #[prost(message, tag = "18")]
    Kernel(Kernel),
    #[prost(message, tag = "19")]
    Module(Module),
    #[prost(message, tag = "20")]
    Frame(Frame),
    #[prost(message, tag = "21")]
    Stack(Stack),
    #[prost(message, tag = "22")]
    KernelSample(KernelSample),
    #[prost(message, tag = "23")]
    Stalls(Stalls),
    #[prost(message, tag = "24")]
    Window(Window),
    #[prost(message, tag = "25")]
    Omission(Omission),
}

/// The tags of [`Record`]. A reader skips all others.
pub(crate) const KNOWN_TAGS: std::ops::RangeInclusive<u32> = 1..=25;
