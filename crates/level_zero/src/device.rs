//! Drivers, their devices, and contexts.

use crate::call::{enumerate, text};
use crate::handle::created;
use level_zero_sys::*;
use std::ffi::{CStr, c_void};
use std::ptr::null_mut;

handle!(Driver(ze_driver_handle_t));
handle!(Context(ze_context_handle_t));

/// A whole GPU, or one of its tiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Device {
    handle: usize,
    pub driver: Driver,
}
handle_views!(Device(ze_device_handle_t));

/// A group of engines, and one of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Engine {
    pub ordinal: u32,
    pub index: u32,
}

/// Where new objects go: a context, a device and an engine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gpu {
    pub context: Context,
    pub device: Device,
    pub engine: Engine,
}

impl Driver {
    /// Starts Level Zero with `zeInit`, and lists the drivers of GPUs.
    ///
    /// # Safety
    /// The program must keep [the rules](crate) with all that it makes from them.
    pub unsafe fn all() -> Vec<Self> {
        ze_ok!(zeInit(ZE_INIT_FLAG_GPU_ONLY));
        let handles = enumerate(null_mut(), |count, all| ze_ok!(zeDriverGet(count, all)));
        handles.into_iter().map(Self::new).collect()
    }

    /// Does the same with `zeInitDrivers`.
    ///
    /// # Safety
    /// As for [`all`](Self::all).
    pub unsafe fn all_by_init_drivers() -> Vec<Self> {
        let handles = enumerate(null_mut(), |count, all| {
            let mut desc = described!(
                ze_init_driver_type_desc_t,
                ZE_STRUCTURE_TYPE_INIT_DRIVER_TYPE_DESC,
                flags: ZE_INIT_DRIVER_TYPE_FLAG_GPU,
            );
            ze_ok!(zeInitDrivers(count, all, &mut desc));
        });
        handles.into_iter().map(Self::new).collect()
    }

    /// The driver's own version, read in the way that Intel's packs it.
    pub fn version(self) -> String {
        let mut own = described!(ze_driver_properties_t, ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES);
        ze_ok!(zeDriverGetProperties(self.raw(), &mut own));
        let packed = own.driverVersion;
        format!("{}.{}.{}", packed >> 24, packed >> 16 & 0xff, packed & 0xffff)
    }

    /// The major and minor version of the specification that it follows.
    pub fn api_version(self) -> (u32, u32) {
        let packed: ze_api_version_t = ze_get!(zeDriverGetApiVersion(self.raw()));
        (packed >> 16, packed & 0xffff)
    }

    /// The names of its extensions.
    pub fn extensions(self) -> Vec<String> {
        let all = enumerate(Default::default(), |count, all| {
            ze_ok!(zeDriverGetExtensionProperties(self.raw(), count, all))
        });
        all.iter().map(|extension| text(&extension.name)).collect()
    }

    /// The address of a function that the driver hands out by name.
    pub fn function_address(self, name: &CStr) -> *mut c_void {
        ze_get!(zeDriverGetExtensionFunctionAddress(self.raw(), name.as_ptr()))
    }

    /// Its whole GPUs.
    pub fn devices(self) -> Vec<Device> {
        self.list_devices(|count, all| ze_ok!(zeDeviceGet(self.raw(), count, all)))
    }

    fn list_devices(self, query: impl Fn(*mut u32, *mut ze_device_handle_t)) -> Vec<Device> {
        let device = |handle| Device { handle: handle as usize, driver: self };
        enumerate(null_mut(), query).into_iter().map(device).collect()
    }

    pub fn context(self) -> Context {
        let desc = described!(ze_context_desc_t, ZE_STRUCTURE_TYPE_CONTEXT_DESC);
        Context::new(created("context", ze_get!(zeContextCreate(self.raw(), &desc))))
    }
}

impl Context {
    pub fn destroy(self) {
        ze_ok!(zeContextDestroy(self.raw()));
    }
}

impl Device {
    /// Its properties, with `timerResolution` in ticks per second.
    pub fn properties(self) -> ze_device_properties_t {
        let mut own = described!(ze_device_properties_t, ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2);
        ze_ok!(zeDeviceGetProperties(self.raw(), &mut own));
        own
    }

