//! A list of ours that follows one of the program's, and writes some results of its timestamp
//! queries again. A query in a regular list always reads the same event. If several lists signal
//! the program's event, each through another substitute, that one may not hold the latest times.

use crate::demand::ClientSet;
use crate::driver::{self, EventHandle, ListHandle};
use crate::gpu::device::{Lease, ListInfo};
use crate::gpu::timing::{CollectDepth, Execution, Poll};
use crate::loss;
use std::sync::Arc;

/// One result that is to be written again.
pub struct Correction {
    /// The event that holds the times.
    pub source: EventHandle,
    /// Keeps the times there, if it is one of ours that no list owns.
    pub _lease: Option<Arc<Lease>>,
    pub destination: driver::QueryDestination,
}

pub struct Requery {
    info: ListInfo,
    pub list: ListHandle,
    /// Signalled at its end. `None` once the device may use it for ever.
    done: Option<EventHandle>,
    corrections: Vec<Correction>,
}

impl Requery {
    /// `None` if there is nothing to correct, or the driver refuses.
    pub fn new(like: &ListInfo, corrections: Vec<Correction>) -> Option<Self> {
        (!corrections.is_empty()).then_some(())?;
        let (driver, done) = (like.driver(), like.pool.take_regardless().ok()?);
        let list = driver.create_list(like.regular_properties());
        let list = list.inspect_err(|_| like.pool.give_back([done])).ok()?;
        let requery = Self { info: like.clone(), list, done: Some(done), corrections };
        driver.append_barrier(list, None, &[]).ok()?;
        for Correction { source, destination, .. } in &requery.corrections {
            driver.append_query_for_program(list, *source, *destination).ok()?;
        }
        driver.append_barrier(list, Some(done), &[]).and(driver.close_list(list)).ok()?;
        Some(requery)
    }
}

impl Drop for Requery {
    fn drop(&mut self) {
        match self.done {
            Some(done) if self.info.driver().destroy_list(self.list).is_ok() => {
                self.info.pool.recycle(&[done])
            }
            done => self.info.pool.abandon(done),
        }
    }
}

impl Execution for Requery {
    fn poll(&mut self, _: CollectDepth) -> Poll {
        match self.done.map(|done| self.info.driver().is_signalled(done)) {
            Some(Ok(true)) => Poll::Over(None),
            Some(Ok(false)) => Poll::Running,
            _ => Poll::Failed,
        }
    }

    fn unfinished(&self, _: ClientSet) -> usize {
        0
    }

    fn abandon(mut self: Box<Self>, _: loss::Reason) {
        self.info.pool.abandon(self.done.take());
    }
}
