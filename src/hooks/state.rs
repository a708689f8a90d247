//! What the hooks know of the switch: whether they are on, and the [`Gpu`] that they report to.

use super::arguments::{self, Traced};
use super::dispatch;
use crate::clients::wake;
use crate::demand::Views;
use crate::gpu::Gpu;
use crate::os;
use crate::subscribers::Needs;
use once_cell::sync::OnceCell;
use std::sync::atomic::{AtomicBool, Ordering::*};

static GPU: OnceCell<&'static Gpu> = OnceCell::new();
static IS_ENABLED: AtomicBool = AtomicBool::new(false);
/// Whether the hooks do more than watch objects.
static IS_BUSY: AtomicBool = AtomicBool::new(false);

/// Sets what the hooks report to, once, and gives the one that holds.
pub fn set_gpu(gpu: &'static Gpu) -> &'static Gpu {
    GPU.get_or_init(|| gpu)
}

#[inline]
pub fn gpu() -> Option<&'static Gpu> {
    GPU.get().copied()
}

/// What the hooks report to, if they are enabled. In the shutdown they let every call pass.
#[inline]
pub fn active_gpu() -> Option<&'static Gpu> {
    gpu().filter(|_| IS_ENABLED.load(Acquire) && !os::is_shutting_down())
}

/// What the hooks report to, if they see GPU work.
pub fn tracing_gpu() -> Option<&'static Gpu> {
    active_gpu().filter(|_| dispatch::hook(arguments::zeCommandListClose::API).is_some())
}

pub fn enable_hooks(is_busy: bool) {
    IS_BUSY.store(is_busy, Relaxed);
    IS_ENABLED.store(true, Release);
}

/// Makes the hooks do nothing, without a lock or a call.
pub fn disable_hooks() {
    IS_ENABLED.store(false, Release);
}

/// Wakes the library's thread if an object that is gone may have been the hooks' last reason to stay.
pub fn something_ended() {
    if !Views::HOOKED.is_on() && !Needs::ANY.is_on() && IS_BUSY.load(Relaxed) {
        wake::housekeeper();
    }
}
