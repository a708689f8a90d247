//! Adds one device's stall samples to its profile as they are read.

use super::code_map::CodeMap;
use super::profile::{KernelProfile, Profile, add_counts};
use crate::abi::ptix_pc_sampling_status;
use crate::driver::metrics::{Group, Metric};
use crate::error::Result;
use crate::metrics::MetricsError;
use crate::metrics::activation::Activation;
use crate::metrics::budget::Reservation;
use crate::metrics::device::MetricDevice;
use crate::metrics::sampler::SampleSource;
use crate::metrics::stream::{ReadErrors, Reads, Stream};
use crate::subscribers::Launch;
use level_zero_sys::{ZET_METRIC_TYPE_EVENT, ZET_METRIC_TYPE_IP};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

/// The bytes in a unit of the address metric.
const ADDRESS_UNIT: u64 = 8;
/// What an instruction costs beyond its counts: its place in a map, and a share of its kernel's.
const INSTRUCTION_OVERHEAD: usize = 96;

pub struct StallAggregator {
    device: &'static MetricDevice,
    group: Arc<Group>,
    code: CodeMap,
    pub profile: Profile,
    errors: ReadErrors,
    reservation: Reservation,
    open: Option<(Stream, Activation)>,
}

fn empty_profile(device: &MetricDevice) -> Profile {
    let status = ptix_pc_sampling_status { _tile_count: device.tile_count(), ..Default::default() };
    Profile { device: device.root.handle, kernels: BTreeMap::new(), status }
}

impl StallAggregator {
    /// An aggregator with no samples. `None` if the device cannot be sampled.
    pub fn new(device: &'static MetricDevice) -> Option<Self> {
        Some(Self {
            device,
            group: device.groups().ok()?.into_iter().find(|group| group.samples_stalls())?,
            code: CodeMap::default(),
            profile: empty_profile(device),
            errors: ReadErrors::default(),
            reservation: Reservation::default(),
            open: None,
        })
    }

    pub fn reasons(&self) -> Result<Vec<Metric>> {
        let is_count = |metric: &&Metric| metric.metric_type == ZET_METRIC_TYPE_EVENT;
        let (reasons, others): (Vec<Metric>, Vec<_>) =
            self.group.metrics.iter().partition(is_count);
        let unexpected = "EuStallSampling is not one address and its counts.";
        match others[..] {
            [address] if address.metric_type == ZET_METRIC_TYPE_IP => Ok(reasons),
            _ => Err(MetricsError::StallsFailed(unexpected.into()).into()),
        }
    }

    pub fn open(&mut self, period: u32, reports: u32) -> Result<()> {
        let activation = Activation::new(self.device, vec![self.group.clone()])?;
        let stream = Stream::open(&activation, &self.group, period, reports)?;
        self.profile.status._sampling_period = stream.period();
        self.open = Some((stream, activation));
        Ok(())
    }

    pub fn close(&mut self) {
        self.drain(Reads::UntilEmpty);
        self.open = None;
    }

    pub fn clear(&mut self) {
        (self.profile, self.errors, self.reservation) =
            (empty_profile(self.device), ReadErrors::default(), Reservation::default());
    }

    pub fn snapshot(&mut self) -> Profile {
        self.drain(Reads::UntilEmpty);
        self.profile.status._overflows = self.errors.overflows;
        self.profile.status._driver_errors = self.errors.driver_errors;
        self.profile.clone()
    }

    pub fn note_kernel(&mut self, launch: &Launch) {
        let root = &self.device.root;
        let is_ours = root.includes(launch.properties.device);
        let base = is_ours.then(|| root.kernel_address(launch.kernel)).flatten();
        let Some(base) = base.filter(|&base| !self.code.has(base, launch.name)) else { return };
        let Some(size) = root.kernel_size(launch.kernel).filter(|&size| size > 0) else { return };
        // The samples that are waiting belong to the code that was there.
        if self.code.is_taken(base, size as u64) {
            self.drain(Reads::UntilEmpty);
        }
        self.code.add(base, size as u64, launch.name);
    }

    fn drain(&mut self, reads: Reads) {
        let Self { group, code, profile, errors, reservation, open, .. } = self;
        let column = group.metrics.iter().position(|it| it.metric_type == ZET_METRIC_TYPE_IP);
        let (Some((stream, _)), Some(column)) = (open, column) else { return };
        stream.drain(reads, errors, |_, tiles, _| {
            for (tile, cells) in tiles.iter().enumerate() {
                for row in cells.chunks_exact(group.metrics.len()) {
                    let counts = [&row[..column], &row[column + 1..]].concat();
                    let address = row[column].wrapping_mul(ADDRESS_UNIT);
                    add_row(profile, code, reservation, tile, address, &counts);
                }
            }
        });
    }
}

fn add_row(
    profile: &mut Profile,
    code: &CodeMap,
    reservation: &mut Reservation,
    tile: usize,
    address: u64,
    counts: &[u64],
) {
    let Profile { kernels, status, .. } = profile;
    let Some((code, offset)) = code.find(address) else {
        return status._unattributed_samples += counts.iter().sum::<u64>();
    };
    let is_known =
        kernels.get(&code.handle).is_some_and(|kernel| kernel.instructions.contains_key(&offset));
    // A snapshot holds each instruction a second time.
    if !is_known && !reservation.grow(2 * (INSTRUCTION_OVERHEAD + size_of_val(counts))) {
        return status._lost_to_memory_limit += counts.iter().sum::<u64>();
    }
    let kernel = kernels.entry(code.handle).or_insert_with(|| KernelProfile {
        name: code.name,
        instructions: BTreeMap::new(),
        tiles: vec![vec![0; counts.len()]; status._tile_count as usize],
    });
    add_counts(kernel.instructions.entry(offset).or_default(), counts);
    add_counts(&mut kernel.tiles[tile.min(status._tile_count as usize - 1)], counts);
}

impl SampleSource for StallAggregator {
    fn poll(&mut self) -> Option<Duration> {
        self.drain(Reads::One);
        self.open.as_ref().map(|(stream, _)| stream.poll_interval.pause)
    }
}
