//! Hardware counters: over time, for each kernel, and for each instruction.

use prost::Message;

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

/// A value for each counter of a set, over one run of a kernel.
#[derive(Clone, PartialEq, Message)]
pub struct KernelSample {
    #[prost(uint32, tag = "1")]
    pub set: u32,
    /// The kernel's name.
    #[prost(uint32, tag = "2")]
    pub name: u32,
    #[prost(double, repeated, tag = "3")]
    pub values: Vec<f64>,
}

/// How often one instruction of a kernel was found in each state. The counts of all records add up.
#[derive(Clone, PartialEq, Message)]
pub struct Stalls {
    #[prost(uint32, tag = "1")]
    pub device: u32,
    /// The kernel's name.
    #[prost(uint32, tag = "2")]
    pub name: u32,
    /// The instruction's place in the kernel's code.
    #[prost(uint64, tag = "3")]
    pub offset: u64,
    /// The names of the states.
    #[prost(uint32, repeated, tag = "4")]
    pub reasons: Vec<u32>,
    /// A count for each of them.
    #[prost(uint64, repeated, tag = "5")]
    pub counts: Vec<u64>,
}
