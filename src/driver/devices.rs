//! What a device is, and what its clock shows.

use super::calls::*;
use super::handles::*;
use super::instance::Driver;
use level_zero_sys::*;

/// The IP version, 12.60, from which discrete devices keep their cache coherent with the host.
const FIRST_COHERENT_VERSION: u32 = 12 << 22 | 60 << 14;

/// The unchanging properties of a device or sub-device.
pub struct DeviceProperties {
    pub handle: DeviceHandle,
    pub uuid: [u8; 16],
    /// Its PCI address as `domain:bus:device.function`, ended by a zero.
    pub pci_address: [std::ffi::c_char; 16],
    pub ticks_per_second: u64,
    /// How many low bits of a kernel timestamp count.
    pub tick_bits: u32,
    /// An event with a signal scope makes the device flush its cache after the command.
    pub flushes_for_scope: bool,
    /// Whether each queue group runs kernels.
    compute_groups: Vec<bool>,
}

impl DeviceProperties {
    pub fn runs_kernels(&self, ordinal: u32) -> bool {
        self.compute_groups.get(ordinal as usize) == Some(&true)
    }

    /// The first queue group that runs kernels.
    pub fn compute_ordinal(&self) -> u32 {
        self.compute_groups.iter().position(|computes| *computes).unwrap_or(0) as u32
    }
}

impl Driver {
    /// A device's properties, IP version and PCI address. The last is zero if it is unknown.
    pub(super) fn query_device(
        &self,
        device: DeviceHandle,
    ) -> Result<(ze_device_properties_t, u32, ze_pci_address_ext_t)> {
        let stype = ZE_STRUCTURE_TYPE_DEVICE_IP_VERSION_EXT;
        let mut version = ze_device_ip_version_ext_t { stype, ..Default::default() };
        // Only this structure type gives the timer's frequency; the plain one rounds its period.
        let mut properties = ze_device_properties_t {
            stype: ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2,
            pNext: (&raw mut version).cast(),
            ..Default::default()
        };
        let stype = ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES;
        let mut pci = ze_pci_ext_properties_t { stype, ..Default::default() };
        // SAFETY: the outputs outlive the calls.
        unsafe {
            call!(self.zeDeviceGetProperties(device.raw(), &mut properties))?;
            let _ = attempt!(self.zeDevicePciGetPropertiesExt(device.raw(), &mut pci));
        }
        Ok((properties, version.ipVersion, pci.address))
    }

    pub fn device_properties(&self, device: DeviceHandle) -> Result<DeviceProperties> {
        let (properties, version, pci) = self.query_device(device)?;
        let ze_pci_address_ext_t { domain, bus, device: slot, function } = pci;
        let mut pci_address = [0; 16];
        for (place, byte) in pci_address[..15]
            .iter_mut()
            .zip(format!("{domain:x}:{bus:x}:{slot:x}.{function:x}").bytes())
        {
            *place = byte as _;
        }
        Ok(DeviceProperties {
            handle: device,
            uuid: properties.uuid.id,
            pci_address,
            ticks_per_second: properties.timerResolution.max(1),
            tick_bits: properties.kernelTimestampValidBits.clamp(8, 64),
            flushes_for_scope: properties.flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED != 0
                || (1..FIRST_COHERENT_VERSION).contains(&version),
            compute_groups: self.compute_groups(device)?,
        })
    }

    fn compute_groups(&self, device: DeviceHandle) -> Result<Vec<bool>> {
        let stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES;
        let blank = ze_command_queue_group_properties_t { stype, ..Default::default() };
        // SAFETY: `enumerate` passes a count and room for that many groups.
        let groups = enumerate(blank, |count, out| unsafe {
            call!(self.zeDeviceGetCommandQueueGroupProperties(device.raw(), count, out))
        })?;
        let computes = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE;
        Ok(groups.iter().map(|group| group.flags & computes != 0).collect())
    }

    pub fn device_of_only_driver(&self) -> Option<DeviceHandle> {
        let [driver] = self.drivers[..] else { return None };
        // SAFETY: there is room for the one handle that is asked for.
        unsafe { created(|out| call!(self.zeDeviceGet(driver.raw(), &mut 1, out))) }.ok()
    }

    pub(super) fn devices_of(&self, driver: DriverHandle) -> Result<Vec<DeviceHandle>> {
        // SAFETY: `enumerate_handles` passes a count and room for that many.
        unsafe { enumerate_handles(|n, out| call!(self.zeDeviceGet(driver.raw(), n, out))) }
    }

    pub(super) fn tiles_of(&self, root: DeviceHandle) -> Result<Vec<DeviceHandle>> {
        // SAFETY: `enumerate_handles` passes a count and room for that many.
        unsafe { enumerate_handles(|n, out| call!(self.zeDeviceGetSubDevices(root.raw(), n, out))) }
    }

    /// The driver that lists the device or its parent; failing that, the first.
    pub(super) fn driver_of(&self, device: DeviceHandle) -> DriverHandle {
        let includes =
            |root| root == device || self.tiles_of(root).is_ok_and(|tiles| tiles.contains(&device));
        let owns = |it: &&DriverHandle| self.devices_of(**it).into_iter().flatten().any(includes);
        *self.drivers[1..].iter().find(owns).unwrap_or(&self.drivers[0])
    }

    /// The time on [`os::now`]'s clock at which the device's counter showed the second value.
    pub fn read_clocks(&self, device: DeviceHandle) -> Result<(u64, u64)> {
        // SAFETY: the outputs outlive the call.
        clock_pair(|host, ticks| unsafe {
            call!(self.zeDeviceGetGlobalTimestamps(device.raw(), host, ticks))
        })
    }

    pub fn can_access_peer(&self, from: DeviceHandle, to: DeviceHandle) -> bool {
        // SAFETY: the output outlives the call.
        output(|out| unsafe { call!(self.zeDeviceCanAccessPeer(from.raw(), to.raw(), out)) })
            .is_ok_and(|can| can != 0)
    }
}
