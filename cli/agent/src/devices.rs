//! The devices' names, which no view record has.

use level_zero::{Device, Driver, catch};
use rustc_hash::FxHashMap;

pub type Uuid = [u8; pti_abi::PTI_MAX_DEVICE_UUID_SIZE];

/// Asks Level Zero for the names. Call it before any view is on, or these calls would be traced.
pub fn names() -> FxHashMap<Uuid, String> {
    let with_tiles =
        |root: Device| [catch(|| root.tiles()).unwrap_or_default(), vec![root]].concat();
    // SAFETY: it only reads the properties of devices.
    let roots = || unsafe { Driver::all() }.into_iter().flat_map(Driver::devices);
    let names = || roots().flat_map(with_tiles).map(|it| (it.uuid(), it.name())).collect();
    catch(names).unwrap_or_default()
}
