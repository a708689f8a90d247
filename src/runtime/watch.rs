//! Watching a SYCL program from its start, before any client has called.

use super::base::{self, Base};
use super::process;
use crate::driver;
use crate::error::Result;
use crate::hooks::{self, IdleCoverage};
use crate::settings::{Mode, Settings};

/// SYCL has started Level Zero, and has listed the devices of the platform at this address.
pub fn sycl_platform_found(platform: usize) {
    // The program can still change the variables until a client starts the library.
    let settings = Settings::from_environment();
    if settings.watch
        && let Err(error) = process::with_locks(|| watch(settings.mode, platform))
    {
        log::info!("the program is not watched: {error}");
    }
}

fn watch(mode: Option<Mode>, platform: usize) -> Result<()> {
    if matches!(mode, Some(Mode::Full | Mode::Hybrid)) {
        super::start::started()?;
    }
    let Base { gpu, switch } = base::started()?;
    let mut switch = switch.lock();
    driver::muted(|| {
        if !switch.is_on() && switch.can_watch() {
            switch.idle(IdleCoverage { objects: true, times: false })?;
        }
        hooks::wrap_functions_of_platform(gpu.driver, platform);
        Ok(())
    })
}
