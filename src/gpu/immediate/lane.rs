//! One immediate list or queue: the work that it has been given and that is not yet reported.

use crate::driver::{EventHandle, ListHandle};
use crate::gpu::objects::program_event::Claim;
use crate::gpu::objects::site::{PATIENCE, Site};
use crate::gpu::recorded::recording::Recording;
use crate::gpu::timing::probe::{History, Pending, Reporter};
use crate::gpu::timing::stock::Shortage;
use crate::pipeline::event::Engine;
use crate::{loss, os};
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

/// Events move between a lane and the shared stock at most this many at a time.
const BATCH: usize = 32;
const MOST_SPARE: usize = 8 * BATCH;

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

pub struct Lane {
    pub site: Site,
    pub engine: Engine,
    /// An immediate list's handle, and the same as the driver knows it. `None` for a queue.
    list: Option<(ListHandle, ListHandle)>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// In order of ticket. An operation reported out of turn leaves a hole.
    slots: VecDeque<Slot>,
    next_ticket: u64,
    runs: VecDeque<(Arc<Recording>, u64)>,
    spare: Vec<EventHandle>,
    /// Events of finished operations, kept until a later operation finishes: a command behind the
    /// operation may still be waiting for one, and would wait for ever if it were reset.
    cooling: Vec<Cooling>,
    history: History,
    closed: bool,
}

struct Slot {
    ticket: u64,
    pending: Option<Pending>,
    followed: bool,
}

struct Cooling {
    ticket: u64,
    event: EventHandle,
    /// A command of ours that refers to it follows the operation.
    followed: bool,
}

impl Lane {
    pub fn new(site: Site, handle: usize, list: Option<ListHandle>) -> Arc<Self> {
        // A first comparison, so that the lane's operations lie between two.
        site.device.clock(os::now());
        let engine = Engine {
            handle,
            context: site.facts.context,
            device: &site.device.facts,
            ordinal: site.facts.ordinal,
            index: site.facts.index.unwrap_or(0),
        };
        let list = list.map(|list| (list, site.driver().unwrapped(list)));
        Arc::new(Self { site, engine, list, state: Mutex::default() })
    }

    pub fn list(&self) -> Option<ListHandle> {
        self.list.map(|(list, _)| list)
    }

    /// Whether appends go into a graph. The capture may have begun by a call that is never traced.
    #[inline]
    pub fn is_capturing(&self) -> bool {
        self.list.is_some_and(|(_, unwrapped)| self.site.device.extensions.is_capturing(unwrapped))
    }

    /// The same, for a thread that is not in a call on this list, which may be being destroyed.
    pub fn is_open_and_capturing(&self) -> bool {
        let state = self.state.lock();
        !state.closed && self.is_capturing()
    }

    /// An event that is not signalled. `collect_others` is called before the stock has to grow.
    #[inline]
    pub fn take_event(&self, collect_others: impl FnOnce()) -> Result<EventHandle, Shortage> {
        let spare = self.state.lock().spare.pop();
        spare.map_or_else(|| self.restock(collect_others), Ok)
    }

    #[cold]
    fn restock(&self, collect_others: impl FnOnce()) -> Result<EventHandle, Shortage> {
        // Polling an unfinished event is slow, so it is done only once for each new pool.
        if self.site.stock.is_dry() {
            self.collect(Depth::Front);
            if self.state.lock().spare.is_empty() {
                collect_others();
            }
        }
        let mut state = self.state.lock();
        if state.spare.is_empty() {
            // A list that is hardly used takes few.
            self.site.stock.supply(state.slots.len().clamp(1, BATCH), &mut state.spare)?;
        }
        state.spare.pop().ok_or(Shortage::NotWanted)
    }

    /// For an event of an operation that was never submitted, but that a barrier may refer to.
    pub fn discard(&self, event: EventHandle) {
        let mut state = self.state.lock();
        let ticket = state.next_ticket;
        state.cooling.push(Cooling { ticket, event, followed: true });
    }

    /// `claim` is given the ticket that follows the operation's.
    #[inline]
    pub fn add(
        &self,
        followed: bool,
        claim: impl FnOnce(u64) -> Option<Claim>,
        pending: impl FnOnce(Option<Claim>) -> Pending,
    ) {
        let state = &mut *self.state.lock();
        let ticket = state.next_ticket;
        state.next_ticket += 1;
        let slot = state.slots.push_back_mut(Slot { ticket, pending: None, followed });
        // In this order it is made where it lies, and not copied there.
        let claim = claim(ticket + 1);
        slot.pending.get_or_insert_with(|| pending(claim));
    }

    pub fn next_ticket(&self) -> u64 {
        self.state.lock().next_ticket
    }

    pub fn add_run(&self, recording: Arc<Recording>, run: u64) {
        let mut state = self.state.lock();
        while state.runs.pop_front_if(|(recording, run)| recording.is_past(*run)).is_some() {}
        state.runs.push_back((recording, run));
    }

    /// Whether the device still has something of ours to finish.
    pub fn is_busy(&self) -> bool {
        !self.state.lock().slots.is_empty()
    }

