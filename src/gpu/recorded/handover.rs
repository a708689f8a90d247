//! Commands that run between two executions of a list when the host cannot step in: they save
//! the earlier one's times and reset our events for the later one.

use crate::driver::{self, EventHandle, ListFacts, ListHandle, TickBuffer, Ticks};
use crate::gpu::objects::site::Site;
use crate::gpu::timing::stock::Shortage;
use crate::loss;

pub struct Handover {
    /// Signalled once the times are saved, and before any is wiped.
    pub saved: EventHandle,
    pub done: EventHandle,
    /// `None` if there is nothing to save, or the engine cannot.
    buffer: Option<TickBuffer>,
    /// To be submitted just before the later execution, unless the commands were appended in place.
    pub list: Option<ListHandle>,
}

pub struct Plan<'a> {
    /// Sorted, which also orders the saved times.
    pub events: &'a [EventHandle],
    pub tail: EventHandle,
    /// The `done` event of the earlier execution's own handover. Until then the tail may still be
    /// signalled from the execution before that.
    pub earlier: Option<EventHandle>,
    pub save: bool,
    pub in_place: Option<ListHandle>,
}

impl Handover {
    pub fn build(site: &Site, plan: &Plan) -> Result<Self, Shortage> {
        let saved = site.stock.take()?;
        let done = site.stock.take().inspect_err(|_| site.stock.give_back([saved]))?;
        let mut handover = Self { saved, done, buffer: None, list: None };
        if handover.fill(site, plan).is_ok() {
            return Ok(handover);
        }
        if plan.in_place.is_some() {
            handover.abandon(site);
        } else {
            handover.free(site);
        }
        Err(Shortage::Lost(loss::DRIVER_ERROR))
    }

    fn fill(&mut self, site: &Site, plan: &Plan) -> driver::Result<()> {
        let driver = site.driver();
        if plan.save && site.runs_kernels() {
            self.buffer = Some(driver.allocate_ticks(site.facts.context, plan.events.len())?);
        }
        let list = match plan.in_place {
            Some(list) => list,
            None => *self.list.insert(driver.create_list(ListFacts { index: None, ..site.facts })?),
        };
        for event in plan.earlier.into_iter().chain([plan.tail]) {
            driver.append_wait(list, &[event])?;
        }
        driver.append_barrier(list, None, &[])?;
        if let Some(buffer) = &self.buffer {
            driver.append_tick_query(list, plan.events, buffer)?;
        }
        driver.append_barrier(list, Some(self.saved), &[])?;
        for &event in plan.events.iter().chain([&plan.tail]) {
            driver.append_reset(list, event)?;
        }
        driver.append_barrier(list, Some(self.done), &[])?;
        self.list.map_or(Ok(()), |list| driver.close_list(list))
    }

    /// Valid once `saved` is signalled.
    pub fn saved_ticks(&self, events: &[EventHandle], event: EventHandle) -> Option<Ticks> {
        self.buffer.as_ref()?.get(events.binary_search(&event).ok()?)
    }

    /// For one that has run, or was never submitted.
    pub fn free(self, site: &Site) {
        if self.list.is_some_and(|list| site.driver().destroy_list(list).is_err()) {
            return self.abandon(site);
        }
        self.buffer.into_iter().for_each(|buffer| site.driver().free_ticks(buffer));
        site.stock.recycle([self.saved, self.done]);
    }

    /// For one that the device may yet run.
    pub fn abandon(self, site: &Site) {
        site.stock.abandon(2);
    }
}
