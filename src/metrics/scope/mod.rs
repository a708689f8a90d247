//! Counters of each kernel: the client's collections, fed from the launches of all threads.

mod collection;
mod meter;
mod records;

pub use collection::Scope;
pub use records::ScopeRecords;

use super::devices::Devices;
use super::{Refusal, new_handle};
use crate::driver::metrics::QuerySlot;
use crate::driver::{ContextHandle, DeviceHandle, ListHandle, QueueHandle};
use crate::error::Error::BadArgument;
use crate::error::Result;
use crate::pipeline::worker;
use crate::subscribers::Launch;
use collection::{Collections, Loss};
use meter::Meter;
use parking_lot::{Mutex, MutexGuard};
use records::KernelRun;
use rustc_hash::FxHashMap;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::{Duration, Instant};

/// How long a stop waits for the next kernel to finish.
const STOP_PATIENCE: Duration = Duration::from_secs(5);
/// The same for a call of the program's that would overwrite or destroy a measurement.
const CALL_PATIENCE: Duration = Duration::from_secs(1);

pub struct Scopes {
    devices: &'static Devices,
    state: Mutex<State>,
    /// A meter has gone, and the hooks may be needed no more.
    freed: AtomicBool,
}

#[derive(Default)]
struct State {
    collections: Collections,
    meters: FxHashMap<DeviceHandle, Meter>,
    /// By token: the queries of launches that are between their two hooks.
    begun: FxHashMap<usize, QuerySlot>,
    last_token: usize,
}

impl State {
    fn collect(&mut self, list: Option<ListHandle>) {
        self.meters.values_mut().for_each(|meter| meter.collect(list, &mut self.collections));
    }

    /// Collects until `awaited` finds nothing more, or nothing has finished for `patience`.
    fn settle(
        state: &mut MutexGuard<Self>,
        list: Option<ListHandle>,
        patience: Duration,
        awaited: impl Fn(Option<usize>) -> bool,
    ) {
        const SLICE: Duration = Duration::from_micros(500);
        let mut progress = Instant::now();
        loop {
            state.collect(list);
            let Some(slot) = state.meters.values().find_map(|meter| meter.next_for(list, &awaited))
            else {
                return;
            };
            if slot.has_ended_within(SLICE) {
                progress = Instant::now();
            } else if progress.elapsed() > patience {
                let Self { meters, collections, .. } = &mut **state;
                return meters
                    .values_mut()
                    .for_each(|meter| meter.write_off(list, &awaited, collections));
            } else {
                // The kernel may wait for one that another thread has yet to launch.
                MutexGuard::unlocked(state, || std::thread::sleep(SLICE));
            }
        }
    }

