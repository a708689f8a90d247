//! Our timestamp events for one device in one context, made a chunk at a time and used again.

use super::Device;
use crate::clients::wake;
use crate::driver::{self, ContextHandle, EventHandle, ListProperties, PoolHandle};
use crate::loss;
use level_zero_sys::ZE_EVENT_SCOPE_FLAG_HOST;
use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

const CHUNK_SIZE: usize = 256;
pub const MOST_EVENTS: usize = 1 << 20;

pub struct EventPool {
    pub context: ContextHandle,
    pub device: &'static Device,
    timing: &'static AtomicBool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    chunks: Vec<Chunk>,
    /// The events that are ready, of which none is signalled. It is a stack, of which a lane holds
    /// the top: so events are used while they are in the processor's cache, and a long backlog
    /// walks through them in order.
    free: Vec<EventHandle>,
    /// The events that are free once they are reset.
    used: Vec<EventHandle>,
    /// The events that the device may still write to. They and their chunks' memory are never
    /// freed.
    abandoned: FxHashSet<EventHandle>,
    leased: FxHashSet<EventHandle>,
    closed: bool,
}

/// One pool of the driver's.
struct Chunk {
    pool: PoolHandle,
    events: Vec<EventHandle>,
}

/// Why an operation gets no event.
#[derive(Clone, Copy)]
pub enum Shortage {
    /// Tracing has ended, or a copy of its list will time it.
    NotWanted,
    Lost(loss::Reason),
}

/// An event whose times the program may still read. Once its operation is done with it, it goes
/// back to the pool with the lease.
pub struct Lease {
    pub event: EventHandle,
    pub pool: Arc<EventPool>,
}

impl Lease {
    pub fn new(event: EventHandle, pool: &Arc<EventPool>) -> Arc<Self> {
        Arc::new(Self { event, pool: pool.clone() })
    }

    /// Makes the lease the event's owner. Call when the operation is done with the event.
    pub fn take_over(&self) {
        self.pool.state.lock().leased.insert(self.event);
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let mut state = self.pool.state.lock();
        if state.leased.remove(&self.event) {
            state.used.push(self.event);
            // The last lease may have been the last reason for the hooks to stay.
            if state.leased.is_empty() && !self.pool.timing.load(SeqCst) {
                wake::housekeeper();
            }
        }
    }
}

impl EventPool {
    pub(super) fn new(
        context: ContextHandle,
        device: &'static Device,
        timing: &'static AtomicBool,
    ) -> Self {
        Self { context, device, timing, state: Mutex::default() }
    }

    /// Whether the next event would need a new chunk.
    pub fn is_empty(&self) -> bool {
        let state = self.state.lock();
        state.free.is_empty() && state.used.is_empty()
    }

    /// Moves at least one event, and at most `most`.
    pub fn supply(&self, most: usize, to: &mut Vec<EventHandle>) -> Result<(), Shortage> {
        let state = &mut *self.state.lock();
        if !self.timing.load(SeqCst) {
            return Err(Shortage::NotWanted);
        }
        self.refill(state, most)?;
        to.extend(state.free.drain(state.free.len().saturating_sub(most)..));
        Ok(())
    }

    pub fn take(&self) -> Result<EventHandle, Shortage> {
        let mut one = Vec::with_capacity(1);
        self.supply(1, &mut one).map(|()| one[0])
    }

    /// Takes an event even if tracing has just ended, for a caller that keeps the hooks in place.
    pub fn take_regardless(&self) -> Result<EventHandle, Shortage> {
        let state = &mut *self.state.lock();
        self.refill(state, 1)?;
        state.free.pop().ok_or(Shortage::NotWanted)
    }

    fn refill(&self, state: &mut State, wanted: usize) -> Result<(), Shortage> {
        while state.free.len() < wanted
            && let Some(event) = state.used.pop()
        {
            match self.device.driver.reset_event(event) {
                Ok(()) => state.free.push(event),
                Err(_) => _ = state.abandoned.insert(event),
            }
        }
        if !state.free.is_empty() {
            return Ok(());
        }
        if state.closed {
            return Err(Shortage::NotWanted);
        }
        if state.chunks.len() * CHUNK_SIZE >= MOST_EVENTS {
            return Err(Shortage::Lost(loss::TOO_MANY_IN_FLIGHT));
        }
        let chunk = self.make_chunk().map_err(|_| Shortage::Lost(loss::DRIVER_ERROR))?;
        state.free.extend(chunk.events.iter().rev());
        state.chunks.push(chunk);
        Ok(())
    }

    /// Readies a used event, to which no command refers any more, for the caller's next use.
    #[inline(always)]
    pub fn reset(&self, event: EventHandle) -> Option<EventHandle> {
        let reset = self.device.driver.reset_event(event);
        reset.inspect_err(|_| self.abandon([event])).ok().map(|()| event)
    }

