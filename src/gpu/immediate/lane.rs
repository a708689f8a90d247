//! One immediate list or queue: the work that it has been given and that is not yet reported.

use super::in_flight::{InFlight, InFlightEntry, Relayed};
use crate::demand::ClientSet;
use crate::driver::{EventHandle, ListHandle, QueueHandle};
use crate::gpu::device::{ListInfo, Shortage};
use crate::gpu::events::{Signaller, Swap};
use crate::gpu::timing::{CollectDepth, Execution, PATIENCE, Pending, WaitedTicket};
use crate::os;
use crate::pipeline::event::QueueInfo;
use crossbeam_utils::atomic::AtomicCell;
use parking_lot::Mutex;
use std::sync::Arc;

/// Events move between a lane and the shared pool at most this many at a time.
const BATCH: usize = 32;
const MOST_SPARE: usize = 8 * BATCH;

pub struct Lane {
    pub info: ListInfo,
    pub queue_info: QueueInfo,
    pub progress: Arc<WaitedTicket>,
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
    spare: Vec<EventHandle>,
}

impl Lane {
    pub fn of_list(info: ListInfo, list: ListHandle) -> Arc<Self> {
        let unwrapped = info.driver().unwrapped(list);
        Self::new(info, list.into(), Some((list, unwrapped)))
    }

    pub fn of_queue(info: ListInfo, queue: QueueHandle) -> Arc<Self> {
        Self::new(info, queue.into(), None)
    }

    fn new(info: ListInfo, handle: usize, list: Option<(ListHandle, ListHandle)>) -> Arc<Self> {
        // A first comparison, so that the lane's operations lie between two.
        info.device.clock(os::now());
        let queue_info = info.queue_info(handle);
        let (progress, ready, next_slot, next_spare, state) = Default::default();
        Arc::new(Self { info, queue_info, progress, list, ready, next_slot, next_spare, state })
    }

    pub fn list(&self) -> Option<ListHandle> {
        self.list.map(|(list, _)| list)
    }

    /// Whether appends go into a graph. Ask only inside the program's own call on the list.
    #[inline]
    pub fn is_capturing(&self) -> bool {
        self.list.is_some_and(|(_, unwrapped)| self.info.device.extensions.is_capturing(unwrapped))
    }

    /// Prefetches what an append needs. With many lists in use, none of that is in the processor's
    /// cache. Asked for now, it arrives together, and while the driver works.
    #[inline(always)]
    pub fn expect_append(&self) {
        os::prefetch(std::ptr::from_ref(self).addr(), size_of::<Self>());
        os::prefetch(self.next_slot.load(), size_of::<InFlightEntry>());
        os::prefetch(self.next_spare.load(), size_of::<EventHandle>());
    }

