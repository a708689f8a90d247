//! Counters of each kernel: the client's collections, fed from the launches of all threads.

mod collection;
mod records;
mod tracker;

pub use collection::ScopeCollection;
pub use records::ScopeRecords;

use super::MetricsError;
use super::client_handle::new_handle;
use super::devices::MetricDevices;
use crate::clients::wake;
use crate::driver::metrics::QuerySlot;
use crate::driver::{ContextHandle, DeviceHandle, ListHandle, QueueHandle};
use crate::error::Error::BadArgument;
use crate::error::Result;
use crate::subscribers::{KernelObserver, Launch};
use collection::{KernelLoss, ScopeCollections};
use parking_lot::{Mutex, MutexGuard};
use records::KernelRun;
use rustc_hash::FxHashMap;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::{Duration, Instant};
use tracker::QueryTracker;

/// How long a stop waits for the next kernel to finish.
const STOP_TIMEOUT: Duration = Duration::from_secs(5);
/// How long a call of the program's waits that would overwrite or destroy a measurement.
const CALL_TIMEOUT: Duration = Duration::from_secs(1);

/// The observer that measures kernels for all per-kernel collections.
pub struct ScopeCollector {
    devices: &'static MetricDevices,
    state: Mutex<Measurements>,
    /// Whether a tracker has gone, so that the hooks may be needed no more.
    freed: AtomicBool,
}

#[derive(Default)]
struct Measurements {
    collections: ScopeCollections,
    trackers: FxHashMap<DeviceHandle, QueryTracker>,
    /// The queries of launches that are between their two hooks, by token.
    begun: FxHashMap<usize, QuerySlot>,
    last_token: usize,
}

impl Measurements {
    fn collect(&mut self, list: Option<ListHandle>) {
        self.trackers.values_mut().for_each(|tracker| tracker.collect(list, &mut self.collections));
    }

    /// Collects until `awaited` finds nothing more, or nothing has finished for `timeout`.
    fn wait_for_queries(
        state: &mut MutexGuard<Self>,
        list: Option<ListHandle>,
        timeout: Duration,
        awaited: impl Fn(Option<usize>) -> bool,
    ) {
        const SLICE: Duration = Duration::from_micros(500);
        let mut progress = Instant::now();
        loop {
            state.collect(list);
            let Some(slot) =
                state.trackers.values().find_map(|tracker| tracker.next_for(list, &awaited))
            else {
                return;
            };
            if slot.has_ended_within(SLICE) {
                progress = Instant::now();
            } else if progress.elapsed() > timeout {
                let Self { trackers, collections, .. } = &mut **state;
                return trackers
                    .values_mut()
                    .for_each(|tracker| tracker.abandon(list, &awaited, collections));
            } else {
                // The kernel may wait for one that another thread has yet to launch.
                MutexGuard::unlocked(state, || std::thread::sleep(SLICE));
            }
        }
    }

    /// A query for the first collection that wants the launch. Any other loses it.
    fn take_slot(&mut self, launch: &Launch) -> Option<QuerySlot> {
        let handle = launch.properties.device;
        let mut slot = None;
        for (scope, device, group) in self.collections.wanting(handle) {
            let taken = if launch.capturing || device.root.handle != handle {
                Err(KernelLoss::Unsupported)
            } else if slot.is_some() {
                Err(KernelLoss::Busy)
            } else {
                let tracker = self
                    .trackers
                    .remove(&handle)
                    .map_or_else(|| QueryTracker::open(device, &group), Ok);
                tracker.and_then(|tracker| {
                    let tracker = self.trackers.entry(handle).or_insert(tracker);
                    tracker.take_slot(&group, launch.list, &mut self.collections)
                })
            };
            match taken {
                Ok(taken) => slot = Some(taken),
                Err(loss) => self.collections.lose(Some(scope), loss),
            }
        }
        slot
    }
}

impl ScopeCollector {
    pub(super) fn new(devices: &'static MetricDevices) -> Self {
        Self { devices, state: Mutex::default(), freed: AtomicBool::new(false) }
    }

    pub fn enable(&self) -> Result<usize> {
        let (handle, scope) = (new_handle(), ScopeCollection::new(self.devices)?);
        self.state.lock().collections.0.insert(handle, scope);
        Ok(handle)
    }

    pub fn with<R>(
        &self,
        handle: usize,
        work: impl FnOnce(&mut ScopeCollection) -> Result<R>,
    ) -> Result<R> {
        work(self.state.lock().collections.get(handle)?)
    }

    pub(super) fn stop(&self, handle: usize) -> Result<()> {
        let mut state = self.state.lock();
        state.collections.get(handle)?.begin_stop()?;
        Measurements::wait_for_queries(&mut state, None, STOP_TIMEOUT, |owner| {
            owner == Some(handle)
        });
        self.free_unused(&mut state);
        state.collections.get(handle)?.finish_stop()
    }

    pub(super) fn disable(&self, handle: usize) -> Result<()> {
        // Its losses no longer matter, and it need not be running.
        let _ = self.stop(handle);
        let scope = self.state.lock().collections.0.remove(&handle);
        scope.map(drop).ok_or(BadArgument("that is no enabled collection"))
    }

