//! The agent as the library's client: its views and counters, on within the window that was asked for.

use crate::counters::Counters;
use crate::session::Session;
use crate::{buffers, devices};
use pti_abi::pti_view_kind::{PTI_VIEW_DEVICE_GPU_KERNEL, PTI_VIEW_DEVICE_GPU_MEM_COPY};
use pti_abi::*;
use pti_trace_request::now;

pub struct Tracing {
    session: &'static Session,
    pti: &'static Pti,
    window: Window,
}

enum Window {
    Ahead,
    Open(Counters),
    Past,
}

impl Tracing {
    pub fn start(session: &'static Session, pti: &'static Pti) -> Result<Self, Failure> {
        // SAFETY: the callbacks are never unloaded.
        pti.check(unsafe {
            pti.ptiViewSetCallbacks(Some(buffers::request), Some(buffers::complete))
        })?;
        let names = devices::names();
        session.recorder().device_names = names;
        let request = session.request;
        if request.from != 0 || request.until != u64::MAX {
            let text = "Only the time that --delay and --duration select was traced.";
            session.recorder().explain_if_empty(text);
        }
        if request.views.contains(&(PTI_VIEW_DEVICE_GPU_KERNEL as u32)) {
            // SAFETY: takes a number. A failure shows again when the views are enabled.
            unsafe { pti.ptixViewEnableLaunchGeometry(1) };
        } else {
            session.recorder().explain_if_empty("--views leaves out the kernels.");
        }
        if !request.views.contains(&(PTI_VIEW_DEVICE_GPU_MEM_COPY as u32)) {
            session.recorder().explain_if_empty("--views leaves out the copies and fills.");
        }
        let mut tracing = Self { session, pti, window: Window::Ahead };
        tracing.follow_window();
        Ok(tracing)
    }

    /// When the window next opens or closes.
    pub fn next_change(&self) -> u64 {
        match self.window {
            Window::Ahead => self.session.request.from,
            Window::Open(_) => self.session.request.until,
            Window::Past => u64::MAX,
        }
    }

    pub fn follow_window(&mut self) {
        let now = now();
        if now >= self.session.request.until {
            self.close();
        } else if now >= self.next_change() {
            // Before the views, so that no call that this takes is traced.
            self.window = Window::Open(Counters::start(self.session, self.pti));
            for &view in &self.session.request.views {
                // SAFETY: takes a number.
                if let Err(failure) = self.pti.check(unsafe { self.pti.ptiViewEnable(view) }) {
                    self.session.recorder().warn(&format!("Tracing failed to start: {failure}"));
                }
            }
        }
    }

    /// Operations that are in flight still come with a later flush.
    pub fn close(&mut self) {
        if matches!(self.window, Window::Past) {
            return;
        }
        // SAFETY: they take numbers.
        unsafe {
            self.session.request.views.iter().for_each(|&view| _ = self.pti.ptiViewDisable(view));
            self.pti.ptixViewEnableLaunchGeometry(0);
        }
        self.stop_counters();
        self.window = Window::Past;
    }

    pub fn stop_counters(&mut self) {
        if let Window::Open(counters) = &mut self.window {
            std::mem::take(counters).stop(self.session, self.pti);
        }
    }

    /// Takes all that the library has.
    pub fn flush(&mut self) {
        // SAFETY: takes no arguments.
        unsafe { self.pti.ptiFlushAllViews() };
        if let Window::Open(counters) = &mut self.window {
            // Counters that come fast can take long to read, and must not cost these records.
            self.session.recorder().flush();
            counters.read(self.session, self.pti);
        }
    }

    /// Leaves the library with no view on and none of our records.
    pub fn stand_down(mut self) {
        self.close();
        self.flush();
    }
}

pub fn record_losses(session: &Session, pti: &Pti) {
    for reason in (1..).map_while(|reason| ptix_loss_reason::try_from(reason).ok()) {
        let mut total = 0;
        // SAFETY: `total` is writable, and the string is static.
        let sentence = unsafe {
            pti.ptixViewGetLostRecords(reason as u32, &mut total);
            text(pti.ptixLossReasonToString(reason as u32))
        };
        session.recorder().loss(&sentence, total, !reason.is_certain());
    }
}