    /// Takes back events that are not signalled, and to which no command refers.
    pub fn give_back(&self, events: impl IntoIterator<Item = EventHandle>) {
        self.state.lock().free.extend(events);
    }

    /// Takes back events that have been used.
    pub fn recycle(&self, events: &[EventHandle]) {
        self.state.lock().used.extend(events);
    }

    /// Gives up events that the device may still write to.
    #[cold]
    pub fn abandon(&self, events: impl IntoIterator<Item = EventHandle>) {
        let events: Vec<_> = events.into_iter().collect();
        self.state.lock().abandoned.extend(events);
    }

    pub(super) fn holds_events(&self) -> bool {
        !self.state.lock().chunks.is_empty()
    }

    pub(super) fn has_leases(&self) -> bool {
        !self.state.lock().leased.is_empty()
    }

    /// Whether its context is gone.
    pub fn is_closed(&self) -> bool {
        self.state.lock().closed
    }

    /// Frees each chunk that has no event out, but for the first few. Says whether all events that
    /// are out are leased.
    pub(super) fn free_unused(&self, mut spare_chunks: usize) -> bool {
        let State { chunks, free, used, abandoned, leased, .. } = &mut *self.state.lock();
        if chunks.len() <= spare_chunks && free.len() + used.len() == chunks.len() * CHUNK_SIZE {
            return true;
        }
        let mut unused: FxHashSet<_> = free.iter().chain(&*used).copied().collect();
        let is_idle = unused.len() + abandoned.len() + leased.len() == chunks.len() * CHUNK_SIZE;
        chunks.retain(|chunk| {
            let is_spare = spare_chunks > 0 && chunk.events.iter().all(|it| unused.contains(it));
            spare_chunks -= usize::from(is_spare);
            let stays = is_spare
                || chunk.events.iter().any(|it| !unused.contains(it) && !abandoned.contains(it));
            if !stays {
                self.destroy(chunk, |event| {
                    abandoned.remove(event);
                    unused.remove(event)
                });
            }
            stays
        });
        free.retain(|event| unused.contains(event));
        used.retain(|event| unused.contains(event));
        is_idle
    }

    /// Frees all that the device is done with, leased or not.
    pub(super) fn close(&self) {
        let closed = State { closed: true, ..State::default() };
        let State { chunks, free, used, mut leased, .. } =
            std::mem::replace(&mut *self.state.lock(), closed);
        leased.extend(free.into_iter().chain(used));
        chunks.iter().for_each(|chunk| self.destroy(chunk, |event| leased.contains(event)));
    }

    /// Gives up all events without a call on any.
    pub(super) fn abandon_all(&self) {
        *self.state.lock() = State { closed: true, ..State::default() };
    }

    fn make_chunk(&self) -> driver::Result<Chunk> {
        let Device { driver, properties, .. } = self.device;
        let pool = driver.create_pool(self.context, Some(properties.handle), CHUNK_SIZE as u32)?;
        // Where a scope means a flush of the cache, the flush would lie inside the reported time.
        let scope = if properties.flushes_for_scope { 0 } else { ZE_EVENT_SCOPE_FLAG_HOST };
        let mut chunk = Chunk { pool, events: Vec::with_capacity(CHUNK_SIZE) };
        (0..CHUNK_SIZE as u32)
            .try_for_each(|index| {
                driver.create_event(pool, index, scope).map(|event| chunk.events.push(event))
            })
            .and_then(|()| self.keep_ordinary(&chunk.events))
            .inspect_err(|_| self.destroy(&chunk, |_| true))?;
        Ok(chunk)
    }

    /// Intel's driver turns a pool event into a counter-based one when an in-order immediate list
    /// first signals it; it then reads as complete after a reset, and polling it can block. It
    /// never does so to an event for which a reset was once appended, even on a list that never runs.
    fn keep_ordinary(&self, events: &[EventHandle]) -> driver::Result<()> {
        let (driver, device) = (self.device.driver, self.device.properties.handle);
        let list = driver.create_list(ListProperties {
            context: self.context,
            device,
            ordinal: 0,
            index: None,
            in_order: None,
        })?;
        let appended = events.iter().try_for_each(|&event| driver.append_reset(list, event));
        let _ = driver.destroy_list(list);
        appended
    }

    /// Destroys the events of a chunk that may go. A pool must outlive its events, so one event
    /// that stays keeps it.
    fn destroy(&self, chunk: &Chunk, mut may_go: impl FnMut(&EventHandle) -> bool) {
        let driver = self.device.driver;
        let events = chunk.events.iter();
        let gone = events.filter(|&event| may_go(event) && driver.destroy_event(*event).is_ok());
        if gone.count() == chunk.events.len() {
            driver.destroy_pool(chunk.pool);
        }
    }
}
