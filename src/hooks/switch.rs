//! Putting the hooks in place and taking them away.

use super::coverage::{self, Coverage};
use crate::driver::Tracer;
use crate::error::{Error, Result};
use crate::filter::Views;
use crate::gpu::Gpu;
use crate::pipeline::worker;
use level_zero_sys::ZE_RESULT_SUCCESS;
use once_cell::sync::OnceCell;
use std::sync::atomic::{AtomicBool, Ordering::*};

static GPU: OnceCell<&'static Gpu> = OnceCell::new();
static LISTENING: AtomicBool = AtomicBool::new(false);

/// Who the hooks report to, if anyone.
#[inline]
pub(super) fn listener() -> Option<&'static Gpu> {
    GPU.get().copied().filter(|_| LISTENING.load(Acquire))
}

/// Makes the hooks do nothing, without a lock or a call.
pub fn deafen() {
    LISTENING.store(false, Release);
}

/// An object is gone that may have been the last reason for the hooks to stay.
pub(super) fn something_ended() {
    if !Views::HOOKED.is_on() {
        worker::wake();
    }
}

pub struct Switch {
    gpu: &'static Gpu,
    active: Option<(Coverage, Tracer)>,
    /// Disabled, and able to be enabled again.
    idle: Vec<(Coverage, Tracer)>,
    /// Disabled while a thread was in a traced call. Destroying one waits for that call.
    stuck: Vec<Tracer>,
    layer_on: bool,
}

impl Switch {
    pub fn new(gpu: &'static Gpu) -> Self {
        Self {
            gpu: GPU.get_or_init(|| gpu),
            active: None,
            idle: Vec::new(),
            stuck: Vec::new(),
            layer_on: false,
        }
    }

    pub fn is_on(&self) -> bool {
        self.active.is_some()
    }

    /// The new tracer starts before the old one stops, so that no call slips between them.
    pub fn cover(&mut self, coverage: Coverage) -> Result<()> {
        if self.active.as_ref().is_some_and(|(active, _)| *active == coverage) {
            return Ok(());
        }
        if !self.layer_on {
            self.layer_on = self.gpu.driver.switch_layer(true) == ZE_RESULT_SUCCESS;
        }
        match self.enable(coverage).map(|tracer| self.active.replace((coverage, tracer))) {
            Ok(Some(previous)) => self.retire(previous),
            Ok(None) => {
                self.gpu.forget_everything();
                LISTENING.store(true, Release);
            }
            Err(error) => {
                if !self.is_on() {
                    self.turn_off();
                }
                return Err(error);
            }
        }
        Ok(())
    }

    pub fn turn_off(&mut self) {
        deafen();
        if std::mem::take(&mut self.layer_on) {
            self.gpu.driver.switch_layer(false);
        }
        if let Some(active) = self.active.take() {
            self.retire(active);
        }
        self.gpu.forget_everything();
    }

    fn enable(&mut self, coverage: Coverage) -> Result<Tracer> {
        let tracer = match self.idle.iter().position(|(idle, _)| *idle == coverage) {
            Some(index) => self.idle.swap_remove(index).1,
            None => {
                let tracer = self.gpu.driver.create_tracer().map_err(Error::NoTracingLayer)?;
                coverage::register(&tracer, coverage);
                tracer
            }
        };
        match tracer.set_enabled(true) {
            ZE_RESULT_SUCCESS => Ok(tracer),
            refusal => Err(Error::NoTracingLayer(refusal)),
        }
    }

    fn retire(&mut self, (coverage, tracer): (Coverage, Tracer)) {
        tracer.set_enabled(false);
        // A second disable succeeds only if no thread was left in a traced call.
        if tracer.set_enabled(false) == ZE_RESULT_SUCCESS {
            self.stuck.drain(..).for_each(Tracer::destroy);
            self.idle.push((coverage, tracer));
        } else {
            self.stuck.push(tracer);
        }
    }
}
