//! Putting the hooks in place and taking them away.

use super::coverage::{self, Coverage, IdleCoverage};
use super::{slots, state, thread_end, tracer};
use crate::clients::publish;
use crate::demand::Views;
use crate::driver::Tracer;
use crate::error::{Error, Result};
use crate::gpu::{Gpu, release};
use crate::loss;
use crate::subscribers::owners;
use level_zero_sys::ZE_RESULT_SUCCESS;

/// Puts the hooks of one [`Coverage`] in place.
///
/// While it is on, the hooks are reached in two ways: by wrappers while the tracing layer is off,
/// and by a tracer while anyone has it on. We switch it on only where the wrappers do not suffice.
pub struct HookSwitch {
    gpu: &'static Gpu,
    active: Option<Coverage>,
    /// Our tracer, which is enabled while the switch is on.
    tracer: Option<Tracer>,
    /// Tracers that were disabled during a traced call. Destroying one waits for that call.
    stuck: Vec<Tracer>,
    layer_on: bool,
}

impl HookSwitch {
    pub fn new(gpu: &'static Gpu) -> Self {
        let gpu = state::set_gpu(gpu);
        slots::find(gpu.driver);
        Self { gpu, active: None, tracer: None, stuck: Vec::new(), layer_on: false }
    }

    pub fn is_on(&self) -> bool {
        self.active.is_some()
    }

    /// Whether the hooks do more than watch objects.
    pub fn is_busy(&self) -> bool {
        self.active.is_some_and(Coverage::is_busy)
    }

    /// Whether objects can be watched. That takes wrappers, since the layer would slow every call.
    pub fn can_watch(&self) -> bool {
        slots::are_free()
    }

    /// Leaves only the hooks that are needed while no view is on.
    pub fn idle(&mut self, idle: IdleCoverage) -> Result<()> {
        match idle {
            IdleCoverage { objects: false, times: false } if !self.is_on() => {}
            IdleCoverage { objects: false, times: false } => self.turn_off(),
            idle => self.cover(Coverage::Idle(idle))?,
        }
        Ok(())
    }

    /// Changes the coverage. A running call that both coverages have does not slip between them.
    pub fn cover(&mut self, coverage: Coverage) -> Result<()> {
        if self.active == Some(coverage) {
            return Ok(());
        }
        self.repair();
        if !self.is_on() {
            self.enable_tracer()?;
        }
        coverage::install(Some(coverage));
        let before = self.active.replace(coverage);
        self.connect();
        let goes_on = |sees: fn(Coverage) -> bool| before.is_some_and(sees) && sees(coverage);
        if !goes_on(Coverage::sees_objects) {
            self.forget_objects();
        } else if !goes_on(Coverage::sees_work) {
            release::forget_work(self.gpu);
            owners::forget_all();
        }
        state::enable_hooks(coverage.is_busy());
        Ok(())
    }

    fn turn_off(&mut self) {
        self.repair();
        state::disable_hooks();
        coverage::install(None);
        slots::follow_hooks();
        if std::mem::take(&mut self.layer_on) {
            self.gpu.driver.switch_layer(false);
        }
        if self.active.take().is_some() {
            self.disable_tracer();
        }
        self.forget_objects();
    }

    fn forget_objects(&self) {
        release::forget_objects(self.gpu);
        owners::forget_all();
    }

    /// Puts the wrappers back if the loader has overwritten them, as the first `zesInit` does.
    pub fn repair(&mut self) {
        if !self.is_on() || !slots::were_rewritten() {
            return;
        }
        self.connect();
        if self.is_busy() {
            log::warn!("calls passed unseen after the program's zesInit: unset PTI_SYSMAN_ZESINIT");
            publish::loss(Views::HOOKED.clients(), loss::DRIVER_ERROR, 1);
            release::forget_graph_sources(self.gpu);
        } else {
            self.forget_objects();
            release::abandon_spare_events(self.gpu);
        }
    }

    /// Makes the first `zesInit` while the wrappers can be put back at once.
    pub fn start_sysman(&mut self) {
        self.repair();
        self.gpu.driver.start_sysman();
        self.connect();
    }

    /// Leads every call that has a hook to it. The layer is never switched on just to watch.
    fn connect(&mut self) {
        if !slots::follow_hooks() && self.is_busy() && !self.layer_on {
            self.layer_on = self.gpu.driver.switch_layer(true) == ZE_RESULT_SUCCESS;
        }
        if thread_end::has_begun() {
            thread_end::wrap_layer(self.gpu.driver);
        }
    }

    fn enable_tracer(&mut self) -> Result<()> {
        let tracer = self.tracer.take().map_or_else(|| tracer::create(self.gpu.driver), Ok)?;
        match tracer.set_enabled(true) {
            ZE_RESULT_SUCCESS => self.tracer = Some(tracer),
            refusal => return Err(Error::NoTracingLayer(refusal)),
        }
        Ok(())
    }

    fn disable_tracer(&mut self) {
        let Some(tracer) = &self.tracer else { return };
        tracer.set_enabled(false);
        // A second disable succeeds only if no thread was left in a traced call.
        if tracer.set_enabled(false) == ZE_RESULT_SUCCESS {
            self.stuck.drain(..).for_each(Tracer::destroy);
        } else {
            self.stuck.extend(self.tracer.take());
        }
    }
}
