//! A root device, as the counter APIs see it.

use super::*;
use crate::abi::{pti_device_properties_t, pti_pci_properties_t};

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
    pub fn root_devices(&'static self) -> Answer<Vec<RootDevice>> {
        let mut found = Vec::<RootDevice>::new();
        for &owner in &self.drivers {
            // SAFETY: `listed_handles` passes a count and room for that many.
            let get = |n: &mut u32, out| unsafe { ask!(self, zeDeviceGet(owner.raw(), n, out)) };
            for handle in listed_handles(get)? {
                if found.iter().all(|known| known.handle != handle) {
                    found.push(self.root_device(owner, handle)?);
                }
            }
        }
        Ok(found)
    }

    fn root_device(&'static self, owner: DriverHandle, handle: DeviceHandle) -> Answer<RootDevice> {
        let mut properties = ze_device_properties_t {
            stype: ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2,
            ..Default::default()
        };
        let mut pci = ze_pci_ext_properties_t {
            stype: ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES,
            ..Default::default()
        };
        // SAFETY: the outputs outlive the calls, and the function by name has that type.
        let (tiles, base_address) = unsafe {
            ask!(self, zeDeviceGetProperties(handle.raw(), &mut properties))?;
            self.loader.zeDevicePciGetPropertiesExt(handle.raw(), &mut pci);
            (
                listed_handles(|n, out| ask!(self, zeDeviceGetSubDevices(handle.raw(), n, out)))?,
                self.by_name(owner, c"zexKernelGetBaseAddress"),
            )
        };
        // On these products the reports' clock runs at twice the device's rate.
        let wraps_early = matches!(properties.deviceId >> 8, 0x0b | 0x4f | 0x56);
        let bits = properties.kernelTimestampValidBits.saturating_sub(wraps_early.into());
        let ze_pci_address_ext_t { domain, bus, device, function } = pci.address;
        Ok(RootDevice {
            driver: self,
            handle,
            name: text(&properties.name),
            tiles,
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

    pub fn switch_metrics(&self, on: bool) -> Answer<()> {
        // SAFETY: root devices last as long as the driver.
        unsafe {
            if on {
                ask!(self.driver, zetDeviceEnableMetricsExp(self.handle.raw()))
            } else {
                ask!(self.driver, zetDeviceDisableMetricsExp(self.handle.raw()))
            }
        }
    }

    /// Sets of groups that can each be measured in one run.
    pub fn concurrent_sets(&self, groups: &[GroupHandle]) -> Answer<Vec<Vec<GroupHandle>>> {
        let (device, mut groups) = (self.handle.raw(), groups.to_vec());
        let (count, array) = (groups.len() as u32, groups.as_mut_ptr().cast());
        // SAFETY: the driver only reorders `groups`, and `listed` passes room for the sizes.
        let sizes = listed(0u32, |sets, sizes| unsafe {
            ask!(
                self.driver,
                zetDeviceGetConcurrentMetricGroupsExp(device, count, array, sizes, sets)
            )
        })?;
        let mut rest = groups.into_iter();
        Ok(sizes.into_iter().map(|size| rest.by_ref().take(size as usize).collect()).collect())
    }

    pub fn kernel_address(&self, kernel: KernelHandle) -> Option<u64> {
        let query = self.base_address?;
        // SAFETY: the outputs outlive the calls.
        unsafe {
            let inner = optional(|out| {
                self.driver.loader.zelLoaderTranslateHandle(
                    ZEL_HANDLE_KERNEL,
                    kernel.raw().cast(),
                    out,
                )
            });
            let inner =
                inner.filter(|inner| !inner.is_null()).map_or(kernel.raw(), |inner| inner.cast());
            optional(|out| query(inner, out))
        }
    }

    pub fn kernel_size(&self, kernel: KernelHandle) -> Option<usize> {
        const MOST_CODE: usize = 64 << 20;
        // SAFETY: the size outlives the call, and the code is null or has that much room.
        let ask = |size: &mut usize, code| unsafe {
            attempt!(self.driver, zeKernelGetBinaryExp(kernel.raw(), size, code))
        };
        optional(|size| match ask(size, std::ptr::null_mut()) {
            // The validation layer wants a buffer. The size is then the number of bytes copied.
            ZE_RESULT_ERROR_INVALID_NULL_POINTER => {
                let mut code = Vec::with_capacity(MOST_CODE);
                *size = MOST_CODE;
                ask(size, code.as_mut_ptr())
            }
            other => other,
        })
    }

    pub fn create_context(&self) -> Answer<PrivateContext> {
        let description =
            ze_context_desc_t { stype: ZE_STRUCTURE_TYPE_CONTEXT_DESC, ..Default::default() };
        // SAFETY: the description and the output outlive the call.
        let handle = made(|out| unsafe {
            ask!(self.driver, zeContextCreate(self.owner.raw(), &description, out))
        })?;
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
    pub fn activate(&self, groups: &[GroupHandle]) -> Answer<()> {
        let (count, mut groups) = (groups.len() as u32, groups.to_vec());
        let array = if count == 0 { std::ptr::null_mut() } else { groups.as_mut_ptr().cast() };
        // SAFETY: the array outlives the call.
        activation::activating(|| unsafe {
            ask!(
                self.driver,
                zetContextActivateMetricGroups(self.handle.raw(), self.device.raw(), count, array)
            )
        })
    }
}

impl Drop for PrivateContext {
    fn drop(&mut self) {
        // SAFETY: what was made in it is dropped first.
        unsafe { self.driver.loader.zeContextDestroy(self.handle.raw()) };
    }
}
