//! Putting the hooks in place and taking them away.

use super::arguments::{self, Traced};
use super::coverage::{self, Coverage, Rest};
use super::{route, slots, thread_end};
use crate::clients::{publish, wake};
use crate::demand::Views;
use crate::driver::Tracer;
use crate::error::{Error, Result};
use crate::gpu::{Gpu, release};
use crate::loss;
use crate::subscribers::{Needs, owners};
use level_zero_sys::{ZE_RESULT_SUCCESS, for_each_traced_call};
use once_cell::sync::OnceCell;
use std::sync::atomic::{AtomicBool, Ordering::*};

static GPU: OnceCell<&'static Gpu> = OnceCell::new();
static LISTENING: AtomicBool = AtomicBool::new(false);
/// [`Switch::is_busy`], for the hooks.
static IS_BUSY: AtomicBool = AtomicBool::new(false);

#[inline]
pub(super) fn gpu() -> Option<&'static Gpu> {
    GPU.get().copied()
}

/// Who the hooks report to, if anyone.
#[inline]
pub(super) fn listener() -> Option<&'static Gpu> {
    gpu().filter(|_| LISTENING.load(Acquire))
}

/// The same, if the hooks see GPU work.
pub(super) fn work_listener() -> Option<&'static Gpu> {
    listener().filter(|_| route::hook(arguments::zeCommandListClose::API).is_some())
}

/// Makes the hooks do nothing, without a lock or a call.
pub fn disable_hooks() {
    LISTENING.store(false, Release);
}

/// An object is gone that may have been the last reason for the hooks to stay.
pub(super) fn something_ended() {
    if !Views::HOOKED.is_on() && !Needs::ANY.is_on() && IS_BUSY.load(Relaxed) {
        wake::housekeeper();
    }
}

/// While it is on, the hooks are reached in two ways: by wrappers while the tracing layer is off,
/// and by a tracer while anyone has it on. We switch it on only where the wrappers do not suffice.
pub struct Switch {
    gpu: &'static Gpu,
    active: Option<Coverage>,
    /// Enabled while the switch is on.
    tracer: Option<Tracer>,
    /// Disabled while a thread was in a traced call. Destroying one waits for that call.
    stuck: Vec<Tracer>,
    layer_on: bool,
}

impl Switch {
    pub fn new(gpu: &'static Gpu) -> Self {
        let gpu = *GPU.get_or_init(|| gpu);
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

    /// Objects are watched only through wrappers, since the tracing layer would slow every call.
    pub fn can_watch(&self) -> bool {
        slots::are_free()
    }

    pub fn rest(&mut self, rest: Rest) -> Result<()> {
        match rest {
            Rest { objects: false, times: false } if !self.is_on() => {}
            Rest { objects: false, times: false } => self.turn_off(),
            rest => self.cover(Coverage::Rest(rest))?,
        }
        Ok(())
    }

    /// Safe beside running calls: one that both coverages have does not slip between them.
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
        IS_BUSY.store(coverage.is_busy(), Relaxed);
        LISTENING.store(true, Release);
        Ok(())
    }

    fn turn_off(&mut self) {
        self.repair();
        disable_hooks();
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
            slots::wrap_layer(self.gpu.driver);
        }
    }

    fn enable_tracer(&mut self) -> Result<()> {
        let tracer = self.tracer.take().map_or_else(|| self.create_tracer(), Ok)?;
        match tracer.set_enabled(true) {
            ZE_RESULT_SUCCESS => self.tracer = Some(tracer),
            refusal => return Err(Error::NoTracingLayer(refusal)),
        }
        Ok(())
    }

    fn create_tracer(&self) -> Result<Tracer> {
        fn register<A: Traced>(tracer: &Tracer) {
            let (prologue, epilogue) = route::callbacks::<A>();
            // SAFETY: the name and both callbacks come from the same call's row of the generated table.
            unsafe { tracer.register(A::REGISTER, prologue, epilogue) };
        }
        let tracer = self.gpu.driver.create_tracer().map_err(Error::NoTracingLayer)?;
        macro_rules! register_all {
            ($($name:ident $parameters:tt -> $result:ty, $params:ty, $register:ident;)*) => {
                $(register::<arguments::$name>(&tracer);)*
            };
        }
        for_each_traced_call!(register_all);
        Ok(tracer)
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
