//! The executions of one recording that are not yet reported. They all signal the same events,
//! so each has its times either there or in the handover that follows it.

use super::handover::Handover;
use crate::driver::{self, EventHandle};
use crate::gpu::immediate::in_flight::Depth;
use crate::gpu::objects::site::Site;
use crate::gpu::timing::probe::Pending;
use crate::gpu::timing::report::{History, Reporter};
use crate::pipeline::event::Engine;
use crate::{loss, os};
use std::collections::VecDeque;

pub struct Run {
    engine: Engine,
    /// Runs before it.
    handover: Option<Handover>,
    pending: VecDeque<Pending>,
}

impl Run {
    pub fn new(engine: Engine, handover: Option<Handover>, pending: VecDeque<Pending>) -> Self {
        Self { engine, handover, pending }
    }

    fn lose(&mut self, reason: loss::Reason) {
        self.pending.drain(..).for_each(|pending| pending.lose(reason));
    }
}

#[derive(Default)]
pub struct Runs {
    queue: VecDeque<Run>,
    /// The number of the first in the queue.
    first: u64,
    /// The last finished run's handover. The next handover may still be waiting for its event.
    spent: Option<Handover>,
    history: History,
}

impl Runs {
    pub fn push(&mut self, run: Run) -> u64 {
        self.queue.push_back(run);
        self.first + self.queue.len() as u64 - 1
    }

    /// Takes back a run that was never submitted.
    pub fn withdraw_last(&mut self) -> Option<Handover> {
        let run = self.queue.pop_back()?;
        run.pending.into_iter().for_each(Pending::forget);
        run.handover
    }

    pub fn lose_last(&mut self, reason: loss::Reason) {
        if let Some(run) = self.queue.back_mut() {
            run.lose(reason);
        }
    }

    pub fn len(&self) -> usize {
        self.queue.len()
    }

    pub fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }

    pub fn is_past(&self, run: u64) -> bool {
        run < self.first || self.is_empty()
    }

    pub fn unfinished(&self) -> usize {
        self.queue.iter().flat_map(|run| &run.pending).filter(|pending| pending.recorded).count()
    }

    pub fn has_work_from(&self, time: u64) -> bool {
        self.queue
            .front()
            .is_some_and(|run| run.pending.front().is_none_or(|first| first.submitted <= time))
    }

    /// The event that ends the last run's handover, and whether that run has times to save.
    pub fn last_needs(&self) -> (Option<EventHandle>, bool) {
        let Some(last) = self.queue.back() else { return (None, false) };
        (last.handover.as_ref().map(|handover| handover.done), !last.pending.is_empty())
    }

    pub fn give_up_claims(&self) {
        let pending = self.queue.iter().flat_map(|run| &run.pending);
        pending.filter_map(|pending| pending.claim.as_ref()).for_each(|claim| claim.give_up());
    }

    pub fn collect(
        &mut self,
        site: &Site,
        events: &[EventHandle],
        tail: EventHandle,
        depth: Depth,
    ) {
        let began = (depth == Depth::All && !self.is_empty()).then(os::now);
        while let Some(mut run) = self.queue.pop_front() {
            let mut collect = || {
                Reporter::with(site, |reporter| {
                    self.collect_run(&mut run, reporter, events, tail, depth)
                })
            };
            // After two failures in a row, no later run could be told from this one either.
            let over = collect().or_else(|_| collect()).unwrap_or_else(|_| {
                self.queue
                    .iter_mut()
                    .chain([&mut run])
                    .for_each(|run| run.lose(loss::DRIVER_ERROR));
                false
            });
            if !over {
                self.queue.push_front(run);
                break;
            }
            self.first += 1;
            if let Some(spent) = std::mem::replace(&mut self.spent, run.handover) {
                spent.free(site);
            }
        }
        self.history.unfinished_at = began.unwrap_or(self.history.unfinished_at);
    }

    /// Whether the run, which is the oldest, is over.
    fn collect_run(
        &mut self,
        run: &mut Run,
        mut reporter: Reporter,
        events: &[EventHandle],
        tail: EventHandle,
        depth: Depth,
    ) -> driver::Result<bool> {
        let site = reporter.site;
        let (driver, counter) = (site.driver(), site.device.counter);
        let is_signalled = |event| driver.ticks(event).map(|ticks| ticks.is_some());
        if let Some(handover) = &run.handover
            && !is_signalled(handover.done)?
        {
            return Ok(false);
        }
        let following = self.queue.front().and_then(|next| next.handover.as_ref());
        let is_saved = || following.map_or(Ok(false), |handover| is_signalled(handover.saved));
        let finished = is_signalled(tail)?;
        let mut index = 0;
        while let Some(pending) = run.pending.get(index) {
            let mut ticks = pending.read(counter, |event| driver.ticks(event))?;
            // Asked afterwards, since the device may wipe the events while they are being read.
            let saved = is_saved()?;
            if saved {
                ticks = pending.read(counter, |event| {
                    Ok(following.and_then(|it| it.saved_ticks(events, event)))
                })?;
            }
            if ticks.is_none() && !finished && !saved {
                if site.is_in_order() || depth != Depth::All {
                    break;
                }
                index += 1;
            } else if let Some(mut pending) = run.pending.remove(index) {
                match ticks {
                    Some(ticks) => {
                        reporter.report(&mut pending, &ticks, &run.engine, &mut self.history)
                    }
                    None => pending.lose(loss::OVERWRITTEN),
                }
            }
        }
        Ok(run.pending.is_empty() && (finished || is_saved()?))
    }

    pub fn close(self, site: &Site) {
        match self.spent {
            Some(spent) if self.queue.is_empty() => spent.free(site),
            spent => spent.into_iter().for_each(|spent| spent.abandon(site)),
        }
        for mut run in self.queue {
            run.lose(loss::NEVER_FINISHED);
            run.handover.into_iter().for_each(|handover| handover.abandon(site));
        }
    }
}
