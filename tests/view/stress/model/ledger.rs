//! What the device ran, and the records that must account for it.

use harness::prelude::*;
use harness::truth;
use soft_device_control::Executed;
use std::collections::HashMap;

/// A kernel that is launched under tracing and runs after the disable.
pub const STRAGGLER: &str = "Straggler";
/// The kernel of work that is built while tracing is off, which launches it twice.
pub const OLD: &str = "Old";

#[derive(Default)]
pub struct Ledger {
    pub records: Records,
    expected: Vec<Executed>,
    /// By kernel name, whether traced or not.
    pub last_runs: HashMap<&'static str, Executed>,
    checked: usize,
}

impl Ledger {
    pub fn collect_truth(&mut self, p: &Probe, is_tracing: bool) {
        for command in truth::operations(p.device().take_ground_truth()) {
            self.last_runs.insert(command.name, command);
            if is_tracing || command.name == STRAGGLER {
                self.expected.push(command);
                self.checked += 1;
            }
        }
    }

    /// Tells how many operations have run under tracing in all, and forgets them.
    pub fn skip(&mut self) -> usize {
        self.expected.clear();
        self.checked
    }

    /// The same, after holding the records against them.
    pub fn check(&mut self, p: &Probe) -> usize {
        self.records.0.extend(p.take().0);
        let is_whole = |record: &mut Record| matches!(record, Record::Operation(operation) if operation.name.starts_with('['));
        let wholes = Records(self.records.0.extract_if(.., is_whole).collect());
        let runs = wholes.0.len() as u64;
        let lost = match p.new_losses()[..] {
            [] => 0,
            [(loss::BUILT_BEFORE_TRACING, lost)] => lost,
            ref losses => panic!("lost {losses:?} after {} operations", self.checked),
        };
        assert!((runs..=2 * runs).contains(&lost), "{lost} lost for {wholes:#?}");
        let mut wholes = wholes.operations();
        wholes.sort_by_key(|whole| whole.end - whole.start);
        wholes.into_iter().for_each(|whole| self.account_for(whole));
        truth::check(&std::mem::take(&mut self.records), &self.expected);
        self.skip()
    }

    /// Takes away the two kernels that the record of a whole run stands for.
    fn account_for(&mut self, whole: &Operation) {
        let bound = truth::error_bound();
        for _ in 0..2 {
            let inside = self.expected.iter().position(|command| {
                let is_inside =
                    whole.start <= command.start_ns + bound && command.end_ns <= whole.end + bound;
                command.name == OLD && is_inside
            });
            self.expected.remove(inside.unwrap_or_else(|| panic!("{whole:?} covers too little")));
        }
    }
}
