//! The part of the runtime that can start without a client, to watch a SYCL program from its start.

use super::{process, started};
use crate::driver::{self, Driver};
use crate::error::Result;
use crate::gpu::Gpu;
use crate::hooks::{self, Switch};
use crate::pipeline::publish;
use crate::settings::{Mode, Settings};
use once_cell::sync::OnceCell;
use parking_lot::Mutex;

/// The drivers and the hooks. It has no thread, and holds nothing on a device.
pub struct Base {
    pub gpu: &'static Gpu,
    /// Its lock also orders the changes of views.
    pub switch: Mutex<Switch>,
}

/// Never dropped: other threads may be inside the hooks until the process ends.
static BASE: OnceCell<Base> = OnceCell::new();

pub fn base() -> Result<&'static Base> {
    BASE.get_or_try_init(|| {
        let driver = driver::muted(|| Driver::start(publish::overhead))?;
        let gpu = Box::leak(Box::new(Gpu::new(Box::leak(Box::new(driver)))));
        Ok(Base { gpu, switch: Mutex::new(Switch::new(gpu)) })
    })
}

pub fn has_base() -> bool {
    BASE.get().is_some()
}

/// SYCL has started Level Zero, and is listing the devices of the platform at this address.
pub fn sycl_platform_found(platform: usize) {
    // The program can still change the variables until a client starts the library.
    let settings = Settings::from_environment();
    let watch = || {
        match settings.mode {
            Some(Mode::Full | Mode::Hybrid) => _ = started()?,
            _ => {}
        }
        let base = base()?;
        let mut switch = base.switch.lock();
        driver::muted(|| {
            if !switch.is_on() {
                switch.rest(hooks::Rest { objects: true, times: false })?;
            }
            hooks::wrap_functions_in(base.gpu.driver, platform);
            Ok(())
        })
    };
    if settings.watch
        && let Err(error) = process::unless_forked(watch)
    {
        log::info!("the program is not watched: {error}");
    }
}
