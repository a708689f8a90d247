//! The driver, its devices and contexts.

use super::{handle, register};
use crate::{ze_get, ze_ok};
use level_zero_sys::*;
use std::ptr::null_mut;

handle!(Device(ze_device_handle_t));
handle!(Context(ze_context_handle_t));

/// A group of engines, and one of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Engine {
    pub ordinal: u32,
    pub index: u32,
}

/// Where new objects go: a context, a device and an engine.
#[derive(Clone, Copy, Debug)]
pub struct Gpu {
    driver: usize,
    pub context: Context,
    pub device: Device,
    pub engine: Engine,
}

/// Runs a query twice: for the count, then for the items.
fn enumerate<T: Clone>(blank: T, query: impl Fn(*mut u32, *mut T)) -> Vec<T> {
    let mut count = 0;
    query(&mut count, null_mut());
    let mut items = vec![blank; count as usize];
    query(&mut count, items.as_mut_ptr());
    items
}

fn devices(driver: ze_driver_handle_t) -> Vec<ze_device_handle_t> {
    enumerate(null_mut(), |count, devices| ze_ok!(zeDeviceGet(driver, count, devices)))
}

fn create_context(driver: ze_driver_handle_t) -> Context {
    let desc = ze_context_desc_t { stype: ZE_STRUCTURE_TYPE_CONTEXT_DESC, ..Default::default() };
    Context(register("context", ze_get!(zeContextCreate(driver, &desc))))
}

impl Gpu {
    /// Starts Level Zero with `zeInit` and makes a context on the first device.
    pub fn open() -> Self {
        ze_ok!(zeInit(ZE_INIT_FLAG_GPU_ONLY));
        Self::on_driver(enumerate(null_mut(), |count, all| ze_ok!(zeDriverGet(count, all)))[0])
    }

    /// The same with `zeInitDrivers`.
    pub fn open_with_init_drivers() -> Self {
        let drivers = enumerate(null_mut(), |count, drivers| {
            let mut desc = ze_init_driver_type_desc_t {
                stype: ZE_STRUCTURE_TYPE_INIT_DRIVER_TYPE_DESC,
                flags: ZE_INIT_DRIVER_TYPE_FLAG_GPU,
                ..Default::default()
            };
            ze_ok!(zeInitDrivers(count, drivers, &mut desc));
        });
        Self::on_driver(drivers[0])
    }

    fn on_driver(driver: ze_driver_handle_t) -> Self {
        let devices: Vec<_> = devices(driver).into_iter().map(|d| register("device", d)).collect();
        Self {
            driver: driver as usize,
            context: create_context(driver),
            device: Device(devices[0]),
            engine: Engine::default(),
        }
    }

    pub fn driver(self) -> ze_driver_handle_t {
        self.driver as _
    }

    /// A function that the driver hands out by name. No tracer sees its calls.
    ///
    /// # Safety
    /// `F` must be its function pointer type.
    pub unsafe fn function<F>(self, name: &std::ffi::CStr) -> F {
        let address: *mut std::ffi::c_void =
            ze_get!(zeDriverGetExtensionFunctionAddress(self.driver(), name.as_ptr()));
        // SAFETY: the caller's duty.
        unsafe { std::mem::transmute_copy(&address) }
    }

    pub fn on_device(self, index: usize) -> Self {
        if index > 0 && crate::device::is_emulated() {
            crate::device::needs_software_device();
        }
        Self { device: Device(devices(self.driver())[index] as usize), ..self }
    }

    pub fn on_sub_device(self, index: usize) -> Self {
        let tiles = enumerate(null_mut(), |count, tiles| {
            ze_ok!(zeDeviceGetSubDevices(self.device.raw(), count, tiles))
        });
        Self { device: Device(register("sub-device", tiles[index])), ..self }
    }

    pub fn in_new_context(self) -> Self {
        Self { context: create_context(self.driver()), ..self }
    }

    /// The first group of engines that can copy but cannot run kernels.
    pub fn on_copy_engine(self) -> Self {
        let blank = ze_command_queue_group_properties_t {
            stype: ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES,
            ..Default::default()
        };
        let groups = enumerate(blank, |count, groups| {
            ze_ok!(zeDeviceGetCommandQueueGroupProperties(self.device.raw(), count, groups))
        });
        let ordinal = groups
            .iter()
            .position(|group| group.flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE == 0)
            .expect("the device has a copy engine");
        Self { engine: Engine { ordinal: ordinal as u32, index: 0 }, ..self }
    }

    pub fn on_engine_index(self, index: u32) -> Self {
        Self { engine: Engine { index, ..self.engine }, ..self }
    }
}

impl Device {
    /// With `timerResolution` in ticks per second.
    pub fn properties(self) -> ze_device_properties_t {
        let mut properties = ze_device_properties_t {
            stype: ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2,
            ..Default::default()
        };
        ze_ok!(zeDeviceGetProperties(self.raw(), &mut properties));
        properties
    }

    pub fn uuid(self) -> [u8; 16] {
        self.properties().uuid.id
    }

    pub fn wait(self) {
        ze_ok!(zeDeviceSynchronize(self.raw()));
    }
}

impl Context {
    pub fn destroy(self) {
        ze_ok!(zeContextDestroy(self.raw()));
    }
}
