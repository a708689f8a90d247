//! The driver, its two devices and their tiles.

use super::{DeviceMetrics, Ref};
use crate::clock::Clock;
use crate::config::CONFIG;
use crate::counters::{Monitor, Site};
use crate::engine::Lane;
use crate::failure::{Outcome, valid};
use std::sync::{Arc, LazyLock};

const DEVICES: u32 = 2;
/// The queue groups. The first computes and copies; the second only copies.
pub const GROUPS: u32 = 2;
pub const COPY_GROUP: u32 = 1;
pub const QUEUES_PER_GROUP: u32 = 4;
pub const MAX_GROUP_SIZE: u32 = 1024;
pub const MAX_ALLOCATION: u64 = 4 << 30;

pub struct Driver {
    pub devices: Vec<Ref<Device>>,
}

pub static DRIVER: LazyLock<Ref<Driver>> =
    LazyLock::new(|| Ref::create(Driver { devices: (0..DEVICES).map(Device::create).collect() }));

pub struct Context;

pub struct Device {
    /// That of the root device, in a tile too.
    pub index: u32,
    pub tile: Option<u32>,
    pub tiles: Vec<Ref<Device>>,
    pub clock: &'static Clock,
    pub monitor: &'static Monitor,
    pub metrics: DeviceMetrics,
}

impl Device {
    fn create(index: u32) -> Ref<Self> {
        let clock = &*Box::leak(Box::new(Clock::new(index)));
        let monitor = Monitor::create(clock, CONFIG.profile.tiles.max(1) as usize);
        let create = |tile, tiles| {
            Ref::create(Self { index, tile, tiles, clock, monitor, metrics: Default::default() })
        };
        create(None, (0..CONFIG.profile.tiles).map(|tile| create(Some(tile), Vec::new())).collect())
    }

    pub fn root(&self) -> Ref<Self> {
        DRIVER.devices[self.index as usize]
    }

    pub fn bus(&self) -> u32 {
        3 + self.index
    }

    /// Its tiles, as a virtual function sees them, or with 0 the physical one.
    pub fn site(&self, function: u32) -> Site {
        let first = self.tile.unwrap_or(0) as usize;
        Site { monitor: self.monitor, tiles: first..first + self.packets() as usize, function }
    }

    /// How many timestamp packets a command leaves.
    pub fn packets(&self) -> u32 {
        self.tiles.len().max(1) as u32
    }
}

impl Ref<Device> {
    pub fn open_lane(self, handle: usize, queue_index: u32) -> Arc<Lane> {
        Lane::open(handle, self.address(), self.site(queue_index))
    }
}

pub fn check_engine(ordinal: u32, index: u32) -> Outcome {
    valid(ordinal < GROUPS && index < QUEUES_PER_GROUP)
}
