//! What a source has lost, and how the client hears of it.

use crate::abi::ptix_metrics_status;
use crate::error::Result;
use crate::metrics::stream::Faults;
use crate::metrics::{Refusal, budget};

#[derive(Default)]
pub struct Losses {
    pub faults: Faults,
    pub to_memory_limit: u64,
    told_of_limit: u64,
}

impl Losses {
    /// Tells of each loss once. An overflow is no error: the rows behind it are marked.
    pub fn report(&mut self) -> Result<()> {
        let untold =
            self.to_memory_limit - std::mem::replace(&mut self.told_of_limit, self.to_memory_limit);
        match self.faults.untold.take() {
            _ if untold > 0 => Err(Refusal::MemoryLimit(untold).into()),
            Some(error) => Err(Refusal::ReadsFailed(error).into()),
            None => Ok(()),
        }
    }

    pub fn status(&self, held: usize) -> ptix_metrics_status {
        ptix_metrics_status {
            _held: held as u64,
            _lost_to_memory_limit: self.to_memory_limit,
            _overflows: self.faults.overflows,
            _driver_errors: self.faults.driver_errors,
            _memory_used: budget::used() as u64,
            _memory_limit: budget::limit() as u64,
            ..Default::default()
        }
    }
}
