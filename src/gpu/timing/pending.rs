//! An operation that was submitted and is not yet reported.

use super::audience::Audience;
use crate::driver::{self, Driver, EventHandle};
use crate::gpu::events::{Loan, LoanResult};
use crate::pipeline::event::Operation;

/// All that a record needs but the device's times.
#[derive(Clone, Copy)]
pub struct Submitted {
    pub operation: Operation,
    pub audience: Audience,
    pub time: u64,
}

/// The event that the operation signals.
pub enum TimeSource {
    Own(EventHandle),
    Borrowed(Loan),
}

impl TimeSource {
    #[inline(always)]
    pub fn read(&self, driver: &Driver) -> driver::Result<LoanResult> {
        match self {
            Self::Own(own) => {
                Ok(driver.ticks(*own)?.map_or(LoanResult::Unsignalled, LoanResult::Done))
            }
            Self::Borrowed(loan) => Ok(loan.read()),
        }
    }

    /// Ends any loan unread, when the program's event may be gone unseen.
    pub fn give_up_loan(&self) {
        if let Self::Borrowed(loan) = self {
            loan.give_up();
        }
    }
}

pub struct Pending {
    pub submitted: Submitted,
    pub source: TimeSource,
}
