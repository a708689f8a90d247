//! Simulated hardware counters. The engine tells each device's [`Monitor`] when work begins and
//! ends; samples, queries, traces and engine activity all derive from that.
//!
//! - [`totals`]: what is counted. [`formula`]: how a metric's value follows from it.
//! - [`catalog`], [`prototypes`]: the groups and programmable metrics on offer.
//! - [`stream`]: what streamers and tracers collect. [`raw`]: its bytes. [`calculate`]: its values.

pub mod calculate;
pub mod catalog;
pub mod code;
pub mod formula;
mod monitor;
pub mod prototypes;
pub mod raw;
pub mod stream;
pub mod totals;

pub use monitor::{Monitor, Site, is_counting, overflow, sample_ahead};
