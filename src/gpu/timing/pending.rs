//! An operation that was submitted and is not yet reported.

use crate::driver::{self, Driver, EventHandle};
use crate::filter::Views;
use crate::gpu::events::{Loan, Reading};
use crate::loss;
use crate::pipeline::event::{Operation, Work};

/// Who is to hear of an operation once it has finished.
#[derive(Clone, Copy, Default)]
pub struct Audience {
    /// Its view was on.
    pub is_recorded: bool,
    /// Subscribers know it. They do not know a record that stands for a whole list or graph.
    pub is_announced: bool,
}

impl Audience {
    #[inline]
    pub fn of(work: &Work, enabled: Views) -> Self {
        Self { is_recorded: work.view().meets(enabled), is_announced: true }
    }

    pub fn of_whole_run() -> Self {
        Self { is_recorded: Views::KERNEL.is_on(), is_announced: false }
    }

    pub fn lose(self, reason: loss::Reason) {
        loss::count(reason, self.is_recorded.into());
    }
}

/// All that a record needs but the device's times.
#[derive(Clone, Copy)]
pub struct Submitted {
    pub operation: Operation,
    pub audience: Audience,
    pub time: u64,
}

/// The event that the operation signals.
pub enum Source {
    Own(EventHandle),
    Borrowed(Loan),
}

impl Source {
    #[inline(always)]
    pub fn read(&self, driver: &Driver) -> driver::Result<Reading> {
        match self {
            Self::Own(own) => Ok(driver.ticks(*own)?.map_or(Reading::Unsignalled, Reading::Done)),
            Self::Borrowed(loan) => Ok(loan.read()),
        }
    }

    /// For when the program's event may be gone unseen.
    pub fn give_up_loan(&self) {
        if let Self::Borrowed(loan) = self {
            loan.give_up();
        }
    }
}

pub struct Pending {
    pub submitted: Submitted,
    pub source: Source,
}
