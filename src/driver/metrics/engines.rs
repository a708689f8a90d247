//! How busy a device's engines are, from the system management API.

use super::device::RootDevice;
use crate::abi::ptix_engine_activity;
use crate::driver::calls::*;
use crate::driver::handles::*;
use crate::driver::instance::Driver;
use level_zero_sys::*;

/// One engine, or a sum over several, as system management lists it.
pub struct EngineGroup {
    driver: &'static Driver,
    device: DeviceHandle,
    pub handle: EngineHandle,
    pub kind: zes_engine_group_t,
    pub tile: Option<u32>,
    /// How many engines of the same kind the device lists before this one.
    rank: usize,
    /// The number of virtual functions. A driver without the extended call states none.
    pub virtual_functions: u32,
}

impl RootDevice {
    /// This device's handle in system management, and the tile, if a tile is what the core API
    /// shows as this device.
    fn in_sysman(&self) -> Result<Option<(DeviceHandle, Option<u32>)>> {
        let (driver, uuid) = (self.driver, zes_uuid_t { id: self.uuid });
        // SAFETY: the outputs outlive the calls, and each array is as long as its count.
        unsafe {
            for owner in enumerate_handles(|n, out| attempt!(driver.zesDriverGet(n, out)))? {
                let (owner, mut on_tile, mut tile) = (owner.raw(), 0, 0);
                let by_uuid = created(|out| {
                    attempt!(driver.zesDriverGetDeviceByUuidExp(
                        owner,
                        uuid,
                        out,
                        &mut on_tile,
                        &mut tile
                    ))
                });
                if let Ok(device) = by_uuid {
                    return Ok(Some((device, (on_tile != 0).then_some(tile))));
                }
                for it in enumerate_handles(|n, out| attempt!(driver.zesDeviceGet(owner, n, out)))?
                {
                    let stype = ZES_STRUCTURE_TYPE_DEVICE_PROPERTIES;
                    let mut found = zes_device_properties_t { stype, ..Default::default() };
                    attempt!(driver.zesDeviceGetProperties(it.raw(), &mut found))?;
                    if found.core.uuid.id == self.uuid {
                        return Ok(Some((it, None)));
                    }
                }
            }
        }
        Ok(None)
    }

    /// The device's engine groups. `None` if system management does not know the device.
    pub fn engines(&self) -> Result<Option<Vec<EngineGroup>>> {
        let Some((device, only_tile)) = self.in_sysman()? else { return Ok(None) };
        let (driver, mut engines) = (self.driver, Vec::<EngineGroup>::new());
        // SAFETY: `enumerate_handles` passes a count and room for that many.
        let list = |n: &mut u32, out| unsafe {
            attempt!(driver.zesDeviceEnumEngineGroups(device.raw(), n, out))
        };
        // SAFETY: the driver has listed them.
        for handle in unsafe { enumerate_handles(list) }? {
            let mut more = zes_engine_ext_properties_t {
                stype: ZES_STRUCTURE_TYPE_ENGINE_EXT_PROPERTIES,
                ..Default::default()
            };
            let blank = zes_engine_properties_t {
                stype: ZES_STRUCTURE_TYPE_ENGINE_PROPERTIES,
                pNext: (&raw mut more).cast(),
                ..Default::default()
            };
            // SAFETY: both outputs outlive the call.
            let found = output_into(blank, |out| unsafe {
                attempt!(driver.zesEngineGetProperties(handle.raw(), out))
            })?;
            engines.push(EngineGroup {
                driver,
                device,
                handle,
                kind: found.type_,
                tile: (found.onSubdevice != 0).then_some(found.subdeviceId),
                rank: engines.iter().filter(|earlier| earlier.kind == found.type_).count(),
                virtual_functions: more.countOfVirtualFunctionInstance,
            });
        }
        engines.retain(|engine| only_tile.is_none() || engine.tile == only_tile);
        Ok(Some(engines))
    }
}

impl EngineGroup {
    /// The physical function's counters, then those of each virtual one.
    pub fn activity(&self) -> Result<Vec<ptix_engine_activity>> {
        let (driver, engine) = (self.driver, self.handle.raw());
        let convert = |stats: zes_engine_stats_t| ptix_engine_activity {
            _active_time: stats.activeTime,
            _total_time: stats.timestamp,
        };
        // SAFETY: `enumerate` passes a count and room for that many.
        let all = enumerate(Default::default(), |n, out| unsafe {
            attempt!(driver.zesEngineGetActivityExt(engine, n, out))
        });
        // Intel's driver advertises that call, yet on most systems refuses it.
        if let Some(all) = all.ok().filter(|all| !all.is_empty()) {
            return Ok(all.into_iter().map(convert).collect());
        }
        // SAFETY: the output outlives the call.
        let own = output(|out| unsafe { attempt!(driver.zesEngineGetActivity(engine, out)) })?;
        Ok([vec![convert(own)], self.ask_virtual_functions().unwrap_or_default()].concat())
    }

    /// The virtual functions' counters, if all know this engine: only their order tells them apart.
    fn ask_virtual_functions(&self) -> Option<Vec<ptix_engine_activity>> {
        let blank = zes_vf_util_engine_exp2_t {
            stype: ZES_STRUCTURE_TYPE_VF_UTIL_ENGINE_EXP2,
            ..Default::default()
        };
        let share = |function| {
            // SAFETY: `enumerate` passes a count and room for that many.
            let all = enumerate(blank, |n, out| unsafe {
                attempt!(self.driver.zesVFManagementGetVFEngineUtilizationExp2(function, n, out))
            });
            let found =
                all.ok()?.into_iter().filter(|one| one.vfEngineType == self.kind).nth(self.rank)?;
            Some(ptix_engine_activity {
                _active_time: found.activeCounterValue,
                _total_time: found.samplingCounterValue,
            })
        };
        // SAFETY: as above.
        let functions = enumerate(std::ptr::null_mut(), |n, out| unsafe {
            attempt!(self.driver.zesDeviceEnumEnabledVFExp(self.device.raw(), n, out))
        });
        functions.ok()?.into_iter().map(share).collect()
    }
}
