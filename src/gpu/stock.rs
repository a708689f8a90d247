//! Our timestamp events for one device in one context, made a pool at a time and used again.

use super::device::Device;
use crate::driver::{self, ContextHandle, EventHandle, ListFacts, PoolHandle};
use crate::loss;
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

const POOL_SIZE: u32 = 256;
const MOST_EVENTS: usize = 1 << 20;

/// False while the hooks are off or going off. A pool made then could outlive its context unseen.
pub static MAY_GROW: AtomicBool = AtomicBool::new(false);

pub struct Stock {
    pub context: ContextHandle,
    pub device: &'static Device,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    pools: Vec<PoolHandle>,
    all: Vec<EventHandle>,
    /// Oldest first. They may be signalled: whoever uses one resets it.
    free: VecDeque<EventHandle>,
    abandoned: usize,
}

/// Why there is no event: the loss to count, or `None` if tracing has ended.
pub type Shortage = Option<loss::Reason>;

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
            if !MAY_GROW.load(SeqCst) {
                return Err(None);
            }
            if state.all.len() >= MOST_EVENTS {
                return Err(Some(loss::TOO_MANY_IN_FLIGHT));
            }
            self.grow(&mut state).map_err(|_| loss::DRIVER_ERROR)?;
        }
        let count = most.min(state.free.len());
        to.extend(state.free.drain(..count));
        Ok(())
    }

    /// One event, not signalled.
    pub fn take(&self) -> Result<EventHandle, Shortage> {
        let mut one = Vec::with_capacity(1);
        self.supply(1, &mut one)?;
        self.reset(one[0])
    }

    #[inline]
    pub fn reset(&self, event: EventHandle) -> Result<EventHandle, Shortage> {
        if self.device.driver.reset_event(event).is_err() {
            self.give_back([event]);
            return Err(Some(loss::DRIVER_ERROR));
        }
        Ok(event)
    }

    /// For events that no command refers to any more.
    pub fn give_back(&self, events: impl IntoIterator<Item = EventHandle>) {
        self.state.lock().free.extend(events);
    }

    /// For events that the device may still write to. They and their pools are never freed.
    pub fn abandon(&self, count: usize) {
        self.state.lock().abandoned += count;
    }

    /// Frees everything if no event is out, and says whether that was so.
    pub fn empty(&self) -> bool {
        let mut state = self.state.lock();
        if state.free.len() + state.abandoned < state.all.len() {
            return false;
        }
        let State { pools, all, abandoned, .. } = std::mem::take(&mut *state);
        if abandoned == 0 {
            self.destroy(&pools, &all);
        }
        true
    }

    fn grow(&self, state: &mut State) -> driver::Result<()> {
        let driver = self.device.driver;
        let pool = driver.create_pool(self.context, Some(self.device.facts.handle), POOL_SIZE)?;
        let mut events = Vec::with_capacity(POOL_SIZE as usize);
        (0..POOL_SIZE)
            .try_for_each(|index| driver.create_event(pool, index).map(|event| events.push(event)))
            .and_then(|()| self.keep_ordinary(&events))
            .inspect_err(|_| self.destroy(&[pool], &events))?;
        state.pools.push(pool);
        state.all.extend(&events);
        state.free.extend(events);
        Ok(())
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
