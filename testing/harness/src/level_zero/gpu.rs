//! The test's GPU, and kernels for it.

use super::{names::register, spirv::spirv_with_parameters};
use crate::device::{is_emulated, name_kernel, needs_software_device};
use level_zero::{Driver, Engine, Gpu, Kernel};
use level_zero_sys::ze_driver_handle_t;
use std::ffi::CString;

/// What a test does with a [`Gpu`] and `pti-trace` does not.
pub trait TestGpu {
    /// Starts Level Zero with `zeInit` and makes a context on the first device.
    fn open() -> Self;
    /// Does the same with `zeInitDrivers`.
    fn open_with_init_drivers() -> Self;
    /// The driver's handle, for a raw call.
    fn driver(self) -> ze_driver_handle_t;
    fn on_device(self, index: usize) -> Self;
    fn on_sub_device(self, index: usize) -> Self;
    /// Moves to the first engine that can copy but cannot run kernels.
    fn on_copy_engine(self) -> Self;
    fn on_engine_index(self, index: u32) -> Self;
    /// Makes an empty kernel in a module of its own.
    fn kernel(self, name: &str) -> Kernel;
    /// Makes one with `count` parameters, each a 32-bit integer.
    fn kernel_with_parameters(self, name: &str, count: u32) -> Kernel;
}

fn on_first_device(driver: Driver) -> Gpu {
    level_zero::observe_creations(register);
    let devices = driver.devices();
    devices.iter().for_each(|device| register("device", device.handle()));
    Gpu::new(devices[0])
}

impl TestGpu for Gpu {
    fn open() -> Self {
        // SAFETY: a test uses its objects as the program that it stands for would.
        on_first_device(unsafe { Driver::all() }[0])
    }

    fn open_with_init_drivers() -> Self {
        // SAFETY: as above.
        on_first_device(unsafe { Driver::all_by_init_drivers() }[0])
    }

    fn driver(self) -> ze_driver_handle_t {
        self.device.driver.raw()
    }

    fn on_device(self, index: usize) -> Self {
        if index > 0 && is_emulated() {
            needs_software_device();
        }
        Self { device: self.device.driver.devices()[index], ..self }
    }

    fn on_sub_device(self, index: usize) -> Self {
        let device = self.device.tiles()[index];
        register("sub-device", device.handle());
        Self { device, ..self }
    }

    fn on_copy_engine(self) -> Self {
        self.on_engine(*self.device.copy_engines().first().expect("the device has a copy engine"))
    }

    fn on_engine_index(self, index: u32) -> Self {
        self.on_engine(Engine { index, ..self.engine })
    }

    fn kernel(self, name: &str) -> Kernel {
        self.kernel_with_parameters(name, 0)
    }

    fn kernel_with_parameters(self, name: &str, count: u32) -> Kernel {
        // SAFETY: the module is valid, and its kernel does nothing.
        let module = unsafe { self.module(&spirv_with_parameters(name, count)) };
        let kernel = module.into_kernel(&CString::new(name).expect("a name has no null byte"));
        name_kernel(self.driver(), kernel.raw(), name);
        kernel.set_group_size([1, 1, 1]);
        kernel
    }
}
