//! Work on the devices: timing each operation, following it, and reporting it once it is done.
//!
//! Locks are taken in this order: lane, recording, program event, device clock, stock. No two lanes
//! are locked at once, and the client is never called under any of them.

mod append;
mod collect;
mod immediate;
mod objects;
mod recorded;
mod timing;

pub use append::{Appending, Command, Outcome};
pub use collect::Awaited;
pub use objects::describe::{Amount, ImageSize, Memory, Request};
pub use objects::lifetime::Closing;
pub use objects::program_event::EventKind;
pub use objects::recent::Recent;
pub use recorded::submit::Submission;
pub use recorded::twin::{Original, Twin};

use crate::driver::*;
use crate::filter::Views;
use crate::loss;
use immediate::lane::Lane;
use objects::Known;
use objects::device::Device;
use objects::handle_map::HandleMap;
use objects::program_event::{ProgramEvent, Signaller};
use objects::recent::RecentEvents;
use objects::site::Site;
use parking_lot::Mutex;
use recorded::recording::Recording;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use timing::stock::Stock;

/// All that is known about the program's objects, learnt at their creation or on first sight.
pub struct Gpu {
    pub driver: &'static Driver,
    devices: HandleMap<DeviceHandle, &'static Device>,
    stocks: Mutex<Vec<Arc<Stock>>>,
    freeing: Mutex<()>,
    /// Operations captured since we last saw a capture end.
    captured_unclaimed: AtomicU64,
    known: Known,
}

#[derive(Clone)]
enum List {
    Immediate(Arc<Lane>),
    Regular(Arc<Recording>),
}

impl List {
    fn new(handle: ListHandle, site: Site) -> Self {
        match site.facts.index {
            Some(_) => Self::Immediate(Lane::new(site, handle.into(), Some(handle))),
            None => Self::Regular(Recording::new(site, false)),
        }
    }

    #[inline]
    fn site(&self) -> &Site {
        match self {
            Self::Immediate(lane) => &lane.site,
            Self::Regular(recording) => &recording.site,
        }
    }

    /// Call before the list is reset or destroyed.
    fn settle(&self) {
        match self {
            Self::Immediate(lane) => lane.settle(),
            Self::Regular(recording) => recording.settle(),
        }
    }

    fn into_recording(self) -> Option<Arc<Recording>> {
        if let Self::Regular(recording) = self { Some(recording) } else { None }
    }

    fn into_lane(self) -> Option<Arc<Lane>> {
        if let Self::Immediate(lane) = self { Some(lane) } else { None }
    }
}

impl Gpu {
    pub fn new(driver: &'static Driver) -> Self {
        Self {
            driver,
            devices: HandleMap::default(),
            stocks: Mutex::default(),
            freeing: Mutex::default(),
            captured_unclaimed: AtomicU64::new(0),
            known: Known::default(),
        }
    }

    fn device(&self, handle: DeviceHandle) -> Option<&'static Device> {
        self.devices.get_or_learn(handle, || {
            Some(Box::leak(Box::new(Device::learn(self.driver, handle).ok()?)))
        })
    }

    fn site(&self, facts: ListFacts) -> Option<Site> {
        let device = self.device(facts.device)?;
        let mut stocks = self.stocks.lock();
        let fits = |stock: &&Arc<Stock>| {
            stock.context == facts.context && std::ptr::eq(stock.device, device)
        };
        let stock = stocks.iter().find(fits).cloned().unwrap_or_else(|| {
            let stock = Arc::new(Stock::new(facts.context, device));
            stocks.push(stock.clone());
            stock
        });
        Some(Site { facts, device, stock })
    }

    /// Unlike [`Self::list`], this does not begin to follow a list that is unknown.
    fn site_of(&self, list: ListHandle) -> Option<Site> {
        self.known.lists.get(list).map(|list| list.site().clone()).or_else(|| self.introspect(list))
    }

    fn introspect(&self, list: ListHandle) -> Option<Site> {
        let mut site = self.site(self.driver.list_facts(list).ok()?)?;
        site.facts.in_order = site.device.extensions.is_in_order(list, site.facts.index.is_some());
        Some(site)
    }

    #[inline]
    fn list(&self, handle: ListHandle) -> Option<List> {
        self.known.lists.get_or_learn(handle, || self.learn_list(handle))
    }

    #[cold]
    fn learn_list(&self, handle: ListHandle) -> Option<List> {
        let list = List::new(handle, self.introspect(handle)?);
        if let List::Regular(recording) = &list {
            match recorded::twin::commands_to_copy(&recording.site, handle) {
                Some(false) => {}
                Some(true) => recording.missed(Views::DEVICE, || true),
                None => recording.add_gap(Views::DEVICE, loss::LIST_SEEN_IN_PART),
            }
        }
        Some(list)
    }

    /// The immediate lists. Queues have no operations of their own.
    fn lanes(&self) -> Vec<Arc<Lane>> {
        self.known.lists.values().into_iter().filter_map(List::into_lane).collect()
    }

    fn recordings(&self) -> impl Iterator<Item = Arc<Recording>> {
        self.known
            .lists
            .values()
            .into_iter()
            .filter_map(List::into_recording)
            .chain(self.twins().map(|twin| twin.recording))
    }

    #[inline]
    fn program_event(&self, handle: EventHandle) -> Arc<ProgramEvent> {
        self.known.events.get_or_insert(handle, || ProgramEvent::new(self.driver, handle, None))
    }

    #[inline]
    fn signaller(&self, event: EventHandle, events: &mut RecentEvents) -> Signaller {
        events.get(&self.known.events, event).map(|event| event.signaller()).unwrap_or_default()
    }

    #[inline]
    fn kind_of(&self, event: &ProgramEvent) -> EventKind {
        event.kind(|| {
            let pool = self.driver.pool_of(event.handle).flatten();
            pool.and_then(|pool| self.kind_of_pool(pool)).unwrap_or(EventKind::Unknown)
        })
    }

    fn kind_of_pool(&self, pool: PoolHandle) -> Option<EventKind> {
        self.known
            .pools
            .get_or_learn(pool, || Some(EventKind::of_pool(self.driver.pool_flags(pool)?, false)))
    }
}
