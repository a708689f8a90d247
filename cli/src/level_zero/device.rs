//! Drivers, their devices, and contexts.

use super::{enumerate, loader, optional, require, text};
use anyhow::{Context, Result};
use level_zero_sys::*;
use std::ptr::null_mut;

/// Known only once Level Zero has started.
pub fn loader_version() -> Option<String> {
    let mut components = [zel_component_version_t::default(); 16];
    let mut count = 0;
    ze!(zelLoaderGetVersions(&mut count, null_mut())).ok()?;
    count = count.min(components.len());
    ze!(zelLoaderGetVersions(&mut count, components.as_mut_ptr())).ok()?;
    let own = components.iter().find(|component| text(&component.component_name) == "loader")?;
    let zel_version_t { major, minor, patch } = own.component_lib_version;
    Some(format!("{major}.{minor}.{patch}"))
}

#[derive(Clone, Copy, PartialEq)]
pub struct Driver(ze_driver_handle_t);

impl Driver {
    /// Starts Level Zero.
    pub fn all() -> Result<Vec<Self>> {
        ze!(zeInit(ZE_INIT_FLAG_GPU_ONLY))?;
        let handles = enumerate(null_mut(), |count, all| ze!(zeDriverGet(count, all)))?;
        Ok(handles.into_iter().map(Self).collect())
    }

    /// As Intel's driver packs it.
    pub fn version(self) -> Result<String> {
        let mut own = described!(ze_driver_properties_t, ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES);
        ze!(zeDriverGetProperties(self.0, &mut own))?;
        let packed = own.driverVersion;
        Ok(format!("{}.{}.{}", packed >> 24, packed >> 16 & 0xff, packed & 0xffff))
    }

    /// The major and minor version of the specification that it follows.
    pub fn api(self) -> Result<(u32, u32)> {
        let packed: ze_api_version_t = ze_get!(zeDriverGetApiVersion(self.0))?;
        Ok((packed >> 16, packed & 0xffff))
    }

    pub fn require_api(self, minor: u32) -> Result<()> {
        require(
            self.api()? >= (1, minor),
            &format!("the driver is older than Level Zero 1.{minor}"),
        )
    }

    /// The name may end in a null byte.
    pub fn require_extension(self, name: &[u8]) -> Result<()> {
        let name = String::from_utf8_lossy(name.strip_suffix(b"\0").unwrap_or(name));
        let all = enumerate(Default::default(), |count, all| {
            ze!(zeDriverGetExtensionProperties(self.0, count, all))
        })?;
        let has_it = all.iter().any(|extension| text(&extension.name) == name);
        require(has_it, &format!("the driver lacks {name}"))
    }

    /// Whether it can tell where a kernel's code lies, and how long that is.
    pub fn locates_code(self) -> Result<bool> {
        let name = c"zexKernelGetBaseAddress".as_ptr();
        let function = ze_get!(zeDriverGetExtensionFunctionAddress(self.0, name));
        Ok(function.is_ok_and(|function: *mut _| !function.is_null())
            && loader()?.zeKernelGetBinaryExp.is_some())
    }

    pub fn devices(self) -> Result<Vec<Device>> {
        let handles = enumerate(null_mut(), |count, all| ze!(zeDeviceGet(self.0, count, all)))?;
        handles.into_iter().map(|handle| Device::new(self, handle)).collect()
    }
}

#[derive(Clone, Copy)]
pub struct Device {
    pub driver: Driver,
    pub handle: ze_device_handle_t,
    /// With `timerResolution` in ticks per second.
    pub properties: ze_device_properties_t,
}

/// One engine of a group.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Engine {
    pub ordinal: u32,
    pub index: u32,
}

impl Device {
    fn new(driver: Driver, handle: ze_device_handle_t) -> Result<Self> {
        let mut properties =
            described!(ze_device_properties_t, ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2);
        ze!(zeDeviceGetProperties(handle, &mut properties))?;
        Ok(Self { driver, handle, properties })
    }

    /// The root devices of all drivers, in the order by which users number them.
    pub fn all() -> Result<Vec<Self>> {
        let each: Result<Vec<_>> = Driver::all()?.into_iter().map(Driver::devices).collect();
        Ok(each?.concat())
    }

    pub fn numbered(number: usize) -> Result<Self> {
        Self::all()?.get(number).copied().with_context(|| format!("there is no device {number}"))
    }

    pub fn name(&self) -> String {
        text(&self.properties.name)
    }

    pub fn tiles(&self) -> Result<Vec<Self>> {
        let handles = enumerate(null_mut(), |count, all| {
            ze!(zeDeviceGetSubDevices(self.handle, count, all))
        })?;
        handles.into_iter().map(|handle| Self::new(self.driver, handle)).collect()
    }

    /// The engines that run kernels, or else those that only copy.
    pub fn engines(&self, run_kernels: bool) -> Result<Vec<Engine>> {
        let blank = described!(
            ze_command_queue_group_properties_t,
            ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES
        );
        let groups = enumerate(blank, |count, all| {
            ze!(zeDeviceGetCommandQueueGroupProperties(self.handle, count, all))
        })?;
        let mut engines = Vec::new();
        for (ordinal, group) in (0..).zip(groups) {
            let computes = group.flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE != 0;
            let copies = group.flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY != 0;
            if computes == run_kernels && (computes || copies) {
                engines.extend((0..group.numQueues).map(|index| Engine { ordinal, index }));
            }
        }
        Ok(engines)
    }

    pub fn can_reach(&self, peer: &Self) -> Result<bool> {
        if self.driver != peer.driver || self.handle == peer.handle {
            return Ok(false);
        }
        Ok(0 != ze_get!(zeDeviceCanAccessPeer(self.handle, peer.handle))?)
    }

    /// The device's clock, in ticks.
    pub fn clock(&self) -> Result<u64> {
        ze_get!(zeDeviceGetGlobalTimestamps(self.handle, &mut 0))
    }

    /// The nanoseconds from one reading forward to another, across a wrap.
    pub fn between(&self, from: u64, to: u64) -> u64 {
        let bits = self.properties.kernelTimestampValidBits.clamp(1, 64);
        let ticks = to.wrapping_sub(from) & (u64::MAX >> (64 - bits));
        (ticks as f64 * 1e9 / self.properties.timerResolution as f64) as u64
    }

    pub fn wait(&self) -> Result<()> {
        self.driver.require_api(14)?;
        optional(ze!(zeDeviceSynchronize(self.handle)))
    }
}

/// Where new objects go: a context, a device and one of its engines.
#[derive(Clone, Copy)]
pub struct Gpu {
    pub context: ze_context_handle_t,
    pub device: Device,
    pub engine: Engine,
}

// SAFETY: any thread may use a context or a device.
unsafe impl Sync for Gpu {}

impl Gpu {
    /// A new context, with the device's first engine for kernels.
    pub fn open(device: Device) -> Result<Self> {
        let wanted = described!(ze_context_desc_t, ZE_STRUCTURE_TYPE_CONTEXT_DESC);
        let context = ze_get!(zeContextCreate(device.driver.0, &wanted))?;
        let engine = device.engines(true)?.first().copied();
        Ok(Self { context, device, engine: engine.context("no engine runs kernels")? })
    }

    pub fn on(self, engine: Engine) -> Self {
        Self { engine, ..self }
    }

    /// Old loaders have no wait for an immediate list.
    pub(super) fn can_wait_for_lists(&self) -> Result<bool> {
        Ok(loader()?.zeCommandListHostSynchronize.is_some() && self.device.driver.api()? >= (1, 6))
    }
}
