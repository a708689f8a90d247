//! The display adapters and compute accelerators, among which the loader looks for drivers.

use pti_os::registry::{self, unwide};
use std::{ffi::OsString, path::PathBuf, ptr};
use windows_sys::Win32::Devices::DeviceAndDriverInstallation::*;
use windows_sys::Win32::Foundation::INVALID_HANDLE_VALUE;
use windows_sys::Win32::System::Registry::{KEY_QUERY_VALUE, RegCloseKey};
use windows_sys::core::GUID;

#[derive(Clone, Default)]
pub struct Adapter {
    /// Such as `PCI\VEN_8086&DEV_E20B&…`.
    pub id: String,
    pub name: Option<String>,
    pub driver_version: Option<String>,
    /// The Level Zero driver that its driver has registered.
    pub level_zero: Option<PathBuf>,
    /// The Device Manager's code for what is wrong with it.
    pub problem: Option<u32>,
}

pub fn all() -> Vec<Adapter> {
    [GUID_DEVCLASS_DISPLAY, GUID_DEVCLASS_COMPUTEACCELERATOR].iter().flat_map(of_class).collect()
}

fn of_class(class: &GUID) -> Vec<Adapter> {
    let mut adapters = Vec::new();
    let mut device =
        SP_DEVINFO_DATA { cbSize: size_of::<SP_DEVINFO_DATA>() as u32, ..Default::default() };
    // SAFETY: the set is open until the end, and fills in each device that is described.
    unsafe {
        let set = SetupDiGetClassDevsW(class, ptr::null(), ptr::null_mut(), DIGCF_PRESENT);
        if set != INVALID_HANDLE_VALUE as HDEVINFO {
            while SetupDiEnumDeviceInfo(set, adapters.len() as u32, &mut device) != 0 {
                adapters.push(describe(set, &device));
            }
            SetupDiDestroyDeviceInfoList(set);
        }
    }
    adapters
}

/// # Safety
/// The device must be of the set, and that must be open.
unsafe fn describe(set: HDEVINFO, device: &SP_DEVINFO_DATA) -> Adapter {
    let (mut id, mut status, mut problem) = ([0; MAX_DEVICE_ID_LEN as usize + 1], 0, 0);
    let lossy = |text: OsString| text.to_string_lossy().into_owned();
    // SAFETY: the caller's duty. The buffer has the stated length, and the key is read while open.
    unsafe {
        SetupDiGetDeviceInstanceIdW(set, device, id.as_mut_ptr(), id.len() as u32, ptr::null_mut());
        CM_Get_DevNode_Status(&mut status, &mut problem, device.DevInst, 0);
        let mut adapter = Adapter {
            id: lossy(unwide(&id)),
            problem: (status & DN_HAS_PROBLEM != 0).then_some(problem),
            ..Adapter::default()
        };
        let key =
            SetupDiOpenDevRegKey(set, device, DICS_FLAG_GLOBAL, 0, DIREG_DRV, KEY_QUERY_VALUE);
        if key != INVALID_HANDLE_VALUE {
            adapter.name = registry::text(key, "", "DriverDesc").map(lossy);
            adapter.driver_version = registry::text(key, "", "DriverVersion").map(lossy);
            adapter.level_zero = registry::text(key, "", "LevelZeroDriverPath").map(PathBuf::from);
            RegCloseKey(key);
        }
        adapter
    }
}
