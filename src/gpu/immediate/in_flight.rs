//! A lane's operations that are not yet reported, and the pass that reports those that have finished.

use crate::driver::EventHandle;
use crate::gpu::objects::site::Site;
use crate::gpu::timing::probe::Pending;
use crate::gpu::timing::report::{History, Reporter};
use crate::pipeline::event::Engine;
use crate::{loss, os};
use std::collections::VecDeque;

/// How far a collection looks.
#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    /// Up to the first unfinished operation, so the cost follows the work done and not the backlog.
    Front,
    /// The same but only before this ticket, and then the last operation before it.
    Before(u64),
    /// Past unfinished operations too, where the list lets later ones finish first.
    All,
}

#[derive(Default)]
pub struct InFlight {
    /// In order of ticket. An operation reported out of turn leaves a hole.
    slots: VecDeque<Slot>,
    pub next_ticket: u64,
    /// Events of finished operations, kept until a later operation finishes: a command behind the
    /// operation may still be waiting for one, and would wait for ever if it were reset.
    pub cooling: Vec<Cooling>,
    history: History,
}

pub struct Slot {
    ticket: u64,
    pending: Option<Pending>,
    followed: bool,
}

pub struct Cooling {
    pub ticket: u64,
    pub event: EventHandle,
    /// A command of ours that refers to it follows the operation.
    pub followed: bool,
}

impl InFlight {
    /// Gives the operation the next ticket.
    #[inline(always)]
    pub fn push(&mut self, followed: bool, pending: impl FnOnce() -> Pending) {
        let ticket = self.next_ticket;
        self.next_ticket += 1;
        let slot = self.slots.push_back_mut(Slot { ticket, pending: None, followed });
        // So it is made where it lies, and not copied there.
        slot.pending.get_or_insert_with(pending);
    }

    /// Where the next operation will lie, unless the queue wraps or grows.
    #[inline(always)]
    pub fn next_address(&self) -> usize {
        let (first, second) = self.slots.as_slices();
        if second.is_empty() { first } else { second }.as_ptr_range().end.addr()
    }

    pub fn len(&self) -> usize {
        self.slots.len()
    }

    pub fn is_empty(&self) -> bool {
        self.slots.is_empty()
    }

    pub fn operations(&self) -> impl Iterator<Item = &Pending> {
        self.slots.iter().flat_map(|slot| &slot.pending)
    }

    pub fn has_work_from(&self, time: u64) -> bool {
        let is_old = |slot: &Slot| slot.pending.as_ref().is_none_or(|it| it.submitted <= time);
        self.slots.front().is_some_and(is_old)
    }

    /// Reports finished operations, and adds to `spare` the events that can be used again.
    pub fn collect(
        &mut self,
        site: &Site,
        engine: &Engine,
        depth: Depth,
        spare: &mut Vec<EventHandle>,
    ) {
        let Self { slots, cooling, history, .. } = self;
        let began = (depth == Depth::All).then(os::now);
        let newest_finished = Reporter::with(site, |reporter| {
            let mut pass = Pass { engine, reporter, history, cooling, newest_finished: 0 };
            pass.visit_to(depth, slots);
            pass.newest_finished
        });
        history.unfinished_at = began.unwrap_or(history.unfinished_at);
        let is_cold = |it: &Cooling| it.ticket < newest_finished;
        for cold in cooling.iter().filter(|it| is_cold(it)) {
            if let Some(event) = site.stock.reset(cold.event) {
                spare.push(event);
            }
        }
        cooling.retain(|it| !is_cold(it));
    }

    /// Gives up every operation, and the memory for them.
    pub fn abandon(&mut self, site: &Site, reason: loss::Reason) {
        site.stock.abandon(self.cooling.drain(..).count());
        let slots = std::mem::take(&mut self.slots);
        slots.into_iter().for_each(|slot| abandon(site, slot.pending, reason));
    }

    /// Threads keep their copy of a lane that is forgotten, so its memory must not wait for them.
    pub fn free_if_empty(&mut self) {
        if self.is_empty() {
            self.slots.shrink_to_fit();
            self.cooling.shrink_to_fit();
        }
    }
}

struct Pass<'a, 'r> {
    engine: &'a Engine,
    reporter: Reporter<'r>,
    history: &'a mut History,
    cooling: &'a mut Vec<Cooling>,
    newest_finished: u64,
}

impl Pass<'_, '_> {
    #[inline(always)]
    fn visit_to(&mut self, depth: Depth, slots: &mut VecDeque<Slot>) {
        let limit = if let Depth::Before(ticket) = depth { ticket } else { u64::MAX };
        let emptied = self.visit_while_finished(slots.iter_mut(), limit);
        slots.drain(..emptied);
        match depth {
            _ if self.reporter.site.is_in_order() => {}
            Depth::Front => {}
            Depth::All => slots.retain_mut(|slot| !self.visit_out_of_turn(slot)),
            Depth::Before(limit) => {
                if let index @ 2.. = slots.partition_point(|slot| slot.ticket < limit) {
                    self.visit_out_of_turn(&mut slots[index - 1]);
                }
            }
        }
    }

    /// Counts the slots at the front that are empty now.
    #[inline(never)]
    fn visit_while_finished<'a>(
        &mut self,
        slots: impl Iterator<Item = &'a mut Slot>,
        limit: u64,
    ) -> usize {
        let mut emptied = 0;
        for slot in slots {
            os::prefetch((&raw const *slot).wrapping_add(1).addr(), size_of::<Slot>());
            if slot.ticket >= limit || !self.visit(slot) {
                break;
            }
            emptied += 1;
        }
        emptied
    }

    #[inline(never)]
    fn visit_out_of_turn(&mut self, slot: &mut Slot) -> bool {
        self.visit(slot)
    }

    /// Whether the slot is empty now.
    #[inline(always)]
    fn visit(&mut self, slot: &mut Slot) -> bool {
        let Some(pending) = &mut slot.pending else { return true };
        let device = self.reporter.site.device;
        match pending.read(device.counter, |event| device.driver.ticks(event)) {
            Ok(None) => return false,
            Ok(Some(ticks)) => {
                let (ticket, followed) = (slot.ticket, slot.followed);
                let events = pending.probe.events();
                events.for_each(|event| self.cooling.push(Cooling { ticket, event, followed }));
                self.newest_finished = ticket;
                self.reporter.report(pending, &ticks, self.engine, self.history);
                slot.pending = None;
            }
            Err(_) => abandon(self.reporter.site, slot.pending.take(), loss::DRIVER_ERROR),
        }
        true
    }
}

#[cold]
fn abandon(site: &Site, pending: Option<Pending>, reason: loss::Reason) {
    if let Some(pending) = pending {
        site.stock.abandon(pending.probe.events().count());
        pending.lose(reason);
    }
}
