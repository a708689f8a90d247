//! What Level Zero tells of the devices, and no view record has.

use level_zero::{Device, Driver, catch};
use level_zero_sys::ZE_DEVICE_PROPERTY_FLAG_SUBDEVICE;
use rustc_hash::FxHashMap;
use std::sync::OnceLock;

pub type Uuid = [u8; pti_abi::PTI_MAX_DEVICE_UUID_SIZE];

/// Describes each GPU and tile, but for its id and address. Call it before any view is on, or these
/// calls would be traced. It asks only once, so a later recording adds no calls to an earlier one.
pub fn describe() -> FxHashMap<Uuid, pti_capture::Device> {
    static DESCRIBED: OnceLock<FxHashMap<Uuid, pti_capture::Device>> = OnceLock::new();
    let all = || {
        // SAFETY: it only reads the properties of devices.
        let drivers = unsafe { Driver::all() };
        let listed: Vec<_> = drivers.into_iter().flat_map(Driver::devices).collect();
        let tiles = listed.iter().flat_map(|root| catch(|| root.tiles()).unwrap_or_default());
        // A driver that lists tiles as devices does not mark them, but they share their address.
        let address = |device: &Device| catch(|| device.pci_address()).ok();
        let addresses: Vec<_> = listed.iter().map(address).collect();
        let is_shared = |it: &Option<_>| {
            it.is_some() && addresses.iter().filter(|other| *other == it).count() > 1
        };
        let listed = listed.iter().zip(&addresses).map(|(&device, it)| (device, is_shared(it)));
        let all = listed.chain(tiles.map(|tile| (tile, true)));
        all.map(|(device, is_tile)| (device.uuid(), description(device, is_tile))).collect()
    };
    DESCRIBED.get_or_init(|| catch(all).unwrap_or_default()).clone()
}

fn description(device: Device, is_tile: bool) -> pti_capture::Device {
    let it = device.properties();
    let is_tile = is_tile || it.flags & ZE_DEVICE_PROPERTY_FLAG_SUBDEVICE != 0;
    let factors = [it.numSlices, it.numSubslicesPerSlice, it.numEUsPerSubslice, it.numThreadsPerEU];
    pti_capture::Device {
        name: device.name().into(),
        tile: is_tile.then_some(it.subdeviceId),
        hardware_threads: factors.into_iter().try_fold(1, u32::checked_mul).unwrap_or(0),
        ..Default::default()
    }
}
