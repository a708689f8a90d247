//! The devices' names, which no view record has.

use level_zero_sys::*;
use rustc_hash::FxHashMap;
use std::ptr::null_mut;

pub type Uuid = [u8; pti_abi::PTI_MAX_DEVICE_UUID_SIZE];

/// Call after Level Zero has started and before any view is on, or these calls would be traced.
pub fn names() -> FxHashMap<Uuid, Vec<u8>> {
    // SAFETY: the name is the loader's, each handle comes from it, and `list` passes a count and
    // room for that many handles.
    unsafe {
        let Ok(loader) = Loader::open(LOADER_NAME) else { return FxHashMap::default() };
        let devices = list(|count, out| loader.zeDriverGet(count, out))
            .flat_map(|driver| list(|count, out| loader.zeDeviceGet(driver, count, out)))
            .flat_map(|root| {
                list(|count, out| loader.zeDeviceGetSubDevices(root, count, out)).chain([root])
            });
        let describe = |device| {
            let stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES;
            let mut properties = ze_device_properties_t { stype, ..Default::default() };
            loader.zeDeviceGetProperties(device, &mut properties);
            let name = properties.name.iter().map(|&byte| byte as u8);
            (properties.uuid.id, name.take_while(|&byte| byte != 0).collect())
        };
        devices.map(describe).collect()
    }
}

fn list<T>(fill: impl Fn(*mut u32, *mut *mut T) -> ze_result_t) -> std::vec::IntoIter<*mut T> {
    let mut count = 0;
    fill(&mut count, null_mut());
    let mut handles = vec![null_mut(); count as usize];
    if count > 0 {
        fill(&mut count, handles.as_mut_ptr());
    }
    handles.retain(|handle| !handle.is_null());
    handles.into_iter()
}
