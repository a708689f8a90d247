//! The program's events. An operation either *borrows* the program's timestamp event, or signals a
//! *substitute* of ours, from which the program's timestamp queries are then answered.

mod recorded_use;

mod program_event;

mod kind;
mod loan;
mod substitute;

pub use kind::EventKind;
pub use loan::{LoanResult, SaveRequest};
pub use program_event::{Borrow, Loan, ProgramEvent, Signaller};
pub use recorded_use::{RecordedUse, Role};
pub use substitute::Swap;

use crate::driver::{Driver, EventHandle, ListHandle, PoolHandle, QueryDestination};
use crate::gpu::device::{Device, Lease};
use crate::gpu::lookup::{Cache, HandleMap};
use level_zero_sys::ZE_EVENT_COUNTER_BASED_FLAG_IMMEDIATE;
use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub type EventCache = Cache<EventHandle, Arc<ProgramEvent>>;

/// All that are known, from their creation or from first sight.
pub struct Events {
    driver: &'static Driver,
    events: HandleMap<EventHandle, Arc<ProgramEvent>>,
    pools: HandleMap<PoolHandle, Pool>,
    /// Our events that the queries appended to each list read.
    queried: HandleMap<ListHandle, Arc<Mutex<Vec<Queried>>>>,
    /// The results that each regular list's queries write, for events that other lists signal.
    pub(super) results: HandleMap<ListHandle, Arc<Mutex<Vec<QueryResult>>>>,
}

/// One result of a query in a regular list.
pub(super) struct QueryResult {
    pub event: Arc<ProgramEvent>,
    /// The event that the query reads: that one, or one of ours.
    pub source: EventHandle,
    pub destination: QueryDestination,
}

/// Keeps one of our events for a query, and keeps it an alias if it is one.
type Queried = (Arc<Lease>, Option<Arc<ProgramEvent>>);

#[derive(Clone)]
struct Pool {
    kind: EventKind,
    /// Its creation was seen. No query tells whether a pool is counter-based.
    is_certain: bool,
    is_gone: Arc<AtomicBool>,
}

/// The arguments of a query on the device, with our events in place of the program's.
#[derive(Default)]
pub struct DeviceQuery {
    /// The events that the program asked about.
    pub asked: Vec<EventHandle>,
    pub events: Vec<EventHandle>,
    pub waits: Vec<EventHandle>,
}

impl Events {
    pub(super) fn new(driver: &'static Driver) -> Self {
        let (events, pools, queried, results) = Default::default();
        Self { driver, events, pools, queried, results }
    }

    pub fn pool_created(&self, pool: PoolHandle, kind: EventKind) {
        self.pools.insert(pool, Pool { kind, is_certain: true, is_gone: Arc::default() });
    }

    pub fn forget_pool(&self, pool: PoolHandle) {
        self.pools.remove(pool).inspect(|pool| pool.is_gone.store(true, Relaxed));
    }

    pub fn created_in_pool(&self, event: EventHandle, pool: PoolHandle, has_scope: bool) {
        self.forget(event);
        if let Some(pool) = self.pools.get(pool).filter(|pool| pool.is_certain) {
            let origin = (EventKind { has_scope, ..pool.kind }, Some(pool.is_gone));
            self.events.insert(event, ProgramEvent::new(self.driver, event, origin, true));
        }
    }

    pub fn created(&self, event: EventHandle, kind: EventKind) {
        self.forget(event);
        self.events.insert(event, ProgramEvent::new(self.driver, event, (kind, None), true));
    }

    /// Forgets an event. Call before it is destroyed.
    pub fn forget(&self, event: EventHandle) {
        self.events.remove(event).inspect(|event| event.before_destroy());
    }

    /// Notes that an event's pool is ordinary. The driver has reset the event, which it refuses to
    /// do to one that is counter-based.
    #[cold]
    pub(super) fn is_ordinary(&self, event: EventHandle) -> Option<()> {
        let handle = self.driver.pool_of(event)??;
        self.pools.insert(handle, Pool { is_certain: true, ..self.pools.get(handle)? });
        // A regular list that signals it goes on with what was known.
        self.events.get(event).filter(|it| it.recorded_uses.load(Relaxed) == 0)?;
        self.forget(event);
        None
    }

    pub fn known(&self, event: EventHandle) -> Option<Arc<ProgramEvent>> {
        self.events.get(event)
    }

