//! The part of the runtime that can start without a client: the drivers and the hooks. Starting it
//! starts no thread, and allocates nothing on a device.

use crate::clients::publish;
use crate::driver::{self, Driver};
use crate::error::Result;
use crate::gpu::Gpu;
use crate::hooks::HookSwitch;
use once_cell::sync::OnceCell;
use parking_lot::Mutex;

pub struct Base {
    pub gpu: &'static Gpu,
    /// Its lock also orders the changes of views.
    pub switch: Mutex<HookSwitch>,
}

/// Never dropped: other threads may be inside the hooks until the process ends.
static BASE: OnceCell<Base> = OnceCell::new();

pub fn started() -> Result<&'static Base> {
    BASE.get_or_try_init(|| {
        let driver = driver::muted(|| Driver::start(publish::overhead))?;
        let gpu = Box::leak(Box::new(Gpu::new(Box::leak(Box::new(driver)))));
        Ok(Base { gpu, switch: Mutex::new(HookSwitch::new(gpu)) })
    })
}

pub fn if_started() -> Option<&'static Base> {
    BASE.get()
}
