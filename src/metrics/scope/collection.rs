//! One per-kernel collection of the client's: what it asked for, and what it has got.

use super::records::{CollectionBuffer, CollectionBuffers, KernelRun, ScopeRecords};
use crate::abi::pti_metrics_scope_mode_t::{self, PTI_METRICS_SCOPE_AUTO_KERNEL};
use crate::abi::{pti_metrics_scope_record_metadata_t, ptix_metrics_scope_status};
use crate::driver::metrics::{Group, Metric};
use crate::driver::{DeviceHandle, Unchecked};
use crate::error::Error::{BadArgument, NotImplemented};
use crate::error::Result;
use crate::metrics::MetricsError;
use crate::metrics::device::MetricDevice;
use crate::metrics::devices::require_gpu_view;
use crate::metrics::devices::{EnableGuard, MetricDevices};
use level_zero_sys::*;
use std::collections::BTreeMap;
use std::ffi::CStr;
use std::sync::Arc;

const SMALLEST_BUFFER: usize = 2048;
const LARGEST_BUFFER: usize = 1 << 30;
/// The bytes that a record is taken to need, which is no less than on any known device.
const RECORD_ESTIMATE: usize = 960;
const MOST_RECORDS_ESTIMATED: usize = 10_000;
/// Keeps the tokens of different devices' buffers apart.
const TOKENS_PER_DEVICE: usize = 1 << 40;

/// Why a kernel has no record.
#[derive(Clone, Copy)]
pub enum KernelLoss {
    Busy,
    Unfinished,
    Unsupported,
    MemoryLimit,
    DriverError,
}

/// A device that a collection measures, with its records.
pub struct ScopeDevice {
    pub device: &'static MetricDevice,
    pub group: Arc<Group>,
    /// Where the requested metrics are in the group's rows.
    columns: Vec<usize>,
    buffers: CollectionBuffers,
}

impl ScopeDevice {
    fn new(device: &'static MetricDevice, names: &[&CStr], first_token: usize) -> Result<Self> {
        let mut groups = device.groups()?;
        groups.retain(|group| group.is_event_based());
        let column = |group: &Group, name: &CStr| {
            group.metrics.iter().position(|metric| metric.name == name)
        };
        if let Some(name) =
            names.iter().find(|name| groups.iter().all(|group| column(group, name).is_none()))
        {
            return Err(MetricsError::UnknownMetric(name.to_string_lossy().into()).into());
        }
        let with_all = |group: Arc<Group>| {
            let columns = names.iter().map(|name| column(&group, name)).collect::<Option<_>>()?;
            Some(Self { device, group, columns, buffers: CollectionBuffers::new(first_token) })
        };
        Ok(groups.into_iter().find_map(with_all).ok_or(MetricsError::NoSingleGroup)?)
    }

    /// The requested metrics of one kernel. `None` if no tile has a row.
    fn values(&self, tiles: &[Vec<u64>]) -> Option<Vec<u64>> {
        let rows: Vec<_> =
            tiles.iter().filter(|row| row.len() >= self.group.metrics.len()).collect();
        let value = |&column: &usize| {
            join_tiles(&self.group.metrics[column], rows.iter().map(|row| row[column]))
        };
        (!rows.is_empty()).then(|| self.columns.iter().map(value).collect())
    }
}