    /// A query for the first collection that wants the launch. Any other loses it.
    fn take_slot(&mut self, launch: &Launch) -> Option<QuerySlot> {
        let handle = launch.facts.device;
        let mut slot = None;
        for (scope, device, group) in self.collections.wanting(handle) {
            let taken = if launch.capturing || device.facts.handle != handle {
                Err(Loss::Unsupported)
            } else if slot.is_some() {
                Err(Loss::Busy)
            } else {
                let meter =
                    self.meters.remove(&handle).map_or_else(|| Meter::open(device, &group), Ok);
                meter.and_then(|meter| {
                    let meter = self.meters.entry(handle).or_insert(meter);
                    meter.take_slot(&group, launch.list, &mut self.collections)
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

impl Scopes {
    pub(super) fn new(devices: &'static Devices) -> Self {
        Self { devices, state: Mutex::default(), freed: AtomicBool::new(false) }
    }

    pub fn enable(&self) -> Result<usize> {
        let (handle, scope) = (new_handle(), Scope::new(self.devices)?);
        self.state.lock().collections.0.insert(handle, scope);
        Ok(handle)
    }

    pub fn with<R>(&self, handle: usize, work: impl FnOnce(&mut Scope) -> Result<R>) -> Result<R> {
        work(self.state.lock().collections.get(handle)?)
    }

    pub(super) fn stop(&self, handle: usize) -> Result<()> {
        let mut state = self.state.lock();
        state.collections.get(handle)?.begin_stop()?;
        State::settle(&mut state, None, STOP_PATIENCE, |owner| owner == Some(handle));
        self.tidy(&mut state);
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
            Err(Refusal::NoRoomForARecord.into())
        } else {
            Ok(records)
        }
    }

    pub(super) fn need_hooks(&self) -> bool {
        let state = self.state.lock();
        !state.meters.is_empty() || state.collections.0.values().any(Scope::is_collecting)
    }

    /// Frees the counters that no collection wants and the device cannot write any more. Says
    /// whether others that no collection wants are still to end.
    fn tidy(&self, State { collections, meters, .. }: &mut State) -> bool {
        let (before, mut unfinished) = (meters.len(), false);
        meters.retain(|_, meter| {
            let is_wanted = collections.owner(meter).is_some();
            unfinished |= !is_wanted && meter.is_running();
            is_wanted || meter.is_in_use()
        });
        self.freed.fetch_or(meters.len() < before, SeqCst);
        unfinished
    }

    /// See [`Self::tidy`]. It never waits for the lock, since the caller holds the runtime's.
    pub fn free_leftovers(&self) -> bool {
        let Some(mut state) = self.state.try_lock() else { return true };
        let State { collections, meters, .. } = &mut *state;
        for meter in meters.values_mut() {
            if collections.owner(meter).is_none() {
                meter.collect(None, collections);
            }
        }
        self.tidy(&mut state)
    }

    /// Whether counters have been freed since this was last asked.
    pub(super) fn take_freed(&self) -> bool {
        self.freed.swap(false, SeqCst)
    }

    /// Appends with no lock held, since an append to a synchronous list waits for the device.
    pub(super) fn before_launch(&self, launch: &Launch) -> usize {
        let Some(slot) = self.state.lock().take_slot(launch) else { return 0 };
        let begun = slot.append_begin(launch.list);
        let State { collections, meters, begun: slots, last_token } = &mut *self.state.lock();
        if let Err(error) = begun {
            if let Some(meter) = meters.get_mut(&launch.facts.device) {
                meter.give_back(slot);
                collections.lose(collections.owner(meter), error.into());
            }
            return 0;
        }
        *last_token += 1;
        slots.insert(*last_token, slot);
        *last_token
    }

    pub(super) fn after_launch(&self, launch: &Launch, token: usize, accepted: bool) {
        let Some(slot) = (token != 0).then(|| self.state.lock().begun.remove(&token)).flatten()
        else {
            return;
        };
        let ended = slot.append_end(launch.list);
        let kernel =
            accepted.then_some(KernelRun { id: launch.kernel_id, queue: None, name: launch.name });
        let State { collections, meters, .. } = &mut *self.state.lock();
        if let Some(meter) = meters.get_mut(&launch.facts.device) {
            match ended {
                Ok(()) => meter.add(launch, slot, kernel, collections),
                Err(error) => {
                    meter.leave_open(launch);
                    collections.lose(collections.owner(meter), error.into());
                }
            }
            if collections.owner(meter).is_none() {
                worker::wake();
            }
        }
    }

    /// A list's queries hold one result each, so those of its last run are read first.
    pub(super) fn before_execute(&self, list: ListHandle, queue: Option<QueueHandle>) {
        let mut state = self.state.lock();
        State::settle(&mut state, Some(list), CALL_PATIENCE, |owner| owner.is_some());
        let State { collections, meters, .. } = &mut *state;
        let owner = meters.values_mut().find_map(|meter| meter.execute(list, queue, collections));
        collections.note_execution(owner);
    }

    pub(super) fn execution_refused(&self, list: ListHandle) {
        self.state.lock().meters.values_mut().for_each(|meter| meter.cancel_execution(list));
    }

    pub(super) fn before_replay(&self) {
        self.state.lock().collections.note_execution(None);
    }

    /// Also waits for the queries that nobody wants, since their commands are in the list. One can
    /// end after the last event that the program sees.
    pub(super) fn list_ending(&self, list: ListHandle) {
        let mut state = self.state.lock();
        State::settle(&mut state, Some(list), CALL_PATIENCE, |_| true);
        state.meters.values_mut().for_each(|meter| meter.forget(list));
        if self.tidy(&mut state) || self.freed.load(SeqCst) {
            worker::wake();
        }
    }

    pub(super) fn context_ending(&self, context: ContextHandle) {
        let lists: Vec<_> =
            self.state.lock().meters.values().flat_map(|meter| meter.lists_in(context)).collect();
        lists.into_iter().for_each(|list| self.list_ending(list));
    }
}
