//! The queries of one device, and the lists that they are on. A tracker outlives its collection
//! while a list of the program's can still run one of them, or the device still write one.

use super::collection::{KernelLoss, ScopeCollections};
use super::records::KernelRun;
use crate::driver::metrics::{Group, QueryPool, QuerySlot};
use crate::driver::{ContextHandle, DeviceHandle, DriverError, ListHandle, QueueHandle};
use crate::metrics::activation::Activation;
use crate::metrics::device::MetricDevice;
use crate::subscribers::Launch;
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

const MOST_POOLS: usize = 100;
/// How long a query's memory is kept where no event tells of its end. A list ends after its
/// kernels, and a query with the next command.
const UNFOLLOWED_END: Duration = Duration::from_secs(1);

/// A query that the device has been given to run.
struct PendingQuery {
    slot: QuerySlot,
    /// The collection that gets the record, if any still does.
    wanted: Option<(usize, KernelRun)>,
}

struct MeasuredList {
    context: ContextHandle,
    /// What each execution of a regular list runs. A refused launch has a query but no kernel.
    built: Vec<(QuerySlot, Option<KernelRun>)>,
    /// The queries that the device has been given, in the order in which they end.
    running: VecDeque<PendingQuery>,
    /// An execution went unfollowed, so no later one can be told from it.
    overlapped: bool,
    /// Whether it has a query whose end was refused, so no event tells when the begin has run.
    has_open_query: bool,
}

pub struct QueryTracker {
    pub device: DeviceHandle,
    pub group: Arc<Group>,
    lists: FxHashMap<ListHandle, MeasuredList>,
    /// Lists that were reset or destroyed before their queries were seen to end, and when.
    ended: Vec<(MeasuredList, Instant)>,
    free: Vec<QuerySlot>,
    /// Slots that are taken, but on no list yet.
    lent: usize,
    pools: Vec<QueryPool>,
    activation: Activation,
}

impl From<DriverError> for KernelLoss {
    fn from(error: DriverError) -> Self {
        log::warn!("a kernel's metrics were lost: {error}");
        if error.is_busy() { Self::Busy } else { Self::DriverError }
    }
}

impl QueryTracker {
    pub fn open(device: &'static MetricDevice, group: &Arc<Group>) -> Result<Self, KernelLoss> {
        if device.activations.has_domain_of(group) {
            return Err(KernelLoss::Busy);
        }
        let activation = Activation::new(device, vec![group.clone()]).map_err(|error| {
            log::warn!("a kernel's metrics were lost. {error}");
            KernelLoss::DriverError
        })?;
        Ok(Self {
            device: device.root.handle,
            group: group.clone(),
            lists: FxHashMap::default(),
            ended: Vec::new(),
            free: Vec::new(),
            lent: 0,
            pools: vec![QueryPool::new(&activation.context, group)?],
            activation,
        })
    }

    /// Whether the device may be writing a query.
    pub fn is_running(&self) -> bool {
        !self.ended.is_empty() || self.lists.values().any(|list| !list.running.is_empty())
    }

    /// Whether the device may write a query now or later.
    pub fn is_in_use(&self) -> bool {
        let has_queries = |list: &MeasuredList| !list.built.is_empty() || list.has_open_query;
        self.lent > 0 || self.is_running() || self.lists.values().any(has_queries)
    }

    pub fn take_slot(
        &mut self,
        group: &Group,
        list: ListHandle,
        collections: &mut ScopeCollections,
    ) -> Result<QuerySlot, KernelLoss> {
        if group.handle != self.group.handle {
            return Err(KernelLoss::Busy);
        }
        self.collect(Some(list), collections);
        if self.free.is_empty() && self.pools.last().is_some_and(QueryPool::is_used_up) {
            self.collect(None, collections);
        }
        let slot = self.free.pop().map_or_else(|| self.new_slot(), Ok)?;
        self.lent += 1;
        Ok(slot)
    }

    fn new_slot(&mut self) -> Result<QuerySlot, KernelLoss> {
        if let Some(pool) = self.pools.last_mut().filter(|pool| !pool.is_used_up()) {
            return Ok(pool.next_slot()?);
        }
        if self.pools.len() == MOST_POOLS {
            return Err(KernelLoss::MemoryLimit);
        }
        self.pools.push(QueryPool::new(&self.activation.context, &self.group)?);
        self.new_slot()
    }

    /// Takes back a slot that is on no list.
    pub fn give_back(&mut self, slot: QuerySlot) {
        self.lent -= 1;
        self.free.push(slot);
    }

    /// Notes a query whose end was refused. It is not used again, and its pool lasts as long as the
    /// list.
    pub fn leave_open(&mut self, launch: &Launch) {
        self.list_of(launch).has_open_query = true;
        self.lent -= 1;
    }

    fn list_of(&mut self, launch: &Launch) -> &mut MeasuredList {
        self.lists.entry(launch.list).or_insert_with(|| MeasuredList {
            context: launch.properties.context,
            built: Vec::new(),
            running: VecDeque::new(),
            overlapped: false,
            has_open_query: false,
        })
    }

