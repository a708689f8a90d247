//! One replay of our copy of a graph, from its submission to its end.

use super::deferred;
use super::graph_copy::GraphCopy;
use super::graph_run::GraphRun;
use crate::demand::ClientSet;
use crate::driver::{EventHandle, ListHandle, Result};
use crate::gpu::device::ListInfo;
use crate::gpu::timing::*;
use crate::pipeline::event::{Origin, QueueInfo};
use crate::{loss, os};
use std::sync::Arc;

/// A replay that has not been seen to finish.
pub struct Replay {
    run: GraphRun,
    /// The list that it runs on.
    info: ListInfo,
    /// The event that is signalled once the times can be read.
    done: EventHandle,
}

impl Replay {
    pub fn new(
        copy: Arc<GraphCopy>,
        (info, queue_info): (&ListInfo, QueueInfo),
        origin: Origin,
        done: EventHandle,
    ) -> Result<Self> {
        let (slot, interest) = (copy.take_slot(info)?, Interest::now());
        let run =
            GraphRun { copy, queue_info, origin, interest, slot, unfinished_at: 0, finished_by: 0 };
        Ok(Self { run, info: info.clone(), done })
    }

    /// Appends the commands that save the replay's times. Call once the driver has accepted the
    /// replay, before the program's event is signalled.
    pub fn save_times(&self, list: ListHandle) -> Result<()> {
        let driver = self.info.driver();
        let Some(slot) = self.run.slot.clone() else {
            return driver.append_barrier(list, Some(self.done), &[]);
        };
        let keep_order = || match self.info.is_in_order() {
            true => Ok(()),
            false => driver.append_barrier(list, None, &[]),
        };
        keep_order()?;
        if !self.run.copy.has_query {
            self.run.copy.append_query(driver, list)?;
            keep_order()?;
        }
        self.run.copy.append_save(driver, list, slot, self.done)?;
        keep_order()
    }

    /// Frees a replay that was never submitted.
    pub fn cancel(self) {
        self.run.copy.free_slot(self.run.slot);
        self.info.pool.give_back([self.done]);
    }

    /// Counts as lost a replay whose end will not be known. Its slot stays in use, so its copy is
    /// never freed.
    pub fn lose(&self, reason: loss::Reason) {
        let GraphRun { copy, interest, .. } = &self.run;
        copy.for_each_operation(|it| interest.audience(&it.work).lose(reason));
        self.info.pool.abandon([self.done]);
    }
}

impl Execution for Replay {
    fn poll(&mut self, depth: CollectDepth) -> Poll {
        let began = (depth == CollectDepth::All).then(os::now);
        let Ok(is_over) = self.info.driver().is_signalled(self.done) else { return Poll::Failed };
        if !is_over {
            self.run.unfinished_at = began.unwrap_or(self.run.unfinished_at);
            return Poll::Running;
        }
        deferred::report_or_defer(GraphRun { finished_by: os::now(), ..self.run.clone() });
        Poll::Over(Some(self.done))
    }

    fn forget_client(&mut self, client: ClientSet) {
        self.run.interest.remove(client);
    }

    fn unfinished(&self, client: ClientSet) -> usize {
        let (GraphRun { copy, interest, .. }, mut count) = (&self.run, 0);
        copy.for_each_operation(|it| {
            count += usize::from(interest.audience(&it.work).clients.meets(client))
        });
        count
    }

    fn abandon(self: Box<Self>, reason: loss::Reason) {
        self.lose(reason);
    }
}