    pub fn unfinished(&self) -> usize {
        let slots = &self.state.lock().slots;
        slots.iter().flat_map(|slot| &slot.pending).filter(|pending| pending.recorded).count()
    }

    pub fn holds_events(&self) -> bool {
        let state = self.state.lock();
        !state.cooling.is_empty() || !state.spare.is_empty()
    }

    /// Whether an operation has been waiting since before that time.
    pub fn has_work_from(&self, time: u64) -> bool {
        let state = self.state.lock();
        state
            .slots
            .front()
            .is_some_and(|slot| slot.pending.as_ref().is_none_or(|first| first.submitted <= time))
    }

    /// Reports finished operations. They are published under the lock, so a flush misses none.
    pub fn collect(&self, depth: Depth) {
        let state = &mut *self.state.lock();
        if !state.slots.is_empty() {
            self.collect_operations(state, depth);
        }
        while let Some((recording, run)) = state.runs.front()
            && recording.collect_through(*run)
        {
            state.runs.pop_front();
        }
    }

    fn collect_operations(&self, state: &mut State, depth: Depth) {
        let State { slots, cooling, history, spare, .. } = state;
        let (device, in_order) = (self.site.device, self.site.is_in_order());
        let began = (depth == Depth::All).then(os::now);
        let (mut reporter, mut newest_finished) = (Reporter::new(device, in_order), 0);
        // Whether the slot is empty now.
        let mut visit = |slot: &mut Slot| {
            let Some(pending) = &mut slot.pending else { return true };
            match pending.read(device.counter, |event| device.driver.ticks(event)) {
                Ok(None) => return false,
                Ok(Some(ticks)) => {
                    let (ticket, followed) = (slot.ticket, slot.followed);
                    pending
                        .probe
                        .events()
                        .for_each(|event| cooling.push(Cooling { ticket, event, followed }));
                    newest_finished = ticket;
                    reporter.report(pending, &ticks, &self.engine, history);
                    slot.pending = None;
                }
                Err(_) => self.abandon(slot.pending.take(), loss::DRIVER_ERROR),
            }
            true
        };
        let limit = if let Depth::Before(ticket) = depth { ticket } else { u64::MAX };
        while slots.front_mut().is_some_and(|slot| slot.ticket < limit && visit(slot)) {
            slots.pop_front();
        }
        match depth {
            Depth::All if !in_order => slots.retain_mut(|slot| !visit(slot)),
            Depth::Before(limit) if !in_order => {
                if let index @ 2.. = slots.partition_point(|slot| slot.ticket < limit) {
                    visit(&mut slots[index - 1]);
                }
            }
            _ => {}
        }
        history.unfinished_at = began.unwrap_or(history.unfinished_at);
        spare.extend(
            cooling
                .extract_if(.., |cooling| cooling.ticket < newest_finished)
                .filter_map(|cooled| self.site.stock.reset(cooled.event)),
        );
        if spare.len() > MOST_SPARE {
            self.site.stock.give_back(spare.drain(..spare.len() + BATCH - MOST_SPARE));
        }
    }

    fn abandon(&self, pending: Option<Pending>, reason: loss::Reason) {
        if let Some(pending) = pending {
            self.site.stock.abandon(pending.probe.events().count());
            pending.lose(reason);
        }
    }

    /// Keeps one batch, or many lanes would keep taking events from each other.
    pub fn return_surplus(&self) {
        let spare = &mut self.state.lock().spare;
        self.site.stock.give_back(spare.drain(..spare.len().saturating_sub(BATCH)));
    }

    /// Returns every event that no command refers to, waiting at most `limit` for commands of ours
    /// that follow finished operations.
    pub fn return_events(&self, limit: Duration) {
        let state = &mut *self.state.lock();
        let idle = !state.closed
            && state.slots.is_empty()
            && state.cooling.iter().any(|cooling| cooling.followed)
            && !self.is_capturing()
            && self.list.is_some_and(|(list, _)| self.site.driver().wait_for_list(list, limit));
        let cooled = state
            .cooling
            .extract_if(.., |cooling| idle || !cooling.followed)
            .map(|cooled| cooled.event);
        self.site.stock.recycle(cooled);
        self.site.stock.give_back(state.spare.drain(..));
    }

    /// The program's events may be gone, so operations fall back on the barriers around them.
    pub fn give_up_claims(&self) {
        let state = self.state.lock();
        state
            .slots
            .iter()
            .filter_map(|slot| slot.pending.as_ref()?.claim.as_ref())
            .for_each(|claim| claim.give_up());
    }

    /// Call just before the list is destroyed.
    pub fn settle(&self) {
        self.collect(Depth::All);
        self.return_events(PATIENCE);
        self.state.lock().closed = true;
    }

    /// Our events outlive the list, so work that finished while it was being destroyed counts too.
    pub fn close(&self) {
        self.collect(Depth::All);
        self.return_events(Duration::ZERO);
        let mut state = self.state.lock();
        self.site.stock.abandon(state.cooling.drain(..).count());
        state.slots.drain(..).for_each(|slot| self.abandon(slot.pending, loss::NEVER_FINISHED));
    }
}
