//! What tracing costs. The [`workloads`] run in one [`client`] program, or in the script of [`dpnp`],
//! under each [`Tracer`] in turn. [`rounds`] interleaves the runs, and [`report`] holds the results
//! against their targets. [`counters`] and [`conversion`] stand apart: they measure the metric APIs
//! and `pti-trace report`.

pub mod client;
pub mod conversion;
pub mod counters;
pub mod dpnp;
pub mod report;
pub mod rounds;
pub mod workloads;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

/// What watches a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tracer {
    None,
    Intel,
    Ours,
    /// `pti-trace run`, with its default views.
    PtiTrace,
    /// `pti-trace run --stacks`.
    Stacks,
    /// Our library, with `PTIX_WATCH=0`.
    Unwatched,
}

impl Tracer {
    pub const ALL: [Self; 6] =
        [Self::None, Self::Intel, Self::Ours, Self::PtiTrace, Self::Stacks, Self::Unwatched];

    pub fn name(self) -> &'static str {
        match self {
            Self::None => "untraced",
            Self::Intel => "intel",
            Self::Ours => "ours",
            Self::PtiTrace => "pti-trace",
            Self::Stacks => "stacks",
            Self::Unwatched => "unwatched",
        }
    }

    pub fn is_pti_trace(self) -> bool {
        matches!(self, Self::PtiTrace | Self::Stacks)
    }

    pub fn named(name: &str) -> Result<Self> {
        let found = Self::ALL.into_iter().find(|tracer| tracer.name() == name);
        found.with_context(|| format!("`{name}` is none of {:?}", Self::ALL.map(Self::name)))
    }
}

/// What one turn measured. The first five figures are for each operation.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Sample {
    pub wall_ns: f64,
    /// The CPU time of the launching thread.
    pub thread_ns: f64,
    /// The CPU time of all other threads but the emulated GPU's.
    pub others_ns: f64,
    /// What the emulated GPU executed.
    pub commands: f64,
    pub submissions: f64,
    pub overhead_records: f64,
    /// Setting the callbacks and enabling the views.
    pub enable_ns: f64,
    /// Of resident memory, during the turn.
    pub growth_bytes: f64,
    /// The kernels of one operation, where that is a whole sweep of a program.
    pub launches: f64,
}
