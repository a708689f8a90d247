//! What a source has lost, and how the client hears of it.

use crate::abi::ptix_metrics_status;
use crate::error::Result;
use crate::metrics::stream::ReadErrors;
use crate::metrics::{MetricsError, budget};

#[derive(Default)]
pub struct SampleLosses {
    pub errors: ReadErrors,
    pub to_memory_limit: u64,
    reported_to_limit: u64,
}

impl SampleLosses {
    /// Tells of each loss once. An overflow is no error: the rows behind it are marked.
    pub fn report(&mut self) -> Result<()> {
        let unreported = self.to_memory_limit
            - std::mem::replace(&mut self.reported_to_limit, self.to_memory_limit);
        match self.errors.unreported.take() {
            _ if unreported > 0 => Err(MetricsError::MemoryLimit(unreported).into()),
            Some(error) => Err(MetricsError::ReadsFailed(error).into()),
            None => Ok(()),
        }
    }

    pub fn status(&self, held: usize) -> ptix_metrics_status {
        ptix_metrics_status {
            _held: held as u64,
            _lost_to_memory_limit: self.to_memory_limit,
            _overflows: self.errors.overflows,
            _driver_errors: self.errors.driver_errors,
            _memory_used: budget::used() as u64,
            _memory_limit: budget::limit() as u64,
            ..Default::default()
        }
    }
}
