//! A root device, as the counter APIs see it.

use super::values::text;
use crate::abi::{pti_device_properties_t, pti_pci_properties_t};
use crate::driver::activation;
use crate::driver::calls::*;
use crate::driver::handles::*;
use crate::driver::instance::Driver;
use crate::names::Name;
use level_zero_sys::*;

type BaseAddress = unsafe extern "C" fn(ze_kernel_handle_t, *mut u64) -> ze_result_t;

pub struct RootDevice {
    pub driver: &'static Driver,
    pub handle: DeviceHandle,
    pub name: Name,
    pub tiles: Vec<DeviceHandle>,
    /// The nanoseconds after which timestamps in rows start again from zero.
    pub wrap_period: u64,
    pub(super) uuid: [u8; 16],
    owner: DriverHandle,
    address: pti_pci_properties_t,
    base_address: Option<BaseAddress>,
}

/// The nanoseconds that a counter of that width lasts, or `u64::MAX` if it is more.
pub(super) fn wrap_period(bits: u64, ticks_per_second: u64) -> u64 {
    let period = (1_000_000_000u128 << bits.clamp(8, 64)) / u128::from(ticks_per_second.max(1));
    period.try_into().unwrap_or(u64::MAX).max(1)
}

impl Driver {
    pub fn root_devices(&'static self) -> Result<Vec<RootDevice>> {
        let mut found = Vec::<RootDevice>::new();
        for &owner in &self.drivers {
            for handle in self.devices_of(owner)? {
                if found.iter().all(|known| known.handle != handle) {
                    found.push(self.root_device(owner, handle)?);
                }
            }
        }
        Ok(found)
    }

    fn root_device(&'static self, owner: DriverHandle, handle: DeviceHandle) -> Result<RootDevice> {
        let (properties, _, pci) = self.query_device(handle)?;
        // SAFETY: the function has that type.
        let base_address = unsafe { self.by_name(owner, c"zexKernelGetBaseAddress") };
        // On these products the reports' clock runs at twice the device's rate.
        let wraps_early = matches!(properties.deviceId >> 8, 0x0b | 0x4f | 0x56);
        let bits = properties.kernelTimestampValidBits.saturating_sub(wraps_early.into());
        let ze_pci_address_ext_t { domain, bus, device, function } = pci;
        Ok(RootDevice {
            driver: self,
            handle,
            name: text(&properties.name),
            tiles: self.tiles_of(handle)?,
            wrap_period: wrap_period(bits.into(), properties.timerResolution),
            uuid: properties.uuid.id,
            owner,
            address: pti_pci_properties_t {
                _domain: domain as u8,
                _bus: bus as u8,
                _device: device as u8,
                _function: function as u8,
            },
            base_address,
        })
    }
}

impl RootDevice {
    pub fn properties(&self) -> pti_device_properties_t {
        pti_device_properties_t {
            _handle: self.handle.raw().cast(),
            _address: self.address,
            _model_name: self.name.as_ptr(),
            _uuid: self.uuid,
        }
    }

    /// Whether `device` is this one or one of its tiles.
    pub fn includes(&self, device: DeviceHandle) -> bool {
        self.handle == device || self.tiles.contains(&device)
    }

    pub fn switch_metrics(&self, on: bool) -> Result<()> {
        // SAFETY: root devices last as long as the driver.
        unsafe {
            if on {
                attempt!(self.driver.zetDeviceEnableMetricsExp(self.handle.raw()))
            } else {
                attempt!(self.driver.zetDeviceDisableMetricsExp(self.handle.raw()))
            }
        }
    }

    /// Sets of groups that can each be measured in one run.
    pub fn concurrent_sets(&self, groups: &[GroupHandle]) -> Result<Vec<Vec<GroupHandle>>> {
        let (device, mut groups) = (self.handle.raw(), groups.to_vec());
        let (count, array) = (groups.len() as u32, groups.as_mut_ptr().cast());
        // SAFETY: the driver only reorders `groups`, and `enumerate` passes room for the sizes.
        let sizes = enumerate(0u32, |sets, sizes| unsafe {
            attempt!(
                self.driver
                    .zetDeviceGetConcurrentMetricGroupsExp(device, count, array, sizes, sets)
            )
        })?;
        let mut rest = groups.into_iter();
        Ok(sizes.into_iter().map(|size| rest.by_ref().take(size as usize).collect()).collect())
    }

    pub fn kernel_address(&self, kernel: KernelHandle) -> Option<u64> {
        let query = self.base_address?;
        // SAFETY: the kind is the handle's, and the output outlives the call.
        optional(|out| unsafe {
            query(self.driver.translate(ZEL_HANDLE_KERNEL, kernel.raw()), out)
        })
    }

    pub fn kernel_size(&self, kernel: KernelHandle) -> Option<usize> {
        const MOST_CODE: usize = 64 << 20;
        // SAFETY: the size outlives the call, and the code is null or has that much room.
        let get = |size: &mut usize, code| unsafe {
            attempt!(self.driver.zeKernelGetBinaryExp(kernel.raw(), size, code))
        };
        output(|size| match get(size, std::ptr::null_mut()) {
            // The validation layer wants a buffer. The size is then the number of bytes copied.
            Err(error) if error.code == ZE_RESULT_ERROR_INVALID_NULL_POINTER => {
                let mut code = Vec::with_capacity(MOST_CODE);
                *size = MOST_CODE;
                get(size, code.as_mut_ptr())
            }
            other => other,
        })
        .ok()
    }

    pub fn create_context(&self) -> Result<PrivateContext> {
        let handle = self.driver.create_context(self.owner)?;
        Ok(PrivateContext { driver: self.driver, handle, device: self.handle })
    }
}

/// The context of our streamers and queries on one device. The program cannot destroy it under them.
pub struct PrivateContext {
    pub(super) driver: &'static Driver,
    pub(super) handle: ContextHandle,
    pub(super) device: DeviceHandle,
}

impl PrivateContext {
    /// Replaces the device's whole set of active groups.
    pub fn activate(&self, groups: &[GroupHandle]) -> Result<()> {
        let (count, mut groups) = (groups.len() as u32, groups.to_vec());
        let array = if count == 0 { std::ptr::null_mut() } else { groups.as_mut_ptr().cast() };
        // SAFETY: the array outlives the call.
        activation::activating(|| unsafe {
            attempt!(self.driver.zetContextActivateMetricGroups(
                self.handle.raw(),
                self.device.raw(),
                count,
                array
            ))
        })
    }
}

impl Drop for PrivateContext {
    fn drop(&mut self) {
        self.driver.destroy_context(self.handle);
    }
}
