//! Carries a collection's counts of losses into the capture.

use crate::recorder::Recorder;
use rustc_hash::FxHashMap;

/// What has been written of one collection's losses. Each collection counts from zero.
#[derive(Default)]
pub struct Losses(FxHashMap<&'static str, u64>);

impl Losses {
    /// Writes by how much the total for a reason has grown.
    pub fn update(&mut self, recorder: &mut Recorder, reason: &'static str, total: u64) {
        recorder.add_loss(reason, self.growth(reason, total), false);
    }

    /// The same for occasions on which something may or may not have been lost.
    pub fn update_uncertain(&mut self, recorder: &mut Recorder, reason: &'static str, total: u64) {
        recorder.add_loss(reason, self.growth(reason, total), true);
    }

    fn growth(&mut self, reason: &'static str, total: u64) -> u64 {
        let written = self.0.entry(reason).or_default();
        total.saturating_sub(std::mem::replace(written, total.max(*written)))
    }
}