    /// The oldest records that fit into `size` bytes.
    pub fn take_records(&self, handle: usize, size: usize) -> Result<ScopeRecords> {
        let mut state = self.state.lock();
        state.collect(None);
        let records = state.collections.get(handle)?.take_records(size)?;
        if size < records.record_size() {
            Err(MetricsError::NoRoomForARecord.into())
        } else {
            Ok(records)
        }
    }

    pub(super) fn need_hooks(&self) -> bool {
        let state = self.state.lock();
        !state.trackers.is_empty()
            || state.collections.0.values().any(ScopeCollection::is_collecting)
    }

    /// Frees the counters that no collection wants and the device cannot write any more. Says
    /// whether others that no collection wants are still to end.
    fn free_unused(&self, Measurements { collections, trackers, .. }: &mut Measurements) -> bool {
        let (before, mut unfinished) = (trackers.len(), false);
        trackers.retain(|_, tracker| {
            let is_wanted = tracker.owner(collections).is_some();
            unfinished |= !is_wanted && tracker.is_running();
            is_wanted || tracker.is_in_use()
        });
        self.freed.fetch_or(trackers.len() < before, SeqCst);
        unfinished
    }

    /// Collects for stopped collections, then does [`Self::free_unused`]. It never waits for the
    /// lock, since the caller holds the runtime's.
    pub fn free_leftovers(&self) -> bool {
        let Some(mut state) = self.state.try_lock() else { return true };
        let Measurements { collections, trackers, .. } = &mut *state;
        for tracker in trackers.values_mut() {
            if tracker.owner(collections).is_none() {
                tracker.collect(None, collections);
            }
        }
        self.free_unused(&mut state)
    }

    /// Whether counters have been freed since this was last asked.
    pub(super) fn take_freed(&self) -> bool {
        self.freed.swap(false, SeqCst)
    }
}

impl KernelObserver for ScopeCollector {
    /// Begins a query. It appends with no lock held, since a synchronous list waits for the device.
    fn before_launch(&self, launch: &Launch) -> usize {
        let Some(slot) = self.state.lock().take_slot(launch) else { return 0 };
        let begun = slot.append_begin(launch.list);
        let Measurements { collections, trackers, begun: slots, last_token } =
            &mut *self.state.lock();
        if let Err(error) = begun {
            if let Some(tracker) = trackers.get_mut(&launch.properties.device) {
                tracker.give_back(slot);
                collections.lose(tracker.owner(collections), error.into());
            }
            return 0;
        }
        *last_token += 1;
        slots.insert(*last_token, slot);
        *last_token
    }

    fn after_launch(&self, launch: &Launch, token: usize, accepted: bool) {
        let Some(slot) = (token != 0).then(|| self.state.lock().begun.remove(&token)).flatten()
        else {
            return;
        };
        let ended = slot.append_end(launch.list);
        let kernel =
            accepted.then_some(KernelRun { id: launch.kernel_id, queue: None, name: launch.name });
        let Measurements { collections, trackers, .. } = &mut *self.state.lock();
        if let Some(tracker) = trackers.get_mut(&launch.properties.device) {
            match ended {
                Ok(()) => tracker.add(launch, slot, kernel, collections),
                Err(error) => {
                    tracker.leave_open(launch);
                    collections.lose(tracker.owner(collections), error.into());
                }
            }
            if tracker.owner(collections).is_none() {
                wake::housekeeper();
            }
        }
    }

    /// Readies the list's queries. Each holds one result, so those of its last run are read first.
    fn before_execute(&self, list: ListHandle, queue: Option<QueueHandle>) {
        let mut state = self.state.lock();
        Measurements::wait_for_queries(&mut state, Some(list), CALL_TIMEOUT, |owner| {
            owner.is_some()
        });
        let Measurements { collections, trackers, .. } = &mut *state;
        let owner =
            trackers.values_mut().find_map(|tracker| tracker.execute(list, queue, collections));
        collections.note_execution(owner);
    }

    fn execution_refused(&self, list: ListHandle) {
        self.state.lock().trackers.values_mut().for_each(|tracker| tracker.cancel_execution(list));
    }

    fn before_replay(&self) {
        self.state.lock().collections.note_execution(None);
    }

    /// Waits for the list's queries, also for those that nobody wants: one can end after the last
    /// event that the program sees.
    fn list_ending(&self, list: ListHandle) {
        let mut state = self.state.lock();
        Measurements::wait_for_queries(&mut state, Some(list), CALL_TIMEOUT, |_| true);
        state.trackers.values_mut().for_each(|tracker| tracker.forget(list));
        if self.free_unused(&mut state) || self.freed.load(SeqCst) {
            wake::housekeeper();
        }
    }

    fn context_ending(&self, context: ContextHandle) {
        let lists: Vec<_> = self
            .state
            .lock()
            .trackers
            .values()
            .flat_map(|tracker| tracker.lists_in(context))
            .collect();
        lists.into_iter().for_each(|list| self.list_ending(list));
    }
}
