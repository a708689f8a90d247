//! Our event that an operation signalled in place of the program's. It holds what the driver would
//! have tied to the program's event: the operation's times, and a kernel's `printf`.

use crate::driver::{CounterValue, EventHandle, Ticks};
use crate::gpu::device::{Device, EventPool, Lease};
use std::sync::Arc;
use std::time::Duration;

/// Nanoseconds by which a relay may come after we have stopped watching its event.
const LONGEST_RELAY: u64 = 50_000;

/// The substitutes of one event of the program's.
#[derive(Default)]
pub(super) struct Substitutes {
    /// The substitute of the last command to be submitted.
    current: Option<Substitute>,
    /// Where the current one is from. It outlasts it, since the next is mostly from there too.
    pool: Option<Arc<EventPool>>,
    /// The substitute of the last command to be appended to a regular list, if none was submitted
    /// since.
    pub recorded: Option<Option<(EventHandle, Arc<EventPool>)>>,
    /// Leases on events that their operations still hold.
    early_leases: Vec<Arc<Lease>>,
}

struct Substitute {
    event: EventHandle,
    holder: Holder,
    may_print: bool,
    /// What the program's event stood for when we stopped watching who signals it.
    identity: Option<Identity>,
}

/// One signal of a counter-based event.
#[derive(Clone, Copy)]
struct Identity {
    counter: CounterValue,
    /// The device's clock at a time soon after it. A later list can reach the same counter value.
    noted_at: Option<u64>,
}

enum Holder {
    Operation,
    ProgramEvent,
    Lease(Arc<Lease>),
}

/// An operation that signals our event.
#[derive(Clone, Copy)]
pub struct Swap<'a> {
    pub event: EventHandle,
    pub pool: &'a Arc<EventPool>,
    pub is_kernel: bool,
}

impl Substitutes {
    /// Gives the former substitute, if it is of the same pool and now the caller's to reset.
    #[inline(always)]
    pub fn replace(&mut self, swap: Swap) -> Option<EventHandle> {
        if !self.pool.as_ref().is_some_and(|pool| Arc::ptr_eq(pool, swap.pool)) {
            self.release();
            self.pool = Some(swap.pool.clone());
        }
        self.recorded = None;
        let (event, may_print) = (swap.event, swap.is_kernel);
        let new = Substitute { event, holder: Holder::Operation, may_print, identity: None };
        let former = self.current.replace(new)?;
        matches!(former.holder, Holder::ProgramEvent).then_some(former.event)
    }

    /// Makes a leased event the current one again.
    pub fn restore(&mut self, lease: &Arc<Lease>) {
        if self.current.as_ref().is_none_or(|current| current.event != lease.event) {
            self.release();
        }
        let (event, holder) = (lease.event, Holder::Lease(lease.clone()));
        self.current = Some(Substitute { event, holder, may_print: true, identity: None });
        (self.pool, self.recorded) = (Some(lease.pool.clone()), None);
    }

    #[inline]
    pub fn release(&mut self) {
        if let Some(Substitute { event, holder: Holder::ProgramEvent, .. }) = self.current.take() {
            self.pool.iter().for_each(|pool| pool.recycle(&[event]));
        }
    }

    /// Takes over an event that its operation is done with, if it is still needed.
    #[inline]
    pub fn keep(&mut self, event: EventHandle) -> bool {
        self.forget_recorded(event);
        let current = self.current.as_mut().filter(|current| current.event == event);
        let lease = self.early_leases.iter().position(|lease| lease.event == event);
        let lease = lease.map(|index| self.early_leases.swap_remove(index));
        lease.iter().for_each(|lease| lease.take_over());
        match current {
            Some(current) => current.holder = lease.map_or(Holder::ProgramEvent, Holder::Lease),
            None => return lease.is_some(),
        }
        true
    }

    #[inline]
    fn forget_recorded(&mut self, event: EventHandle) {
        self.recorded.take_if(|it| it.as_ref().is_some_and(|(recorded, _)| *recorded == event));
    }

