//! One immediate list or queue: the work that it has been given and that is not yet reported.

use super::in_flight::{Cooling, Depth, InFlight, Slot};
use crate::driver::{EventHandle, ListHandle};
use crate::gpu::objects::program_event::Claim;
use crate::gpu::objects::site::{PATIENCE, Site};
use crate::gpu::recorded::recording::Recording;
use crate::gpu::timing::probe::Pending;
use crate::gpu::timing::stock::Shortage;
use crate::pipeline::event::Engine;
use crate::{loss, os};
use crossbeam_utils::atomic::AtomicCell;
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

/// Events move between a lane and the shared stock at most this many at a time.
const BATCH: usize = 32;
const MOST_SPARE: usize = 8 * BATCH;

pub struct Lane {
    pub site: Site,
    pub engine: Engine,
    /// An immediate list's handle, and the same as the driver knows it. `None` for a queue.
    list: Option<(ListHandle, ListHandle)>,
    /// A spare event that the next append takes without the lock. It is set only under the lock.
    ready: AtomicCell<Option<EventHandle>>,
    /// The likely addresses of the next operation's slot, and of the spare event after `ready`.
    next_slot: AtomicCell<usize>,
    next_spare: AtomicCell<usize>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    in_flight: InFlight,
    runs: VecDeque<(Arc<Recording>, u64)>,
    spare: Vec<EventHandle>,
    closed: bool,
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
        let (ready, next_slot, next_spare, state) = Default::default();
        Arc::new(Self { site, engine, list, ready, next_slot, next_spare, state })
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

    /// With many lists in use, none of what an append needs is in the processor's cache. Asked for
    /// now, it arrives together, and while the driver works.
    #[inline(always)]
    pub fn expect_append(&self) {
        os::prefetch(std::ptr::from_ref(self).addr(), size_of::<Self>());
        os::prefetch(self.next_slot.load(), size_of::<Slot>());
        os::prefetch(self.next_spare.load(), size_of::<EventHandle>());
    }

    /// An event that is not signalled. `collect_others` is called before the stock has to grow.
    #[inline(always)]
    pub fn take_event(&self, collect_others: impl FnOnce()) -> Result<EventHandle, Shortage> {
        self.ready.take().map_or_else(|| self.take_spare(collect_others), Ok)
    }

    #[cold]
    fn take_spare(&self, collect_others: impl FnOnce()) -> Result<EventHandle, Shortage> {
        let take = |spare: &mut Vec<_>| self.ready.take().or_else(|| spare.pop());
        if let Some(event) = take(&mut self.state.lock().spare) {
            return Ok(event);
        }
        // Polling an unfinished event is slow, so it is done only once for each new pool.
        if self.site.stock.is_dry() {
            self.collect(Depth::Front);
            if let Some(event) = take(&mut self.state.lock().spare) {
                return Ok(event);
            }
            collect_others();
        }
        let State { in_flight, spare, .. } = &mut *self.state.lock();
        if spare.is_empty() {
            // A list that is hardly used takes few.
            self.site.stock.supply(in_flight.len().clamp(1, BATCH), spare)?;
        }
        spare.pop().ok_or(Shortage::NotWanted)
    }

    /// For an event of an operation that was never submitted, but that a barrier may refer to.
    pub fn discard(&self, event: EventHandle) {
        let in_flight = &mut self.state.lock().in_flight;
        in_flight.cooling.push(Cooling { ticket: in_flight.next_ticket, event, followed: true });
    }

    /// `claim` is given the ticket that follows the operation's.
    #[inline(always)]
    pub fn add(
        &self,
        followed: bool,
        claim: impl FnOnce(u64) -> Option<Claim>,
        pending: impl FnOnce(Option<Claim>) -> Pending,
    ) {
        let State { in_flight, spare, .. } = &mut *self.state.lock();
        let claim = claim(in_flight.next_ticket + 1);
        in_flight.push(followed, || pending(claim));
        self.prepare_next_append(in_flight, spare);
    }

    #[inline(always)]
    fn prepare_next_append(&self, in_flight: &InFlight, spare: &mut Vec<EventHandle>) {
        if self.ready.load().is_none() {
            self.ready.store(spare.pop());
        }
        self.next_slot.store(in_flight.next_address());
        self.next_spare.store(spare.as_ptr_range().end.wrapping_sub(1).addr());
    }

    pub fn next_ticket(&self) -> u64 {
        self.state.lock().in_flight.next_ticket
    }

    pub fn add_run(&self, recording: Arc<Recording>, run: u64) {
        let mut state = self.state.lock();
        while state.runs.pop_front_if(|(recording, run)| recording.is_past(*run)).is_some() {}
        state.runs.push_back((recording, run));
    }

    /// Whether the device still has something of ours to finish.
    pub fn is_busy(&self) -> bool {
        !self.state.lock().in_flight.is_empty()
    }

    pub fn unfinished(&self) -> usize {
        self.state.lock().in_flight.operations().filter(|pending| pending.recorded).count()
    }

    pub fn holds_events(&self) -> bool {
        let state = self.state.lock();
        !state.in_flight.cooling.is_empty()
            || !state.spare.is_empty()
            || self.ready.load().is_some()
    }

    /// Whether an operation has been waiting since before that time.
    pub fn has_work_from(&self, time: u64) -> bool {
        self.state.lock().in_flight.has_work_from(time)
    }

    /// Reports finished operations. They are published under the lock, so a flush misses none.
    pub fn collect(&self, depth: Depth) {
        let State { in_flight, spare, runs, .. } = &mut *self.state.lock();
        if !in_flight.is_empty() {
            in_flight.collect(&self.site, &self.engine, depth, spare);
            if spare.len() > MOST_SPARE {
                self.site.stock.give_back(spare.drain(..spare.len() + BATCH - MOST_SPARE));
            }
            self.prepare_next_append(in_flight, spare);
        }
        while runs.pop_front_if(|(recording, run)| recording.collect_through(*run)).is_some() {}
    }

    /// Keeps one batch, or many lanes would keep taking events from each other.
    pub fn return_surplus(&self) {
        let spare = &mut self.state.lock().spare;
        self.site.stock.give_back(spare.drain(..spare.len().saturating_sub(BATCH)));
    }

    /// Returns every event that no command refers to, waiting at most `limit` for commands of ours
    /// that follow finished operations.
    pub fn return_events(&self, limit: Duration) {
        let State { in_flight, spare, closed, .. } = &mut *self.state.lock();
        let idle = !*closed
            && in_flight.is_empty()
            && in_flight.cooling.iter().any(|cooling| cooling.followed)
            && !self.is_capturing()
            && self.list.is_some_and(|(list, _)| self.site.driver().wait_for_list(list, limit));
        let cooled = in_flight.cooling.extract_if(.., |cooling| idle || !cooling.followed);
        self.site.stock.recycle(cooled.map(|cooled| cooled.event));
        self.site.stock.give_back(std::mem::take(spare).into_iter().chain(self.ready.take()));
        in_flight.free_if_empty();
    }

    /// The program's events may be gone, so operations fall back on the barriers around them.
    pub fn give_up_claims(&self) {
        let in_flight = &self.state.lock().in_flight;
        in_flight.operations().filter_map(|it| it.claim.as_ref()).for_each(Claim::give_up);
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
        self.state.lock().in_flight.abandon(&self.site, loss::NEVER_FINISHED);
    }
}
