//! The part of Sysman that tells how busy the engines are.

use super::device::{uuid, zeDeviceGetProperties};
use super::metrics::beyond_todays_driver;
use super::prelude::*;
use crate::counters::Monitor;
use std::sync::Once;

pub fn zesInit(_: zes_init_flags_t) -> Outcome {
    Ok(())
}

pub fn zesDriverGet(count: &mut u32, out: Array<zes_driver_handle_t>) -> Outcome {
    list_handles(&[*SYSMAN], count, out)
}

/// Like Intel's driver, this names the extension even where it does not work.
pub fn zesDriverGetExtensionProperties(
    _: Ref<SysmanDriver>,
    count: &mut u32,
    mut out: Array<zes_driver_extension_properties_t>,
) -> Outcome {
    let name = characters(ZES_ENGINE_ACTIVITY_EXT_NAME);
    out.enumerate(count, 1)
        .fill(zes_driver_extension_properties_t { name, version: ZE_API_VERSION_1_0 });
    Ok(())
}

pub fn zesDeviceGet(
    driver: Ref<SysmanDriver>,
    count: &mut u32,
    out: Array<zes_device_handle_t>,
) -> Outcome {
    list_handles(&driver.devices, count, out)
}

pub fn zesDriverGetDeviceByUuidExp(
    driver: Ref<SysmanDriver>,
    wanted: zes_uuid_t,
    found: &mut zes_device_handle_t,
    on_tile: &mut ze_bool_t,
    tile: &mut u32,
) -> Outcome {
    let search = |device: &Ref<SysmanDevice>| {
        Some((*device, device.core.with_tiles().iter().find(|part| uuid(part) == wanted.id)?.tile))
    };
    let (device, part) =
        driver.devices.iter().find_map(search).ok_or(ZE_RESULT_ERROR_INVALID_ARGUMENT)?;
    (*found, *on_tile, *tile) = (device.handle(), part.is_some().into(), part.unwrap_or(0));
    Ok(())
}

pub fn zesDeviceGetProperties(
    device: Ref<SysmanDevice>,
    properties: &mut zes_device_properties_t,
) -> Outcome {
    let mut core =
        ze_device_properties_t { stype: ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES, ..Default::default() };
    zeDeviceGetProperties(device.core, &mut core)?;
    fill!(properties,
        core: core,
        numSubdevices: device.core.tiles.len() as u32,
        modelName: std::array::from_fn(|index| core.name[index]),
    );
    if let Some(more) = chained!(properties, ZES_STRUCTURE_TYPE_DEVICE_EXT_PROPERTIES => &mut zes_device_ext_properties_t)
    {
        fill!(more, uuid: zes_uuid_t { id: core.uuid.id }, type_: ZES_DEVICE_TYPE_GPU);
    }
    Ok(())
}

/// An engine's handle is never given back, so counting never stops again.
fn start_counting() {
    static START: Once = Once::new();
    START.call_once(|| Monitor::need(true));
}

fn check_readable() -> Outcome {
    engine::alive()?;
    check_permission().or(Err(ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS))
}

pub fn zesDeviceEnumEngineGroups(
    device: Ref<SysmanDevice>,
    count: &mut u32,
    out: Array<zes_engine_handle_t>,
) -> Outcome {
    start_counting();
    list_handles(&device.engines, count, out)
}

pub fn zesEngineGetProperties(
    group: Ref<EngineGroup>,
    properties: &mut zes_engine_properties_t,
) -> Outcome {
    let tile = group.device.tile;
    fill!(properties, type_: group.kind, onSubdevice: tile.is_some().into(), subdeviceId: tile.unwrap_or(0));
    if let Some(more) = chained!(properties, ZES_STRUCTURE_TYPE_ENGINE_EXT_PROPERTIES => &mut zes_engine_ext_properties_t)
        && beyond_todays_driver().is_ok()
    {
        more.countOfVirtualFunctionInstance = CONFIG.virtual_functions;
    }
    Ok(())
}

pub fn zesEngineGetActivity(group: Ref<EngineGroup>, stats: &mut zes_engine_stats_t) -> Outcome {
    check_readable()?;
    give(stats, group.activity(0))
}

pub fn zesEngineGetActivityExt(
    group: Ref<EngineGroup>,
    count: &mut u32,
    mut out: Array<zes_engine_stats_t>,
) -> Outcome {
    check_readable()?;
    beyond_todays_driver()?;
    supported(CONFIG.virtual_functions > 0)?;
    for (stats, function) in
        out.enumerate(count, 1 + CONFIG.virtual_functions as usize).iter_mut().zip(0..)
    {
        *stats = group.activity(function);
    }
    Ok(())
}

pub fn zesDeviceEnumEnabledVFExp(
    device: Ref<SysmanDevice>,
    count: &mut u32,
    out: Array<zes_vf_handle_t>,
) -> Outcome {
    start_counting();
    list_handles(&device.functions, count, out)
}

pub fn zesVFManagementGetVFCapabilitiesExp2(
    function: Ref<VirtualFunction>,
    capabilities: &mut zes_vf_exp2_capabilities_t,
) -> Outcome {
    let address = zes_pci_address_t {
        domain: 0,
        bus: function.device.bus(),
        device: 0,
        function: function.id,
    };
    fill!(capabilities, address: address, vfID: function.id);
    Ok(())
}

pub fn zesVFManagementGetVFEngineUtilizationExp2(
    function: Ref<VirtualFunction>,
    count: &mut u32,
    mut out: Array<zes_vf_util_engine_exp2_t>,
) -> Outcome {
    check_readable()?;
    for (usage, group) in
        out.enumerate(count, function.engines.len()).iter_mut().zip(&function.engines)
    {
        let stats = group.activity(function.id);
        fill!(usage, vfEngineType: group.kind, activeCounterValue: stats.activeTime, samplingCounterValue: stats.timestamp);
    }
    Ok(())
}