    pub fn name(self) -> String {
        text(&self.properties().name)
    }

    pub fn uuid(self) -> [u8; 16] {
        self.properties().uuid.id
    }

    /// Its domain, bus, device and function.
    pub fn pci_address(self) -> [u32; 4] {
        let mut own = described!(ze_pci_ext_properties_t, ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES);
        ze_ok!(zeDevicePciGetPropertiesExt(self.raw(), &mut own));
        [own.address.domain, own.address.bus, own.address.device, own.address.function]
    }

    pub fn tiles(self) -> Vec<Self> {
        self.driver.list_devices(|count, all| ze_ok!(zeDeviceGetSubDevices(self.raw(), count, all)))
    }

    /// The engines that run kernels.
    pub fn compute_engines(self) -> Vec<Engine> {
        self.engines(|flags| flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE != 0)
    }

    /// The engines that can copy but cannot run kernels.
    pub fn copy_engines(self) -> Vec<Engine> {
        const COPY: u32 = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY;
        self.engines(|flags| flags & (COPY | ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE) == COPY)
    }

    fn engines(
        self,
        is_wanted: fn(ze_command_queue_group_property_flags_t) -> bool,
    ) -> Vec<Engine> {
        let blank = described!(
            ze_command_queue_group_properties_t,
            ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES
        );
        let groups = enumerate(blank, |count, all| {
            ze_ok!(zeDeviceGetCommandQueueGroupProperties(self.raw(), count, all))
        });
        let mut engines = Vec::new();
        for (ordinal, group) in (0..).zip(groups).filter(|(_, group)| is_wanted(group.flags)) {
            engines.extend((0..group.numQueues).map(|index| Engine { ordinal, index }));
        }
        engines
    }

    /// Whether `peer` is another device whose memory this one can use.
    pub fn can_reach(self, peer: Self) -> bool {
        self.driver == peer.driver
            && self != peer
            && 0 != ze_get!(zeDeviceCanAccessPeer(self.raw(), peer.raw()))
    }

    /// Reads the device's clock, in ticks.
    pub fn clock(self) -> u64 {
        ze_get!(zeDeviceGetGlobalTimestamps(self.raw(), &mut 0))
    }

    /// The nanoseconds from one reading of its clock forward to another, across a wrap.
    pub fn between(self, from: u64, to: u64) -> u64 {
        let own = self.properties();
        let mask = u64::MAX >> (64 - own.kernelTimestampValidBits.clamp(1, 64));
        let ticks = u128::from(to.wrapping_sub(from) & mask);
        (ticks * 1_000_000_000).checked_div(own.timerResolution.into()).unwrap_or(u128::MAX) as u64
    }

    pub fn wait(self) {
        ze_ok!(zeDeviceSynchronize(self.raw()));
    }
}

impl Engine {
    /// The description of a queue or an immediate list on this engine.
    pub(crate) fn queue_desc(
        self,
        flags: ze_command_queue_flags_t,
        mode: ze_command_queue_mode_t,
    ) -> ze_command_queue_desc_t {
        let (Self { ordinal, index }, stype) = (self, ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC);
        ze_command_queue_desc_t { stype, ordinal, index, flags, mode, ..Default::default() }
    }
}

impl Gpu {
    /// A new context, with the device's first engine.
    pub fn new(device: Device) -> Self {
        Self { context: device.driver.context(), device, engine: Engine::default() }
    }

    pub fn in_new_context(self) -> Self {
        Self { context: self.device.driver.context(), ..self }
    }

    pub fn on_engine(self, engine: Engine) -> Self {
        Self { engine, ..self }
    }

    /// A function that the driver hands out by name.
    ///
    /// # Safety
    /// `F` must be its function pointer type.
    pub unsafe fn function<F>(self, name: &CStr) -> F {
        // SAFETY: the caller's duty.
        unsafe { std::mem::transmute_copy(&self.device.driver.function_address(name)) }
    }

    /// The length of a span of this device's ticks, in nanoseconds.
    pub fn nanoseconds(self, ticks: ze_kernel_timestamp_data_t) -> u64 {
        self.device.between(ticks.kernelStart, ticks.kernelEnd)
    }
}