    /// Lets go of an event whose operation never finished.
    pub fn disown(&mut self, event: EventHandle) {
        self.forget_recorded(event);
        self.current.take_if(|current| current.event == event);
        self.early_leases.retain(|lease| lease.event != event);
    }

    /// The current substitute, unless the program's event has been signalled again unseen.
    pub fn current(
        &mut self,
        identify: impl FnOnce(&EventPool) -> Option<CounterValue>,
    ) -> Option<(EventHandle, &Arc<EventPool>)> {
        let (current, pool) = self.current.as_ref().zip(self.pool.as_ref())?;
        let event = current.event;
        if pool.is_closed() || current.identity.is_some_and(|it| Some(it.counter) != identify(pool))
        {
            self.release();
            return None;
        }
        Some((event, self.pool.as_ref()?))
    }

    /// The current substitute's times. `relay_start` is the start that the program's event holds.
    pub fn times(
        &mut self,
        identify: impl FnOnce(&EventPool) -> Option<CounterValue>,
        relay_start: Option<u64>,
    ) -> Option<(Ticks, &'static Device)> {
        let (event, &EventPool { device, .. }) =
            self.current(identify).map(|(it, pool)| (it, &**pool))?;
        let ticks = device.driver.ticks(event).ok()??;
        let since_end = |reading| device.counter.within_wrap(ticks.global.kernelEnd, reading);
        let noted_at = self.current.as_ref()?.identity.and_then(|it| it.noted_at);
        // The relay follows the operation at once, and a later signal follows the noting.
        if relay_start.zip(noted_at).is_some_and(|(start, noted_at)| {
            since_end(start).unsigned_abs() > since_end(noted_at).unsigned_abs() + LONGEST_RELAY
        }) {
            self.release();
            return None;
        }
        Some((ticks, device))
    }

    /// Keeps the times in one of our events for as long as the result lives.
    pub fn lease(&mut self, event: EventHandle, pool: &Arc<EventPool>) -> Arc<Lease> {
        match self.current.as_mut().filter(|current| current.event == event) {
            Some(Substitute { holder: Holder::Lease(lease), .. }) => lease.clone(),
            Some(Substitute { holder: holder @ Holder::ProgramEvent, .. }) => {
                let lease = Lease::new(event, pool);
                lease.take_over();
                *holder = Holder::Lease(lease.clone());
                lease
            }
            _ => {
                let known = self.early_leases.iter().find(|lease| lease.event == event).cloned();
                known.unwrap_or_else(|| self.early_leases.push_mut(Lease::new(event, pool)).clone())
            }
        }
    }

    /// The driver prints a kernel's output when the host waits for the event that it signalled.
    #[inline]
    pub fn print(&mut self) {
        if let Some((current, pool)) = self.current.as_mut().zip(self.pool.as_ref())
            && current.may_print
        {
            current.may_print = !pool.device.driver.wait_for_event(current.event, Duration::ZERO);
        }
    }

    /// Readies the current one for a time in which no signal is seen, and says whether it can be.
    pub fn park(
        &mut self,
        has_times: bool,
        identify: impl FnOnce(&EventPool) -> Option<CounterValue>,
    ) -> bool {
        let Some((current, pool)) = self.current.as_mut().zip(self.pool.clone()) else {
            self.pool = None;
            return true;
        };
        match current.holder {
            Holder::Operation => return false,
            _ if current.identity.is_some() => return true,
            _ => {}
        }
        let event = current.event;
        let identity = has_times.then(|| identify(&pool));
        let noted_at = || pool.device.ticks_now();
        current.identity =
            identity.flatten().map(|counter| Identity { counter, noted_at: noted_at() });
        self.print();
        match identity {
            Some(_) => drop(self.lease(event, &pool)),
            None => self.release(),
        }
        identity != Some(None)
    }

    /// Whether it has one that is not of a context that is gone.
    pub fn has_current(&self) -> bool {
        self.current.is_some() && self.pool.as_ref().is_some_and(|pool| !pool.is_closed())
    }

    pub fn forget_context(&mut self) {
        if self.pool.as_ref().is_some_and(|pool| pool.is_closed()) {
            *self = Self::default();
        }
    }
}
