//! A device's groups, and what can be asked about them without collecting.

use super::MetricsError;
use super::active_groups::Activations;
use crate::abi::ptix_metrics_capability::*;
use crate::driver::metrics::{EngineGroup, Group, RootDevice};
use crate::driver::{DriverError, GroupHandle, ListHandle, Unchecked};
use crate::error::Error::BadArgument;
use crate::error::Result;
use once_cell::sync::OnceCell;
use parking_lot::Mutex;
use std::sync::Arc;

/// A root device, with its metric groups and engines.
pub struct MetricDevice {
    pub root: RootDevice,
    /// Its groups, read at first use, since the driver lists none before metrics are on.
    groups: OnceCell<Mutex<Vec<Arc<Group>>>>,
    pub(super) activations: Activations,
    pub(super) engines: OnceCell<Vec<EngineGroup>>,
}

/// Whether the driver has the function behind a trial call, whose arguments it may refuse.
fn exists<T>(probe: Result<T, DriverError>) -> bool {
    !probe.is_err_and(|error| error.is_unsupported())
}

impl MetricDevice {
    pub(super) fn new(root: RootDevice) -> Self {
        Self {
            root,
            groups: OnceCell::new(),
            activations: Activations::default(),
            engines: OnceCell::new(),
        }
    }

    pub(super) fn catalogue(&self) -> Result<&Mutex<Vec<Arc<Group>>>> {
        self.groups.get_or_try_init(|| {
            Ok(Mutex::new(self.root.groups()?.into_iter().map(Arc::new).collect()))
        })
    }

    pub fn groups(&self) -> Result<Vec<Arc<Group>>> {
        Ok(self.catalogue()?.lock().clone())
    }

    pub(super) fn group(&self, handle: Unchecked<GroupHandle>) -> Result<Arc<Group>> {
        let found = self.catalogue()?.lock().iter().find(|group| group.handle == handle).cloned();
        found.ok_or(BadArgument("that is no metric group of this device"))
    }

    pub(super) fn tile_count(&self) -> u32 {
        self.root.tiles.len().max(1) as u32
    }

    /// The `ptix_metrics_capability` bits, found by trial: the driver's list of extensions names few.
    pub fn capabilities(&self) -> Result<u32> {
        let groups = self.groups()?;
        let any = |test: fn(&Group) -> bool| groups.iter().any(|group| test(group));
        let nothing = &[0][..0];
        let first = groups.first();
        let found = [
            (
                PTIX_METRICS_CAN_SPLIT_TILES,
                first.is_some_and(|group| exists(group.calculate_by_tile(nothing))),
            ),
            (
                PTIX_METRICS_CAN_MAP_TIME,
                any(|group| group.clock_rate().is_some() && group.read_clocks().is_ok()),
            ),
            (
                PTIX_METRICS_CAN_PLAN_PASSES,
                first.is_some_and(|group| exists(self.root.concurrent_sets(&[group.handle]))),
            ),
            (PTIX_METRICS_CAN_PROGRAM, self.programmables().is_ok()),
            (PTIX_METRICS_CAN_TRACE, any(Group::is_trace_based)),
            (
                PTIX_METRICS_CAN_EXPORT_DATA,
                first.is_some_and(|group| exists(group.export(nothing))),
            ),
            (
                PTIX_METRICS_CAN_CALCULATE_EXPORTED,
                exists(self.root.driver.calculate_exported(nothing)),
            ),
            (PTIX_METRICS_CAN_EXPORT_MEMORY, any(Group::exports_memory)),
            (PTIX_METRICS_CAN_MARK, any(Group::takes_markers)),
            // Metrics are on, and the driver does not count this call.
            (PTIX_METRICS_CAN_ENABLE_AT_RUN_TIME, exists(self.root.switch_metrics(true))),
            (PTIX_METRICS_CAN_READ_ENGINES, self.engine_list().is_ok_and(|list| !list.is_empty())),
        ];
        Ok(found.into_iter().filter(|(_, holds)| *holds).map(|(bit, _)| bit as u32).sum())
    }

    /// The pass in which each group can be measured.
    pub fn plan_passes(&self, listed: &[Unchecked<GroupHandle>]) -> Result<Vec<u32>> {
        let mut groups = Vec::new();
        for &handle in listed {
            let group = self.group(handle)?.handle;
            if groups.contains(&group) {
                return Err(BadArgument("a group is listed twice"));
            }
            groups.push(group);
        }
        let sets = self.root.concurrent_sets(&groups);
        let sets = sets
            .map_err(|error| MetricsError::of_feature("several metric groups in one run", error))?;
        let pass = |group| sets.iter().position(|set| set.contains(group)).map(|pass| pass as u32);
        let passes: Option<_> = groups.iter().map(pass).collect();
        passes.ok_or_else(|| MetricsError::lacking("a plan that has all these groups"))
    }

    /// Marks the samples of a group, through whichever group of the same source takes markers.
    pub fn append_marker(&self, list: ListHandle, sampled: &Arc<Group>, value: u32) -> Result<()> {
        let (groups, source) = (self.groups()?, sampled.source());
        let same_source =
            groups.iter().filter(|group| source.is_some() && group.source() == source);
        let carrier = [sampled].into_iter().chain(same_source).find(|group| group.takes_markers());
        let carrier =
            carrier.ok_or_else(|| MetricsError::lacking("markers in that group's samples"))?;
        carrier
            .append_marker(list, value)
            .map_err(|error| MetricsError::of_feature("markers", error))
    }

    pub fn exported_memory(&self, group: &Group) -> Result<(i32, usize)> {
        group.dma_buffer().ok_or_else(|| MetricsError::lacking("export of that group's memory"))
    }
}
