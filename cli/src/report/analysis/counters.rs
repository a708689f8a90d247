//! The hardware counters and the stalls of each kernel.

use crate::report::trace::{NameId, Process};
use indexmap::{IndexMap, IndexSet};
use pti_capture::{KernelSample, Record};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Counters {
    /// How many samples were taken over time.
    pub samples: u64,
    /// The name and unit of each counter.
    pub names: IndexSet<(String, String)>,
    /// By kernel, and by place in `names`.
    pub values: FxHashMap<(NameId, usize), Values>,
    /// By kernel and state, the samples at each instruction.
    pub stalls: FxHashMap<(NameId, NameId), FxHashMap<u64, u64>>,
    /// The places in `names` of each set of the process that is being read.
    sets: IndexMap<u32, Vec<usize>>,
}

/// A counter's values, one for each run of a kernel.
pub struct Values {
    pub count: u64,
    pub total: f64,
    pub min: f64,
    pub max: f64,
}

impl Counters {
    pub(super) fn add(&mut self, process: &Process, record: &Record) {
        match record {
            Record::Process(_) => self.sets.clear(),
            Record::Sample(_) => self.samples += 1,
            Record::KernelSample(sample) => self.add_run(process, sample),
            Record::Stalls(stalls) => {
                let counts = stalls.reasons.iter().zip(&stalls.counts);
                for (&reason, &count) in counts.filter(|(_, count)| **count > 0) {
                    let key = (process.name(stalls.name), process.name(reason));
                    let total =
                        self.stalls.entry(key).or_default().entry(stalls.offset).or_default();
                    *total = total.saturating_add(count);
                }
            }
            _ => {}
        }
    }

    fn add_run(&mut self, process: &Process, sample: &KernelSample) {
        let Some(set) = process.counter_sets.get(&sample.set) else { return };
        let places = self.sets.entry(sample.set).or_insert_with(|| {
            let names = set.counters.iter().map(|it| (it.name.clone(), it.unit.clone()));
            names.map(|name| self.names.insert_full(name).0).collect()
        });
        for (&place, &value) in places.iter().zip(&sample.values).filter(|it| it.1.is_finite()) {
            let first = Values { count: 0, total: 0.0, min: value, max: value };
            let values = self.values.entry((process.name(sample.name), place)).or_insert(first);
            (values.count, values.total) = (values.count + 1, values.total + value);
            (values.min, values.max) = (values.min.min(value), values.max.max(value));
        }
    }
}
