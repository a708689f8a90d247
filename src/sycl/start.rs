//! Noticing that the runtime has started Level Zero, before it makes any event, kernel or graph.
//! Any earlier, we would start the driver ourselves, without the settings that the runtime gives it.

use crate::abi::pti_api_id_runtime_sycl::*;
use crate::os;
use once_cell::sync::OnceCell;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

/// Gets the address of a platform whose devices the runtime has listed.
pub type PlatformObserver = fn(usize);

static OBSERVER: OnceCell<PlatformObserver> = OnceCell::new();
static IS_WATCHED: AtomicBool = AtomicBool::new(false);

pub(super) fn watch(observer: PlatformObserver) {
    if OBSERVER.set(observer).is_ok() {
        IS_WATCHED.store(true, SeqCst);
    }
}

/// Whether the runtime has yet to make its first context. It has listed all platforms by then.
#[inline]
pub(super) fn is_watched() -> bool {
    IS_WATCHED.load(SeqCst)
}

#[cold]
pub(super) fn call_ended(api: u32, first_argument: impl FnOnce() -> Option<usize>) {
    if api == urContextCreate_id as u32 || api == urContextCreateWithNativeHandle_id as u32 {
        IS_WATCHED.store(false, SeqCst);
    } else if api == urDeviceGet_id as u32
        && !os::loaded_libraries_named(os::names::LEVEL_ZERO_ADAPTER_PREFIX).is_empty()
        && let Some((observer, platform)) = OBSERVER.get().zip(first_argument())
    {
        observer(platform);
    }
}