    pub fn add(
        &mut self,
        launch: &Launch,
        slot: QuerySlot,
        kernel: Option<KernelRun>,
        collections: &ScopeCollections,
    ) {
        let wanted = self.owner(collections).zip(kernel);
        let list = self.list_of(launch);
        match launch.properties.index {
            Some(_) => list.running.push_back(PendingQuery { slot, wanted }),
            None => list.built.push((slot, kernel)),
        }
        self.lent -= 1;
    }

    /// Readies a regular list's queries for a run, and gives the collection that gets their records.
    pub fn execute(
        &mut self,
        list: ListHandle,
        queue: Option<QueueHandle>,
        collections: &mut ScopeCollections,
    ) -> Option<usize> {
        let owner = self.owner(collections);
        let MeasuredList { built, running, overlapped, .. } = self.lists.get_mut(&list)?;
        // While an earlier run is under way, its ends cannot be told from this one's.
        *overlapped |= !running.is_empty();
        for &(slot, kernel) in built.iter() {
            let wanted = owner.zip(kernel.map(|kernel| KernelRun { queue, ..kernel }));
            match if *overlapped {
                Err(KernelLoss::Unfinished)
            } else {
                slot.reset().map_err(KernelLoss::from)
            } {
                Ok(()) => running.push_back(PendingQuery { slot, wanted }),
                Err(loss) => collections.lose(wanted.map(|(owner, _)| owner), loss),
            }
        }
        owner
    }

    /// Undoes [`Self::execute`], which adds no queries to an overlapped list.
    pub fn cancel_execution(&mut self, list: ListHandle) {
        if let Some(list) = self.lists.get_mut(&list).filter(|list| !list.built.is_empty()) {
            list.running.retain(|_| list.overlapped);
        }
    }

    /// The collection that gets what it measures now.
    pub fn owner(&self, collections: &ScopeCollections) -> Option<usize> {
        collections.owner(self.device, &self.group)
    }

    /// Turns the finished queries of one list, or of all, into records.
    pub fn collect(&mut self, only: Option<ListHandle>, collections: &mut ScopeCollections) {
        let ended = self.ended.iter_mut().map(|(list, _)| list);
        for list in chosen(&mut self.lists, only).chain(ended) {
            while let Some(run) =
                list.running.pop_front_if(|run| run.slot.has_ended_within(Duration::ZERO))
            {
                if let Some((owner, kernel)) = run.wanted {
                    let measured = run
                        .slot
                        .data()
                        .and_then(|raw| Ok((self.group.calculate(&raw)?, raw.len())));
                    match measured {
                        Ok((sets, raw_size)) => {
                            collections.record(owner, self.device, kernel, &sets.tiles, raw_size)
                        }
                        Err(error) => collections.lose(Some(owner), error.into()),
                    }
                }
                if list.built.is_empty() && run.slot.reset().is_ok() {
                    self.free.push(run.slot);
                }
            }
        }
        self.free_ended();
    }

    /// Takes back the slots of the ended lists that the device is done with.
    fn free_ended(&mut self) {
        let is_done = |(list, since): &mut (MeasuredList, Instant)| {
            let is_followed = !list.overlapped && !list.has_open_query;
            list.running.is_empty() && (is_followed || since.elapsed() > UNFOLLOWED_END)
        };
        let built = self.ended.extract_if(.., is_done).flat_map(|(list, _)| list.built);
        self.free.extend(built.map(|(slot, _)| slot).filter(|slot| slot.reset().is_ok()));
    }

    /// The next query to end on a list that has one whose collection, or lack of one, is awaited.
    pub fn next_for(
        &self,
        only: Option<ListHandle>,
        awaited: impl Fn(Option<usize>) -> bool,
    ) -> Option<QuerySlot> {
        let has_one = |list: &&MeasuredList| {
            list.running.iter().any(|run| awaited(run.wanted.map(|(owner, _)| owner)))
        };
        let list = match only {
            Some(only) => self.lists.get(&only).filter(has_one),
            None => self.lists.values().find(has_one),
        };
        Some(list?.running.front()?.slot)
    }

    /// Counts the awaited records as lost. The queries stay, since the device may yet run them.
    pub fn abandon(
        &mut self,
        only: Option<ListHandle>,
        awaited: impl Fn(Option<usize>) -> bool,
        collections: &mut ScopeCollections,
    ) {
        for run in chosen(&mut self.lists, only).flat_map(|list| &mut list.running) {
            let wanted = run.wanted.take_if(|(owner, _)| awaited(Some(*owner)));
            collections.lose(wanted.map(|(owner, _)| owner), KernelLoss::Unfinished);
        }
    }

    /// Forgets a list that is reset or destroyed. Its queries stay until the device is done with them.
    pub fn forget(&mut self, list: ListHandle) {
        self.ended.extend(self.lists.remove(&list).map(|list| (list, Instant::now())));
        self.free_ended();
    }

    pub fn lists_in(&self, context: ContextHandle) -> impl Iterator<Item = ListHandle> {
        self.lists
            .iter()
            .filter(move |(_, list)| list.context == context)
            .map(|(handle, _)| *handle)
    }
}

fn chosen(
    lists: &mut FxHashMap<ListHandle, MeasuredList>,
    only: Option<ListHandle>,
) -> impl Iterator<Item = &mut MeasuredList> {
    let (one, all) = match only {
        Some(only) => (lists.get_mut(&only), None),
        None => (None, Some(lists.values_mut())),
    };
    one.into_iter().chain(all.into_iter().flatten())
}
