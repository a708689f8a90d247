//! The calls for hardware counters. Each object that they make is destroyed when it is dropped.

mod calculate;
mod programmable;
mod queries;
mod streams;

mod engines;
mod groups;

mod device;

mod values;

pub use calculate::TileValues;
pub use device::{PrivateContext, RootDevice};
pub use engines::EngineGroup;
pub use groups::{Group, Metric};
pub use programmable::MetricDefinition;
pub use queries::{QueryPool, QuerySlot};
pub use streams::{Decoded, MetricTracer, Streamer};