    /// An event that is not signalled. `collect_others` is called before the pool has to grow.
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
        if self.info.pool.is_empty() {
            self.collect(CollectDepth::Front);
            if let Some(event) = take(&mut self.state.lock().spare) {
                return Ok(event);
            }
            collect_others();
        }
        let State { in_flight, spare } = &mut *self.state.lock();
        if spare.is_empty() {
            // A list that is hardly used takes few.
            self.info.pool.supply(in_flight.len().clamp(1, BATCH), spare)?;
        }
        spare.pop().ok_or(Shortage::NotWanted)
    }

    /// Adds an immediate list's operation whose event needs no relay. Gives the ticket after its
    /// own.
    #[inline(always)]
    pub fn add(&self, pending: impl FnOnce() -> Pending) -> u64 {
        let State { in_flight, spare } = &mut *self.state.lock();
        in_flight.push(None, pending);
        self.prepare_next_append(in_flight, spare);
        in_flight.next_ticket
    }

    /// Adds an operation that signals `own` in place of the program's event.
    #[inline(always)]
    pub fn add_swapped(
        &self,
        list: ListHandle,
        (own, is_kernel): (EventHandle, bool),
        relayed: Relayed,
        pending: impl FnOnce() -> Pending,
    ) {
        let State { in_flight, spare } = &mut *self.state.lock();
        let (pool, signaller) = (&self.info.pool, Signaller::List(list, in_flight.next_ticket + 1));
        let former = relayed.event.swapped(signaller, Swap { event: own, pool, is_kernel });
        if let Some(event) = former.and_then(|former| pool.reset(former)) {
            spare.push(event);
        }
        in_flight.push(Some(relayed), pending);
        self.prepare_next_append(in_flight, spare);
    }

    /// Adds all that one call has submitted. Gives their ticket.
    pub fn add_executions(&self, executions: impl IntoIterator<Item = Box<dyn Execution>>) -> u64 {
        let in_flight = &mut self.state.lock().in_flight;
        in_flight.push_executions(executions);
        in_flight.next_ticket - 1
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

    /// Whether the device still has something of ours to finish.
    pub fn is_busy(&self) -> bool {
        !self.state.lock().in_flight.is_empty()
    }

    pub fn unfinished(&self, client: ClientSet) -> usize {
        self.state.lock().in_flight.unfinished(client)
    }

    pub fn forget_client(&self, client: ClientSet) {
        self.state.lock().in_flight.forget_client(client);
    }

    pub fn holds_events(&self) -> bool {
        let state = self.state.lock();
        state.in_flight.holds_events() || !state.spare.is_empty() || self.ready.load().is_some()
    }

    /// Whether an operation has been waiting since before that time.
    pub fn has_work_from(&self, time: u64) -> bool {
        self.state.lock().in_flight.has_work_from(time)
    }

    /// Reports finished operations. They are published under the lock, so a flush misses none.
    pub fn collect(&self, depth: CollectDepth) {
        let State { in_flight, spare } = &mut *self.state.lock();
        if let CollectDepth::Done(ticket) = depth {
            self.progress.reach(ticket.min(in_flight.next_ticket));
        }
        if !in_flight.is_empty() {
            in_flight.collect(&self.info, &self.queue_info, depth, spare);
            if spare.len() > MOST_SPARE {
                self.info.pool.give_back(spare.drain(..spare.len() + BATCH - MOST_SPARE));
            }
            self.prepare_next_append(in_flight, spare);
        }
    }

    /// Counts as lost an unfinished operation that signals `own`. See
    /// [`InFlight::give_up_times_in`].
    pub fn give_up_times_in(&self, own: EventHandle) {
        self.collect(CollectDepth::All);
        self.state.lock().in_flight.give_up_times_in(own);
    }

    /// Keeps one batch, or many lanes would keep taking events from each other.
    pub fn return_surplus(&self) {
        let spare = &mut self.state.lock().spare;
        self.info.pool.give_back(spare.drain(..spare.len().saturating_sub(BATCH)));
    }

    /// Returns every event that no command refers to.
    pub fn return_events(&self) {
        self.return_events_if(false);
    }

    fn return_events_if(&self, is_idle: bool) {
        let State { in_flight, spare } = &mut *self.state.lock();
        in_flight.return_events(&self.info, is_idle);
        self.info.pool.give_back(std::mem::take(spare).into_iter().chain(self.ready.take()));
    }

    /// Reports what has finished, and gives up the rest. Call before its context is destroyed. The
    /// program's events and lists may be gone unseen.
    pub fn close(&self) {
        self.state.lock().in_flight.operations().for_each(|it| it.source.give_up_loan());
        self.collect(CollectDepth::All);
        self.return_events_if(!self.is_busy());
        self.abandon();
    }

    /// Reports the lane's work, after a wait if need be. Call inside the program's call that
    /// destroys the list or queue, before the driver does so. An event that is first read later
    /// would write to the list's freed memory.
    pub fn finish(&self) {
        self.collect(CollectDepth::All);
        self.return_events();
        // The driver is about to wait for the list too.
        let is_idle = (self.is_busy() || self.holds_events())
            && !self.is_capturing()
            && self.list.is_some_and(|(list, _)| self.info.driver().wait_for_list(list, PATIENCE));
        if is_idle {
            self.collect(CollectDepth::Done(u64::MAX));
            self.return_events_if(true);
        }
    }

    /// Gives up what is left, without a call on any of its events.
    pub fn abandon(&self) {
        self.state.lock().in_flight.abandon(&self.info);
    }
}
