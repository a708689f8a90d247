//! What tracing costs. The [`workloads`] run in one [`client`] program, under each [`Tracer`] in
//! turn. [`rounds`] interleaves the runs, and [`report`] holds the results against their targets.
//! [`counters`] and [`conversion`] stand apart: they measure the metric APIs and `pti-trace report`.

pub mod client;
pub mod conversion;
pub mod counters;
pub mod report;
pub mod rounds;
pub mod workloads;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

/// What watches a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tracer {
    None,
    /// A `zelTracer` whose callbacks do nothing: the least that a library on the tracing layer can cost.
    Empty,
    /// The same with the driver calls and clock readings that timing needs, but no records.
    Bare,
    Intel,
    Ours,
}

impl Tracer {
    pub const ALL: [Self; 5] = [Self::None, Self::Empty, Self::Bare, Self::Intel, Self::Ours];

    pub fn name(self) -> &'static str {
        match self {
            Self::None => "untraced",
            Self::Empty => "empty",
            Self::Bare => "bare",
            Self::Intel => "intel",
            Self::Ours => "ours",
        }
    }

    pub fn named(name: &str) -> Result<Self> {
        let found = Self::ALL.into_iter().find(|tracer| tracer.name() == name);
        found.with_context(|| format!("`{name}` is none of {:?}", Self::ALL.map(Self::name)))
    }
}

/// What one run of the client measured.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Sample {
    /// For each operation.
    pub wall_ns: f64,
    /// For each operation, over all threads of the process.
    pub cpu_ns: f64,
    /// Setting the callbacks and enabling the views.
    pub enable_ns: f64,
    /// Of resident memory, between the end of the warm-up and the end of the run.
    pub growth_bytes: f64,
}

impl Sample {
    pub fn mean(runs: &[Self]) -> Self {
        let mean =
            |figure: fn(&Self) -> f64| runs.iter().map(figure).sum::<f64>() / runs.len() as f64;
        Self {
            wall_ns: mean(|run| run.wall_ns),
            cpu_ns: mean(|run| run.cpu_ns),
            enable_ns: mean(|run| run.enable_ns),
            growth_bytes: mean(|run| run.growth_bytes),
        }
    }
}
