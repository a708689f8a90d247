//! The tables of the report, made from the analysis. `docs/report.md` says what each one means.

mod devices;
mod host;
mod kernels;
mod memory;
mod overview;
mod sites;
mod source;

pub use overview::loss;

use super::analysis::Analysis;
use super::table::Table;
use super::trace::Trace;
use clap::ValueEnum;
use itertools::Itertools;
use source::{Definition, Source};

/// The tables, in the order of the summary.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Name {
    /// What was recorded, and for how long
    Trace,
    /// The faults, each with the time at stake and a remedy
    Findings,
    /// How busy each device was
    Devices,
    /// Why each device was idle
    Idle,
    /// The idle time, by what came before it and where
    Gaps,
    /// The kernels, by name
    Kernels,
    /// The kernels, by launch shape, with their properties
    Shapes,
    /// The hardware counters of each kernel
    Counters,
    /// The stalls of each kernel
    Stalls,
    /// The copies and fills
    Transfers,
    /// The GPU time of each range
    Ranges,
    /// The GPU time of each source line
    Lines,
    /// The collectives
    Collectives,
    /// The waits of each thread
    Waits,
    /// The host's other time in the runtime and the driver
    Calls,
    /// The peak, live and never freed memory
    Memory,
    /// The same, by range and source line
    Allocations,
    /// Lost records, and notes
    Remarks,
}

impl Name {
    pub fn key(self) -> &'static str {
        self.definition().0
    }

    fn definition(self) -> (&'static str, Definition) {
        match self {
            Self::Trace => ("trace", overview::TRACE),
            Self::Findings => ("findings", overview::FINDINGS),
            Self::Devices => ("devices", devices::DEVICES),
            Self::Idle => ("idle", devices::IDLE),
            Self::Gaps => ("gaps", devices::GAPS),
            Self::Kernels => ("kernels", kernels::KERNELS),
            Self::Shapes => ("shapes", kernels::SHAPES),
            Self::Counters => ("counters", kernels::COUNTERS),
            Self::Stalls => ("stalls", kernels::STALLS),
            Self::Transfers => ("transfers", kernels::TRANSFERS),
            Self::Ranges => ("ranges", sites::RANGES),
            Self::Lines => ("lines", sites::LINES),
            Self::Collectives => ("collectives", host::COLLECTIVES),
            Self::Waits => ("waits", host::WAITS),
            Self::Calls => ("calls", host::CALLS),
            Self::Memory => ("memory", memory::MEMORY),
            Self::Allocations => ("allocations", memory::ALLOCATIONS),
            Self::Remarks => ("remarks", overview::REMARKS),
        }
    }

    pub fn build(self, trace: &Trace, analysis: &Analysis) -> Table {
        let (name, (columns, rows)) = self.definition();
        let rows = rows(&Source { trace, analysis, has_hosts: trace.host_count() > 1 });
        debug_assert!(rows.iter().all(|row| row.len() == columns.len()), "{name}");
        Table { name, columns, rows }
    }
}

/// The tables with those names, each once. No names stand for all.
pub fn build(trace: &Trace, analysis: &Analysis, names: &[Name]) -> Vec<Table> {
    let names = if names.is_empty() { Name::value_variants() } else { names };
    names.iter().unique_by(|name| name.key()).map(|name| name.build(trace, analysis)).collect()
}
