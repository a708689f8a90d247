//! The tables of memory.

use super::source::{Definition, Rows, Source, row};
use crate::report::analysis::memory::{Level, Pool};
use crate::report::table::{Cell, Column, Unit::*};
use crate::report::trace::memory_label;
use itertools::Itertools;
use std::cmp::Reverse;

const POOL: Column = Column::new("memory", "Memory", Text);
const COUNT: Column = Column::new("allocations", "Allocations", Count).summed().spare(3);
const ALLOCATED: Column = Column::new("allocated_bytes", "Total", Bytes).summed().spare(2);
const PEAK: Column = Column::new("peak_bytes", "Peak", Bytes);
const LIVE: Column = Column::new("live_bytes", "Live", Bytes).summed().spare(1);
const NEVER_FREED: Column = Column::new("never_freed_bytes", "Never freed", Bytes).summed();

pub const MEMORY: Definition = (&[POOL, COUNT, ALLOCATED, PEAK, LIVE, NEVER_FREED], memory);

fn memory(source: &Source) -> Rows {
    let pools = source.analysis.memory.pools.iter();
    let pools = pools.sorted_by_key(|(pool, level)| (Reverse(level.peak), **pool));
    pools.map(|(pool, level)| [row![label(source, pool)], figures(level)].concat()).collect()
}

pub const ALLOCATIONS: Definition = (
    &[
        POOL,
        Column::new("range", "Range", Name),
        Column::new("line", "Line", Name),
        COUNT,
        ALLOCATED,
        PEAK,
        LIVE,
        NEVER_FREED,
    ],
    allocations,
);

fn allocations(source: &Source) -> Rows {
    let sites = source.analysis.memory.sites.iter();
    let sites = sites.sorted_by_key(|(key, level)| (Reverse(level.peak), **key));
    let rows = sites.map(|((pool, site), level)| {
        [row![label(source, pool), source.range(*site), source.line(*site)], figures(level)]
            .concat()
    });
    rows.collect()
}

/// Such as `GPU 0 shared`, or `host`.
fn label(source: &Source, pool: &Pool) -> String {
    let kind = memory_label(pool.kind);
    match pool.device {
        Some(device) => format!("{} {kind}", source.device(device)),
        None => source.on_host(&source.analysis.memory.hosts[pool.host], kind),
    }
}

fn figures(level: &Level) -> Vec<Cell> {
    let never_freed = (!level.is_unsettled).then_some(level.never_freed);
    row![level.allocations, level.allocated, level.peak, level.live, never_freed]
}
