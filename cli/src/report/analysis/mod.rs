//! What the selected records add up to.
//!
//! One reading of the captures sums up what needs no order, which is the [`work`] and the
//! [`counters`]. It also notes what happened when. The [`sweep`] then goes through that in the order
//! of time, for the [`idle`] time and the [`calls`], and the [`memory`] does the same.

pub mod calls;
pub mod counters;
pub mod distribution;
pub mod idle;
pub mod memory;
mod site;
mod sorter;
mod sweep;
#[cfg(test)]
mod tests;
pub mod work;

pub use distribution::sum;
pub use site::Site;

use super::inputs;
use super::trace::Trace;
use anyhow::Result;
use pti_capture::Record;

pub struct Analysis {
    pub work: work::Totals,
    pub counters: counters::Counters,
    pub calls: calls::Calls,
    pub idle: idle::Idle,
    pub memory: memory::Usage,
    /// The selected time in which at least one process was recorded.
    pub traced: u64,
    /// There is a lost record for every hundred operations, or more.
    pub has_lost_much: bool,
}

impl Analysis {
    pub fn of(trace: &Trace) -> Result<Self> {
        let (mut work, mut counters) = (work::Totals::default(), counters::Counters::default());
        let (mut sweep, mut ledger) = (sweep::Sweep::new(trace)?, memory::Ledger::default());
        let progress = inputs::progress("Analysing", trace.processes.iter().map(|it| it.input));
        for (index, process) in trace.processes.iter().enumerate() {
            // What is not selected can still keep a device busy, or free memory.
            process.input.read(&progress, |record| {
                let is_selected = trace.keeps(process, &record);
                if is_selected {
                    work.add(trace, process, &record);
                    counters.add(process, &record);
                }
                match &record {
                    Record::Allocation(it) if is_selected => ledger.allocate(index, process, it),
                    Record::Free(it) => ledger.free(index, process, it),
                    _ => sweep.add(index, &record, is_selected),
                }
            })?;
        }
        let (idle, calls, traced) = sweep.run()?;
        let lost = sum(trace.processes.iter().flat_map(|it| it.losses.values().copied()));
        let has_lost_much = lost > sum(idle.devices.values().map(|it| it.operations)) / 100;
        Ok(Self {
            has_lost_much,
            work,
            counters,
            calls,
            idle,
            memory: ledger.settle(trace)?,
            traced,
        })
    }
}
