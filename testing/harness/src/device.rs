//! The device under a case: the software device, or the emulated GPU behind Intel's driver.

use emulated_gpu_control::{Operation, OperationKind};
use level_zero_sys::{ze_driver_handle_t, ze_kernel_handle_t, ze_result_t};
use parking_lot::Mutex;
use soft_device_control::{CommandKind, Executed, settings};
use std::ffi::{c_char, c_void};

/// What both devices offer. It dereferences to the rest of the software device's controls.
#[derive(Clone, Copy)]
pub enum DeviceControl {
    Software(soft_device_control::Control),
    Emulated(emulated_gpu_control::Control),
}

/// Whether this process runs on the emulated GPU.
pub fn is_emulated() -> bool {
    emulated_gpu_control::Control::find().is_some()
}

/// The status of a case that has asked the emulated GPU for what it lacks.
pub(crate) const NEEDS_SOFTWARE_DEVICE: i32 = 77;

/// Ends the case, from any of its threads. If it was only moved to the emulated GPU, it starts again
/// on the software device.
#[track_caller]
pub(crate) fn needs_software_device() -> ! {
    eprintln!("only the software device can do that, at {}", std::panic::Location::caller());
    crate::host::exit_at_once(NEEDS_SOFTWARE_DEVICE)
}

/// Defines methods that both controls have under the same name.
macro_rules! on_either {
    ($($method:ident($($argument:ident: $type:ty)?) $(-> $result:ty)?;)*) => {$(
        pub fn $method(&self, $($argument: $type)?) $(-> $result)? {
            match self {
                Self::Software(control) => control.$method($($argument)?),
                Self::Emulated(control) => control.$method($($argument)?),
            }
        }
    )*};
}

impl DeviceControl {
    pub fn open() -> Self {
        let software = || Self::Software(soft_device_control::Control::open());
        emulated_gpu_control::Control::find().map_or_else(software, Self::Emulated)
    }

    on_either! {
        pause();
        resume();
        wait_idle() -> bool;
        set_kernel_ns(nanoseconds: u64);
        log_ground_truth(on: bool);
    }

    /// Takes the log of what the device has run. The emulated GPU logs only kernels and transfers,
    /// and sees no handles: those fields are 0.
    pub fn take_ground_truth(&self) -> Vec<Executed> {
        match self {
            Self::Software(control) => control.take_ground_truth(),
            Self::Emulated(control) => control.take_ground_truth().iter().map(executed).collect(),
        }
    }
}

impl std::ops::Deref for DeviceControl {
    type Target = soft_device_control::Control;

    #[track_caller]
    fn deref(&self) -> &Self::Target {
        let Self::Software(control) = self else { needs_software_device() };
        control
    }
}

/// The names of kernels, by their label. Label 0 is that of a kernel made without the harness.
static NAMES: Mutex<Vec<&str>> = Mutex::new(Vec::new());

fn executed(operation: &Operation) -> Executed {
    let Operation { kind, label, bytes, address, start_ns, end_ns, .. } = *operation;
    let kind = match kind {
        OperationKind::Kernel => CommandKind::Kernel,
        OperationKind::Copy => CommandKind::Copy,
        OperationKind::Fill => CommandKind::Fill,
        OperationKind::ImageCopy => CommandKind::ImageCopy,
        OperationKind::TimestampQuery => CommandKind::QueryKernelTimestamps,
    };
    let name = label.checked_sub(1).map_or("", |index| NAMES.lock()[index as usize]);
    let [list, queue, device, signal_event] = [0; 4];
    Executed { kind, name, list, queue, device, bytes, address, signal_event, start_ns, end_ns }
}

/// Tells the emulated GPU, if there is one, whose code a kernel's is.
pub(crate) fn name_kernel(driver: ze_driver_handle_t, kernel: ze_kernel_handle_t, name: &str) {
    type Find =
        unsafe extern "C" fn(ze_driver_handle_t, *const c_char, *mut *mut c_void) -> ze_result_t;
    type BaseAddress = unsafe extern "C" fn(ze_kernel_handle_t, *mut u64) -> ze_result_t;
    let Some(emulator) = emulated_gpu_control::Control::find() else { return };
    let (mut function, mut address) = (None::<BaseAddress>, 0);
    // SAFETY: these are the driver's own signatures. Calling it past the loader leaves no record.
    unsafe {
        let path = std::env::var_os(settings::DRIVER_PATH).expect("the driver is named");
        let library = libloading::Library::new(path).expect("the driver is loaded");
        let find = library.get::<Find>(b"zeDriverGetExtensionFunctionAddress").expect("an export");
        find(driver, c"zexKernelGetBaseAddress".as_ptr(), (&raw mut function).cast());
        function.expect("the driver has the extension")(kernel, &mut address);
    }
    let mut names = NAMES.lock();
    let index = names.iter().position(|known| *known == name).unwrap_or_else(|| {
        names.push(name.to_owned().leak());
        names.len() - 1
    });
    emulator.label_kernel(address, index as u64 + 1);
}
