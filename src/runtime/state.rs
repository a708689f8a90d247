//! The runtime once a client has started it, and the choice of hooks for what is wanted.

use super::{base, process};
use crate::callbacks;
use crate::demand::{Demand, Views};
use crate::driver;
use crate::error::Result;
use crate::gpu::release::{self, Remainder};
use crate::gpu::{Gpu, collect};
use crate::hooks::{self, Coverage, HookSwitch, IdleCoverage};
use crate::metrics::Metrics;
use crate::settings::{Mode, SETTINGS};
use crate::subscribers::{Needs, completions, internal};
use once_cell::sync::OnceCell;
use parking_lot::Mutex;

pub struct Runtime {
    pub gpu: &'static Gpu,
    pub mode: Mode,
    pub can_start_late: bool,
    pub switch: &'static Mutex<HookSwitch>,
    pub metrics: OnceCell<Metrics>,
}

/// Never dropped, so nothing calls the driver while the process ends.
pub static RUNTIME: OnceCell<Runtime> = OnceCell::new();

pub fn if_started() -> Result<Option<&'static Runtime>> {
    process::may_lock().map(|()| RUNTIME.get())
}

/// Whether a client or a subscriber needs the hooks now.
pub fn is_tracing() -> bool {
    Views::HOOKED.is_on() || Needs::ANY.is_on()
}

/// Passes on to subscribers what a collection outside the hooks has found.
pub fn tell_subscribers() {
    if !callbacks::is_inside_callback() {
        completions::announce(0);
        internal::report_losses();
    }
}

impl Runtime {
    /// `start_thread` is called before anything that could leave work for a thread.
    pub fn start(start_thread: impl FnOnce() -> Result<()>) -> Result<Self> {
        let base::Base { gpu, switch } = base::started()?;
        if SETTINGS.start_sysman {
            switch.lock().start_sysman();
        }
        driver::muted(|| hooks::wrap_functions_in_variables(gpu.driver));
        start_thread()?;
        process::watch_exit();
        let has_introspection = || gpu.driver.has_introspection().unwrap_or(false);
        let can_start_late = gpu.driver.can_switch_layer() && driver::muted(has_introspection);
        let mode = if can_start_late { SETTINGS.mode.unwrap_or(Mode::Local) } else { Mode::Full };
        log::info!("started in {mode:?} mode");
        let runtime = Self { gpu, mode, can_start_late, switch, metrics: OnceCell::new() };
        // Without the tracing layer, the first view that needs it reports that.
        runtime.narrow_hooks(&mut runtime.switch.lock());
        Ok(runtime)
    }

    /// Runs work that calls the driver from outside a hook, unless the loader is gone.
    pub fn with_driver<R>(&self, work: impl FnOnce() -> R) -> Option<R> {
        (!process::is_exiting() || !self.gpu.driver.is_torn_down()).then(|| driver::muted(work))
    }

    /// Publishes every operation that has finished.
    pub fn collect(&self) {
        self.with_driver(|| collect::all(self.gpu));
    }

    /// Puts the hooks in place for more than is wanted now. Call it before that is switched on.
    pub fn widen_hooks(&self, switch: &mut HookSwitch, demand: Demand, needs: Needs) -> Result<()> {
        let is_geometry_new = demand.meets(Views::GEOMETRY) && !Views::GEOMETRY.is_on();
        if !is_tracing() || is_geometry_new {
            self.gpu.resources.group_sizes.clear();
        }
        self.adjust_hooks(switch, demand, needs)
    }

    /// Takes away the hooks that nothing needs any more. Those that cannot be narrowed still serve.
    pub fn narrow_hooks(&self, switch: &mut HookSwitch) {
        let _ = self.adjust_hooks(switch, Demand::now(), Needs::served());
    }

    fn adjust_hooks(&self, switch: &mut HookSwitch, demand: Demand, needs: Needs) -> Result<()> {
        let adjust = || {
            let tracing = demand.meets(Views::HOOKED) || needs.meets(Needs::ANY);
            if !tracing && self.mode != Mode::Full {
                self.gpu.set_timing(false);
                if self.mode == Mode::Local && switch.is_on() && !switch.is_busy() {
                    return Ok(());
                }
                switch.repair();
                let objects = SETTINGS.watch && switch.can_watch();
                let left = switch.is_on().then(|| release::release_if_idle(self.gpu, objects));
                if self.mode == Mode::Local && left != Some(Remainder::Work) {
                    let times = left == Some(Remainder::Times);
                    return switch.idle(IdleCoverage { objects, times });
                }
            }
            let every_call =
                tracing && (demand.meets(Views::EVERY_CALL) || needs.meets(Needs::EVERY_CALL));
            switch.cover(if every_call { Coverage::EveryCall } else { Coverage::GpuWork })?;
            self.gpu.set_timing(tracing || self.mode == Mode::Full);
            Ok(())
        };
        self.with_driver(adjust).unwrap_or(Ok(()))
    }
}