/// One value from those of the tiles. Amounts add up, shares are averaged, and for times, clocks
/// and flags the largest stands.
fn join_tiles(metric: &Metric, cells: impl ExactSizeIterator<Item = u64>) -> u64 {
    let count = cells.len() as f64;
    let number = |cell| metric.number(cell);
    let is_amount = matches!(
        metric.metric_type,
        ZET_METRIC_TYPE_EVENT | ZET_METRIC_TYPE_EVENT_WITH_RANGE | ZET_METRIC_TYPE_THROUGHPUT
    );
    match metric.units.to_bytes() {
        _ if cells.len() == 1 => cells.sum(),
        b"percent" | b"%" => metric.cell(cells.map(number).sum::<f64>() / count),
        b"ns" | b"cycles" | b"MHz" | b"" | b"(null)" => cells.max().unwrap_or(0),
        _ if is_amount => metric.cell(cells.map(number).sum()),
        _ => cells.max().unwrap_or(0),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Stopped,
    Collecting,
    /// Waiting for the kernels in flight.
    Stopping,
}

pub struct ScopeCollection {
    devices: &'static MetricDevices,
    state: State,
    /// The chosen devices, by rising handle. Empty until configured.
    targets: Vec<ScopeDevice>,
    /// The arrays of the metadata, with the strings' addresses as numbers.
    value_types: Vec<u32>,
    names: Vec<usize>,
    units: Vec<usize>,
    buffer_size: usize,
    pub status: ptix_metrics_scope_status,
    lost_to_limit_at_start: u64,
    _enabled: EnableGuard,
}

impl ScopeCollection {
    pub(super) fn new(devices: &'static MetricDevices) -> Result<Self> {
        Ok(Self {
            devices,
            state: State::Stopped,
            targets: Vec::new(),
            value_types: Vec::new(),
            names: Vec::new(),
            units: Vec::new(),
            buffer_size: SMALLEST_BUFFER,
            status: Default::default(),
            lost_to_limit_at_start: 0,
            _enabled: devices.keep_enabled()?,
        })
    }

    pub(super) fn is_collecting(&self) -> bool {
        self.state == State::Collecting
    }

    fn require_configured(&self) -> Result<()> {
        if self.targets.is_empty() { Err(MetricsError::Unconfigured.into()) } else { Ok(()) }
    }

    fn require_stopped(&self, otherwise: MetricsError) -> Result<()> {
        if self.state == State::Stopped { Ok(()) } else { Err(otherwise.into()) }
    }

    /// Chooses the metrics and the devices; no devices means all.
    pub fn configure(
        &mut self,
        mode: Option<pti_metrics_scope_mode_t>,
        devices: &[Unchecked<DeviceHandle>],
        names: &[&CStr],
    ) -> Result<()> {
        self.require_stopped(MetricsError::Running)?;
        let all = self.devices.all()?;
        (self.targets, self.status) = Default::default();
        let mut chosen =
            devices.iter().map(|&handle| self.devices.get(handle)).collect::<Result<Vec<_>>>()?;
        if chosen.is_empty() {
            chosen.extend(all);
        }
        chosen.sort_by_key(|device| device.root.handle);
        chosen.dedup_by_key(|device| device.root.handle);
        if chosen.iter().any(|device| !device.groups().is_ok_and(|groups| !groups.is_empty())) {
            return Err(MetricsError::BadConfiguration("a device has no metric groups").into());
        } else if chosen.iter().any(|device| device.root.name != chosen[0].root.name) {
            return Err(MetricsError::MixedDevices.into());
        } else if names.iter().any(|name| name.is_empty()) {
            return Err(BadArgument("a metric's name is null or empty"));
        } else if mode != Some(PTI_METRICS_SCOPE_AUTO_KERNEL) {
            return Err(NotImplemented("A mode other than PTI_METRICS_SCOPE_AUTO_KERNEL"));
        }
        let targets = chosen
            .into_iter()
            .zip(1..)
            .map(|(device, place)| ScopeDevice::new(device, names, place * TOKENS_PER_DEVICE));
        self.targets = targets.collect::<Result<_>>()?;
        let metrics =
            || self.targets[0].columns.iter().map(|&column| self.targets[0].group.metrics[column]);
        self.value_types = metrics().map(|metric| metric.value_type).collect();
        self.names = metrics().map(|metric| metric.name.as_ptr() as usize).collect();
        self.units = metrics().map(|metric| metric.units.as_ptr() as usize).collect();
        Ok(())
    }

    pub fn metadata(&mut self) -> Result<pti_metrics_scope_record_metadata_t> {
        self.require_configured()?;
        Ok(pti_metrics_scope_record_metadata_t {
            _struct_size: size_of::<pti_metrics_scope_record_metadata_t>(),
            _metrics_count: self.names.len(),
            _value_types: self.value_types.as_mut_ptr(),
            _metric_names: self.names.as_mut_ptr().cast(),
            _metric_units: self.units.as_mut_ptr().cast(),
        })
    }

    pub fn buffer_size_for(&self, records: usize) -> Result<usize> {
        self.require_configured()?;
        if records > MOST_RECORDS_ESTIMATED {
            return Err(MetricsError::TooManyScopes.into());
        }
        Ok(SMALLEST_BUFFER.max(records * RECORD_ESTIMATE))
    }

    pub fn set_buffer_size(&mut self, size: usize) -> Result<()> {
        self.require_configured()?;
        self.require_stopped(MetricsError::Running)?;
        self.buffer_size = size.clamp(SMALLEST_BUFFER, LARGEST_BUFFER);
        Ok(())
    }

    pub(in crate::metrics) fn start(&mut self) -> Result<()> {
        self.require_configured()?;
        self.require_stopped(MetricsError::Running)?;
        require_gpu_view()?;
        (self.state, self.lost_to_limit_at_start) =
            (State::Collecting, self.status._lost_to_memory_limit);
        Ok(())
    }

    pub(super) fn begin_stop(&mut self) -> Result<()> {
        if !self.is_collecting() {
            return Err(MetricsError::NotRunning.into());
        }
        self.state = State::Stopping;
        Ok(())
    }

    pub(super) fn finish_stop(&mut self) -> Result<()> {
        self.state = State::Stopped;
        match self.status._lost_to_memory_limit - self.lost_to_limit_at_start {
            0 => Ok(()),
            lost => Err(MetricsError::MemoryLimit(lost).into()),
        }
    }

    pub fn buffer_count(&self) -> Result<usize> {
        self.require_stopped(MetricsError::NotStopped)?;
        Ok(self.targets.iter().map(|target| target.buffers.all.len()).sum())
    }

    pub fn buffer_at(&self, index: usize) -> Result<&CollectionBuffer> {
        let mut all = self.targets.iter().flat_map(|target| &target.buffers.all);
        all.nth(index).ok_or(BadArgument("there is no collection buffer with that index"))
    }

    pub fn buffer(&self, token: usize) -> Result<(&ScopeDevice, &CollectionBuffer)> {
        let found =
            self.targets.iter().find_map(|target| Some((target, target.buffers.find(token)?)));
        found.ok_or(BadArgument("that is no buffer of this collection"))
    }

    pub(super) fn take_records(&mut self, size: usize) -> Result<ScopeRecords> {
        self.require_configured()?;
        let mut taken = ScopeRecords::new(self.names.len());
        let most = size / taken.record_size();
        self.targets.iter_mut().for_each(|target| target.buffers.take_into(&mut taken, most));
        Ok(taken)
    }
}

/// All collections by handle, which is also by age.
#[derive(Default)]
pub struct ScopeCollections(pub BTreeMap<usize, ScopeCollection>);

impl ScopeCollections {
    pub fn get(&mut self, handle: usize) -> Result<&mut ScopeCollection> {
        self.0.get_mut(&handle).ok_or(BadArgument("that is no enabled collection"))
    }

    fn running_on(&self, device: DeviceHandle) -> impl Iterator<Item = (usize, &ScopeDevice)> {
        let running = self.0.iter().filter(|(_, scope)| scope.is_collecting());
        running.filter_map(move |(&handle, scope)| {
            Some((handle, scope.targets.iter().find(|it| it.device.root.includes(device))?))
        })
    }

    /// The collections that measure the kernels of a device or tile.
    pub fn wanting(&self, device: DeviceHandle) -> Vec<(usize, &'static MetricDevice, Arc<Group>)> {
        self.running_on(device)
            .map(|(handle, target)| (handle, target.device, target.group.clone()))
            .collect()
    }

    /// The collection that gets what is measured now with that group.
    pub fn owner(&self, device: DeviceHandle, group: &Group) -> Option<usize> {
        let mut running = self.running_on(device);
        Some(running.find(|(_, target)| target.group.handle == group.handle)?.0)
    }

    pub fn record(
        &mut self,
        owner: usize,
        device: DeviceHandle,
        kernel: KernelRun,
        tiles: &[Vec<u64>],
        raw_size: usize,
    ) {
        let Some(scope) = self.0.get_mut(&owner) else { return };
        let target = scope.targets.iter_mut().find(|target| target.device.root.handle == device);
        let Some(target) = target else { return };
        let values = target.values(tiles);
        match values.map(|it| target.buffers.add(kernel, &it, raw_size, scope.buffer_size)) {
            Some(true) => scope.status._measured += 1,
            Some(false) => self.lose(Some(owner), KernelLoss::MemoryLimit),
            None => self.lose(Some(owner), KernelLoss::DriverError),
        }
    }

    /// Counts a run of a regular list or graph as unmeasured, in all collections but `owner`.
    pub fn note_execution(&mut self, owner: Option<usize>) {
        for (_, scope) in self.0.iter_mut().filter(|(handle, _)| Some(**handle) != owner) {
            scope.status._unmeasured_lists += u64::from(scope.is_collecting());
        }
    }

    pub fn lose(&mut self, owner: Option<usize>, loss: KernelLoss) {
        let Some(scope) = owner.and_then(|owner| self.0.get_mut(&owner)) else { return };
        let status = &mut scope.status;
        let (count, reason) = match loss {
            KernelLoss::Busy => {
                (&mut status._lost_device_busy, "another collection has the counters")
            }
            KernelLoss::Unfinished => (&mut status._lost_unfinished, "it did not finish in time"),
            KernelLoss::Unsupported => {
                (&mut status._lost_unsupported, "it is in a graph, or on a tile")
            }
            KernelLoss::MemoryLimit => {
                (&mut status._lost_to_memory_limit, "the memory limit is reached")
            }
            KernelLoss::DriverError => {
                (&mut status._lost_to_driver_errors, "the driver refused a call")
            }
        };
        *count += 1;
        if count.is_power_of_two() {
            log::warn!("a kernel has no metrics, since {reason} ({count} so far)");
        }
    }
}
