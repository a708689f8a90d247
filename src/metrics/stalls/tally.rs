//! Adds one device's stall samples to its profile as they are read.

use super::code_map::CodeMap;
use super::profile::{KernelProfile, Profile, add_counts};
use crate::abi::ptix_pc_sampling_status;
use crate::driver::metrics::{Group, Metric};
use crate::error::Result;
use crate::metrics::Refusal;
use crate::metrics::budget::Charge;
use crate::metrics::claim::Claim;
use crate::metrics::device::Device;
use crate::metrics::sampler::Source;
use crate::metrics::stream::{Depth, Faults, Stream};
use crate::subscribers::Launch;
use level_zero_sys::{ZET_METRIC_TYPE_EVENT, ZET_METRIC_TYPE_IP};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

/// The bytes in a unit of the address metric.
const ADDRESS_UNIT: u64 = 8;
/// What an instruction costs beyond its counts: its place in a map, and a share of its kernel's.
const INSTRUCTION_OVERHEAD: usize = 96;

pub struct Tally {
    device: &'static Device,
    group: Arc<Group>,
    code: CodeMap,
    pub profile: Profile,
    faults: Faults,
    charge: Charge,
    open: Option<(Stream, Claim)>,
}

fn empty_profile(device: &Device) -> Profile {
    let status = ptix_pc_sampling_status { _tile_count: device.tile_count(), ..Default::default() };
    Profile { device: device.facts.handle, kernels: BTreeMap::new(), status }
}

impl Tally {
    /// `None` if the device cannot be sampled.
    pub fn new(device: &'static Device) -> Option<Self> {
        Some(Self {
            device,
            group: device.groups().ok()?.into_iter().find(|group| group.samples_stalls())?,
            code: CodeMap::default(),
            profile: empty_profile(device),
            faults: Faults::default(),
            charge: Charge::default(),
            open: None,
        })
    }

    pub fn reasons(&self) -> Result<Vec<Metric>> {
        let (reasons, others): (Vec<Metric>, Vec<_>) = self
            .group
            .metrics
            .iter()
            .partition(|metric| metric.metric_type == ZET_METRIC_TYPE_EVENT);
        match others[..] {
            [address] if address.metric_type == ZET_METRIC_TYPE_IP => Ok(reasons),
            _ => Err(Refusal::StallsFailed(
                "EuStallSampling is not one address and its counts.".into(),
            )
            .into()),
        }
    }

    pub fn open(&mut self, period: u32, reports: u32) -> Result<()> {
        let claim = Claim::new(self.device, vec![self.group.clone()])?;
        let stream = Stream::open(&claim, &self.group, period, reports)?;
        self.profile.status._sampling_period = stream.period();
        self.open = Some((stream, claim));
        Ok(())
    }

    pub fn close(&mut self) {
        self.drain(Depth::Thorough);
        self.open = None;
    }

    pub fn clear(&mut self) {
        (self.profile, self.faults, self.charge) =
            (empty_profile(self.device), Faults::default(), Charge::default());
    }

    pub fn snapshot(&mut self) -> Profile {
        self.drain(Depth::Thorough);
        self.profile.status._overflows = self.faults.overflows;
        self.profile.status._driver_errors = self.faults.driver_errors;
        self.profile.clone()
    }

    pub fn note_kernel(&mut self, launch: &Launch) {
        let facts = &self.device.facts;
        let base = facts
            .includes(launch.facts.device)
            .then(|| facts.kernel_address(launch.kernel))
            .flatten();
        let Some(base) = base.filter(|&base| !self.code.has(base, launch.name)) else { return };
        let Some(size) = facts.kernel_size(launch.kernel).filter(|&size| size > 0) else { return };
        // The samples that are waiting belong to the code that was there.
        if self.code.is_taken(base, size as u64) {
            self.drain(Depth::Thorough);
        }
        self.code.add(base, size as u64, launch.name);
    }

    fn drain(&mut self, depth: Depth) {
        let Self { group, code, profile, faults, charge, open: Some((stream, _)), .. } = self
        else {
            return;
        };
        let Some(column) =
            group.metrics.iter().position(|metric| metric.metric_type == ZET_METRIC_TYPE_IP)
        else {
            return;
        };
        stream.drain(depth, faults, |_, tiles, _| {
            for (tile, cells) in tiles.iter().enumerate() {
                for row in cells.chunks_exact(group.metrics.len()) {
                    let counts = [&row[..column], &row[column + 1..]].concat();
                    add_row(
                        profile,
                        code,
                        charge,
                        tile,
                        row[column].wrapping_mul(ADDRESS_UNIT),
                        &counts,
                    );
                }
            }
        });
    }
}

fn add_row(
    profile: &mut Profile,
    code: &CodeMap,
    charge: &mut Charge,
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
    if !is_known && !charge.grow(2 * (INSTRUCTION_OVERHEAD + size_of_val(counts))) {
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

impl Source for Tally {
    fn poll(&mut self) -> Option<Duration> {
        self.drain(Depth::Routine);
        self.open.as_ref().map(|(stream, _)| stream.pace.pause)
    }
}
