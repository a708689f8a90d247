//! The results of PC sampling on one device. They grow with the code, not with the time.

use crate::abi::{pti_pc_sampling_device_status_t, ptix_pc_sampling_status};
use crate::driver::DeviceHandle;
use crate::error::Error::BadArgument;
use crate::error::Result;
use crate::names::Name;
use std::collections::BTreeMap;

/// One count for each stall reason.
pub type Counts = Vec<u64>;

pub fn add_counts(sums: &mut Counts, counts: &[u64]) {
    sums.resize(counts.len(), 0);
    sums.iter_mut().zip(counts).for_each(|(sum, count)| *sum += count);
}

#[derive(Clone)]
pub struct KernelProfile {
    pub name: Name,
    /// The counts of each instruction, by offset.
    pub instructions: BTreeMap<u64, Counts>,
    pub tiles: Vec<Counts>,
}

impl KernelProfile {
    pub fn sums(&self) -> Counts {
        let mut sums = Counts::new();
        self.tiles.iter().for_each(|counts| add_counts(&mut sums, counts));
        sums
    }
}

#[derive(Clone)]
pub struct Profile {
    pub device: DeviceHandle,
    pub kernels: BTreeMap<u64, KernelProfile>,
    pub status: ptix_pc_sampling_status,
}

impl Profile {
    pub fn kernel(&self, handle: u64) -> Result<&KernelProfile> {
        self.kernels.get(&handle).ok_or(BadArgument("no kernel with that handle has samples"))
    }

    pub fn totals(&self) -> pti_pc_sampling_device_status_t {
        let losses =
            self.status._overflows + self.status._driver_errors + self.status._lost_to_memory_limit;
        pti_pc_sampling_device_status_t {
            _struct_size: size_of::<pti_pc_sampling_device_status_t>(),
            _device: self.device.raw().cast(),
            _samples_dropped: (losses > 0).into(),
            _total_sample_count: self.kernels.values().flat_map(KernelProfile::sums).sum(),
            _total_pc_count: self.kernels.values().map(|it| it.instructions.len() as u64).sum(),
        }
    }
}
