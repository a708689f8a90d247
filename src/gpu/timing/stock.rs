//! Our timestamp events for one device in one context, made a pool at a time and used again.

use crate::driver::{self, ContextHandle, EventHandle, ListFacts, PoolHandle};
use crate::gpu::objects::device::Device;
use crate::loss;
use parking_lot::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

const POOL_SIZE: usize = 256;
pub const MOST_EVENTS: usize = 1 << 20;

/// Whether operations are being timed. It is false while the hooks are off or going off: a pool
/// made then could outlive its context unseen.
pub static TIMING: AtomicBool = AtomicBool::new(false);

pub struct Stock {
    pub context: ContextHandle,
    pub device: &'static Device,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    pools: Vec<PoolHandle>,
    all: Vec<EventHandle>,
    /// None is signalled. It is a stack, of which a lane holds the top: so events are used while
    /// they are in the processor's cache, and a long backlog walks through them in order.
    free: Vec<EventHandle>,
    abandoned: usize,
    /// Those that could not be reset.
    spoilt: usize,
}

/// Why an operation gets no event.
#[derive(Clone, Copy)]
pub enum Shortage {
    /// Tracing has ended, or a twin will time it.
    NotWanted,
    Lost(loss::Reason),
}

impl Stock {
    pub fn new(context: ContextHandle, device: &'static Device) -> Self {
        Self { context, device, state: Mutex::default() }
    }

    pub fn is_dry(&self) -> bool {
        self.state.lock().free.is_empty()
    }

    /// Moves at least one event, and at most `most`.
    pub fn supply(&self, most: usize, to: &mut impl Extend<EventHandle>) -> Result<(), Shortage> {
        let mut state = self.state.lock();
        if state.free.is_empty() {
            self.grow(&mut state)?;
        }
        let kept = state.free.len().saturating_sub(most);
        to.extend(state.free.drain(kept..));
        Ok(())
    }

    fn grow(&self, state: &mut State) -> Result<(), Shortage> {
        if !TIMING.load(SeqCst) {
            return Err(Shortage::NotWanted);
        }
        if state.all.len() >= MOST_EVENTS {
            return Err(Shortage::Lost(loss::TOO_MANY_IN_FLIGHT));
        }
        let (pool, events) = self.make_pool().map_err(|_| Shortage::Lost(loss::DRIVER_ERROR))?;
        state.pools.push(pool);
        state.all.extend(&events);
        state.free.extend(events.iter().rev());
        Ok(())
    }

    pub fn take(&self) -> Result<EventHandle, Shortage> {
        let mut one = Vec::with_capacity(1);
        self.supply(1, &mut one).map(|()| one[0])
    }

    /// Readies a used event, to which no command refers any more, for its next use.
    #[inline(always)]
    pub fn reset(&self, event: EventHandle) -> Option<EventHandle> {
        self.device
            .driver
            .reset_event(event)
            .inspect_err(|_| self.state.lock().spoilt += 1)
            .ok()
            .map(|()| event)
    }

    /// For events that are not signalled, and to which no command refers.
    pub fn give_back(&self, events: impl IntoIterator<Item = EventHandle>) {
        self.state.lock().free.extend(events);
    }

    /// The same for events that have been used.
    pub fn recycle(&self, events: impl IntoIterator<Item = EventHandle>) {
        self.give_back(
            events.into_iter().filter_map(|event| self.reset(event)).collect::<Vec<_>>(),
        );
    }

    /// For events that the device may still write to. They and their pools are never freed.
    pub fn abandon(&self, count: usize) {
        self.state.lock().abandoned += count;
    }

    /// Frees everything if no event is out, and says whether that was so.
    pub fn empty(&self) -> bool {
        let mut state = self.state.lock();
        if state.free.len() + state.abandoned + state.spoilt < state.all.len() {
            return false;
        }
        let State { pools, all, abandoned, .. } = std::mem::take(&mut *state);
        if abandoned == 0 {
            self.destroy(&pools, &all);
        }
        true
    }

    fn make_pool(&self) -> driver::Result<(PoolHandle, Vec<EventHandle>)> {
        let driver = self.device.driver;
        let pool =
            driver.create_pool(self.context, Some(self.device.facts.handle), POOL_SIZE as u32)?;
        let mut events = Vec::with_capacity(POOL_SIZE);
        (0..POOL_SIZE as u32)
            .try_for_each(|index| driver.create_event(pool, index).map(|event| events.push(event)))
            .and_then(|()| self.keep_ordinary(&events))
            .inspect_err(|_| self.destroy(&[pool], &events))?;
        Ok((pool, events))
    }

    /// Intel's driver turns a pool event into a counter-based one when an in-order immediate list
    /// first signals it; it then reads as complete after a reset, and polling it can block. It
    /// never does so to an event for which a reset was once appended, even on a list that never runs.
    fn keep_ordinary(&self, events: &[EventHandle]) -> driver::Result<()> {
        let (driver, device) = (self.device.driver, self.device.facts.handle);
        let list = driver.create_list(ListFacts {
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

    fn destroy(&self, pools: &[PoolHandle], events: &[EventHandle]) {
        let driver = self.device.driver;
        // A pool must outlive its events, so one event that stays keeps them all.
        if events.iter().all(|&event| driver.destroy_event(event).is_ok()) {
            pools.iter().for_each(|&pool| driver.destroy_pool(pool));
        }
    }
}