    #[inline(always)]
    pub(super) fn cached<'a>(
        &self,
        event: EventHandle,
        cache: &'a mut EventCache,
    ) -> Option<&'a Arc<ProgramEvent>> {
        cache.get(&self.events, event)
    }

    /// Learns the event if it is unknown.
    #[inline(always)]
    pub(super) fn get<'a>(
        &self,
        event: EventHandle,
        device: &Device,
        cache: &'a mut EventCache,
    ) -> Option<&'a Arc<ProgramEvent>> {
        cache.get_with(&self.events, event, || Some(self.learn(event, device)))
    }

    pub(super) fn learn(&self, event: EventHandle, device: &Device) -> Arc<ProgramEvent> {
        self.events.get(event).unwrap_or_else(|| {
            let origin = self.ask_about(event, device).unwrap_or((EventKind::unknown(), None));
            self.events
                .get_or_insert(event, || ProgramEvent::new(self.driver, event, origin, false))
        })
    }

    #[cold]
    fn ask_about(
        &self,
        event: EventHandle,
        device: &Device,
    ) -> Option<(EventKind, Option<Arc<AtomicBool>>)> {
        let counter = || device.extensions.counter_flags(event);
        let Some(handle) = self.driver.pool_of(event)? else {
            return Some((EventKind::of_reported(counter()), None));
        };
        let pool = self.pools.get_or_learn(handle, || {
            let kind = EventKind::of_pool(self.driver.pool_flags(handle)?, None);
            Some(Pool { kind, is_certain: false, is_gone: Arc::default() })
        })?;
        let flushes = device.properties.flushes_for_scope;
        let has_scope = flushes && pool.kind.is_readable && self.driver.has_signal_scope(event);
        let mut kind = EventKind { has_scope, ..pool.kind };
        if !pool.is_certain {
            let flags = counter().filter(|&flags| flags != 0);
            // Where it need not flush, the driver makes ordinary events look so for a while.
            kind.may_be_counter = !flushes && flags == Some(ZE_EVENT_COUNTER_BASED_FLAG_IMMEDIATE);
            kind.counter = flags.filter(|_| !kind.may_be_counter);
            kind.is_readable &= flags.is_none();
        }
        Some((kind, Some(pool.is_gone)))
    }

    /// Puts our events among the arguments of a query; `None` if it can stay as it is. One that
    /// `is_recorded` may run at any later time.
    pub(super) fn redirect_query(
        &self,
        list: ListHandle,
        is_recorded: bool,
        (events, waits): (&[EventHandle], &[EventHandle]),
    ) -> Option<DeviceQuery> {
        let mut query =
            DeviceQuery { asked: events.to_vec(), events: events.to_vec(), waits: waits.to_vec() };
        for place in &mut query.events {
            let Some(event) = self.events.get(*place) else { continue };
            let Some(lease) = event.lease_for_query(is_recorded) else { continue };
            // The driver waits for the counter-based events that it is asked about.
            query.waits.extend(event.kind.counter.map(|_| event.handle));
            *place = lease.event;
            let alias = is_recorded.then(|| event.alias_for(&lease)).flatten();
            self.queried.get_or_insert(list, Arc::default).lock().push((lease, alias));
        }
        (query.events != events).then_some(query)
    }

    /// Marks the events whose times are read by a command that can run at any time.
    pub(super) fn must_stay(&self, events: impl Iterator<Item = EventHandle>, device: &Device) {
        events.for_each(|event| self.learn(event, device).set_must_stay());
    }

    /// Releases the events that a list's queries read. Call once the list has been reset or
    /// destroyed.
    pub fn end_queries(&self, list: ListHandle) {
        self.queried.remove(list);
        self.results.remove(list);
    }

    /// Readies the substitutes for a time in which no signal is seen, and says whether all can be.
    pub(super) fn park(&self) -> bool {
        self.events.values().iter().filter(|event| !event.park()).count() == 0
    }

    /// Makes each event let go of ours in a context that is ending. Call once the context's pools
    /// of our events are closed.
    pub(super) fn forget_context(&self) {
        self.events.values().iter().for_each(|event| event.forget_context());
    }

    pub(super) fn forget_signals(&self) {
        self.results.clear();
        self.events.values().iter().for_each(|event| event.forget_signals());
    }

    pub(super) fn keep_only_substitutes(&self) {
        self.events.remove_where(|event| !event.has_substitute());
        self.pools.clear();
    }
}
