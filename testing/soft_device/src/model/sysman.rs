//! Sysman's own handles for the devices, their engines and their virtual functions.

use super::{DRIVER, Device, Ref};
use crate::config::CONFIG;
use crate::counters::totals::Quantity;
use level_zero_sys::*;
use std::sync::LazyLock;

const ENGINES: [(zes_engine_group_t, Quantity); 3] = [
    (ZES_ENGINE_GROUP_ALL, Quantity::Busy),
    (ZES_ENGINE_GROUP_COMPUTE_SINGLE, Quantity::ComputeBusy),
    (ZES_ENGINE_GROUP_COPY_SINGLE, Quantity::CopyBusy),
];

pub struct SysmanDriver {
    pub devices: Vec<Ref<SysmanDevice>>,
}

/// The devices come in reverse, so that matching them by position shows.
pub static SYSMAN: LazyLock<Ref<SysmanDriver>> = LazyLock::new(|| {
    Ref::create(SysmanDriver {
        devices: DRIVER.devices.iter().rev().map(SysmanDevice::create).collect(),
    })
});

pub struct SysmanDevice {
    pub core: Ref<Device>,
    pub engines: Vec<Ref<EngineGroup>>,
    pub functions: Vec<Ref<VirtualFunction>>,
}

pub struct EngineGroup {
    /// A tile, if there are any.
    pub device: Ref<Device>,
    pub kind: zes_engine_group_t,
    busy: Quantity,
}

pub struct VirtualFunction {
    /// From 1.
    pub id: u32,
    pub device: Ref<Device>,
    pub engines: Vec<Ref<EngineGroup>>,
}

impl SysmanDevice {
    fn create(&core: &Ref<Device>) -> Ref<Self> {
        let parts = if core.tiles.is_empty() { vec![core] } else { core.tiles.clone() };
        let engines_of =
            |device| ENGINES.map(|(kind, busy)| Ref::create(EngineGroup { device, kind, busy }));
        let engines: Vec<_> = parts.into_iter().flat_map(engines_of).collect();
        let function =
            |id| Ref::create(VirtualFunction { id, device: core, engines: engines.clone() });
        let functions = (1..=CONFIG.virtual_functions).map(function).collect();
        Ref::create(Self { core, engines, functions })
    }
}

impl EngineGroup {
    /// In microseconds. Function 0 sees all work.
    pub fn activity(&self, function: u32) -> zes_engine_stats_t {
        let totals = self.device.site(function).totals()[0];
        zes_engine_stats_t {
            activeTime: totals[self.busy] / 1000,
            timestamp: totals[Quantity::Elapsed] / 1000,
        }
    }
}
