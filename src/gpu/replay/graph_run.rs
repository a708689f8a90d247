//! Turning one finished replay of our copy of a graph into records.

use super::graph_copy::{Branch, GraphCopy, TickSlot};
use crate::gpu::timing::*;
use crate::loss;
use crate::pipeline::event::{Operation, Origin, QueueInfo};
use std::sync::Arc;

/// What the records of a replay are made from.
#[derive(Clone)]
pub(super) struct GraphRun {
    pub copy: Arc<GraphCopy>,
    pub queue_info: QueueInfo,
    pub origin: Origin,
    pub interest: Interest,
    pub slot: Option<TickSlot>,
    pub unfinished_at: u64,
    pub finished_by: u64,
}

impl GraphRun {
    /// How many times lie in its slot, where no later replay overwrites them.
    pub fn saved_times(&self) -> usize {
        self.slot.as_ref().map_or(0, |(_, entries)| entries.len())
    }

    /// Publishes the replay's records. Call once it has finished.
    pub fn report(self) {
        let mut ticks = self.copy.take_times(self.slot).into_iter();
        for Branch { info, steps, .. } in &self.copy.branches {
            let mut history = History { previous_end: 0, unfinished_at: self.unfinished_at };
            let queue_info = QueueInfo { ordinal: info.properties.ordinal, ..self.queue_info };
            Reporter::with(info, |mut reporter| {
                reporter.all_finished_by(self.finished_by);
                for (step, ticks) in steps.iter().filter(|it| it.own.is_some()).zip(&mut ticks) {
                    let Some(&operation) = step.wanted(self.interest) else { continue };
                    let time = self.origin.appended + operation.origin.appended;
                    let origin = Origin { appended: time, ..self.origin };
                    let audience = self.interest.audience(&operation.work);
                    let submitted =
                        Submitted { operation: Operation { origin, ..operation }, audience, time };
                    match ticks {
                        Some(ticks) => {
                            reporter.report(&submitted, &ticks, &queue_info, &mut history)
                        }
                        None => audience.lose(loss::DRIVER_ERROR),
                    }
                }
            });
        }
    }
}
