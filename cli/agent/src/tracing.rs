//! Keeps the views and counters on while the window is open: within the time that was asked for,
//! unless the recording is paused.

use crate::client::Client;
use crate::counters::Counters;
use pti_abi::PTIX_VIEW_LAUNCH_GEOMETRY;
use pti_abi::pti_view_kind::{PTI_VIEW_DEVICE_GPU_KERNEL, PTI_VIEW_DEVICE_GPU_MEM_COPY};
use pti_capture::Record;
use pti_trace_request::{Request, now};
use std::sync::Arc;

const PAUSED: &str = "The recording was paused for some or all of the time.";

/// How often to look whether the kernels that are sampled beyond a pause have finished.
const LINGERING_PERIOD_NS: u64 = 2_000_000;

/// Says whether the recording is wanted just now.
pub type Switch = fn(&Request) -> bool;

/// The client, and how far its window has come.
pub struct Tracing {
    client: Arc<Client>,
    request: Arc<Request>,
    views: Vec<u32>,
    switch: Switch,
    window: Window,
    /// The counters that go on after a pause, until the recorded operations have finished.
    lingering: Option<Counters>,
    /// When the window was last held against the time.
    followed: u64,
    /// How often the window has opened or closed.
    changes: u64,
    /// The opening at the start, which is written only if the window ever closes.
    first_opening: Option<pti_capture::Window>,
}

enum Window {
    Closed,
    Open(Counters),
    Past,
}

impl Tracing {
    /// Opens the window if it is due, and notes what the request leaves out.
    pub fn start(client: Arc<Client>, request: Arc<Request>, switch: Switch) -> Self {
        let (output, mut views) = (&client.output, request.views.clone());
        if request.from != 0 || request.until != u64::MAX {
            output.explain_if_empty("Only the time that --delay and --duration select was traced.");
        }
        if let Some(name) = &request.range {
            output.explain_if_empty(&format!(
                "Only the ranges that are named exactly `{name}` were traced."
            ));
        } else if !switch(&request) {
            output.explain_if_empty(PAUSED);
        }
        if views.contains(&(PTI_VIEW_DEVICE_GPU_KERNEL as u32)) {
            views.insert(0, PTIX_VIEW_LAUNCH_GEOMETRY);
        } else {
            output.explain_if_empty("--views leaves out the kernels.");
        }
        if !views.contains(&(PTI_VIEW_DEVICE_GPU_MEM_COPY as u32)) {
            output.explain_if_empty("--views leaves out the copies and fills.");
        }
        let mut tracing = Self {
            client,
            request,
            views,
            switch,
            window: Window::Closed,
            lingering: None,
            followed: 0,
            changes: 0,
            first_opening: None,
        };
        tracing.follow_window();
        if !tracing.is_open() {
            tracing.note_change(false);
        }
        tracing
    }

    pub fn is_open(&self) -> bool {
        matches!(self.window, Window::Open(_))
    }

    /// When the time that was asked for next begins or ends, or a flush is due before that.
    pub fn next_change(&self) -> u64 {
        match self.window {
            _ if self.lingering.is_some() => now() + LINGERING_PERIOD_NS,
            Window::Closed if self.followed < self.request.from => self.request.from,
            Window::Closed | Window::Open(_) => self.request.until,
            Window::Past => u64::MAX,
        }
    }

    /// Opens or closes the window, as the time and the switch say.
    pub fn follow_window(&mut self) {
        self.followed = now();
        let is_wanted = self.followed >= self.request.from && (self.switch)(&self.request);
        match self.window {
            _ if self.followed >= self.request.until => self.close_window(),
            Window::Closed if is_wanted => self.resume(),
            Window::Open(_) if !is_wanted => {
                self.pause();
                self.client.output.explain_if_empty(PAUSED);
            }
            _ => {}
        }
    }

    fn resume(&mut self) {
        // Before the views, so that no call that this takes is traced.
        let mut counters = Counters::start(&self.client, &self.request);
        self.note_change(true);
        for &view in &self.views {
            if let Err(failure) = self.client.enable_view(view, true) {
                self.client.output.warn(&format!("Tracing failed to start: {failure}"));
            }
        }
        counters.follow_kernels(&self.client, &self.request, self.lingering.take());
        self.window = Window::Open(counters);
    }

    /// Switches the views off. Operations that are in flight still come with a later flush.
    fn pause(&mut self) {
        if self.is_open() {
            self.views.iter().rev().for_each(|&view| _ = self.client.enable_view(view, false));
            self.note_change(false);
            let lingering = match &mut self.window {
                Window::Open(counters) if self.client.unfinished_operations() > 0 => {
                    counters.take_stalls()
                }
                _ => None,
            };
            self.stop_counters();
            (self.window, self.lingering) = (Window::Closed, lingering);
        }
    }

    /// Ends the tracing for good.
    pub fn close_window(&mut self) {
        self.pause();
        self.window = Window::Past;
    }

    /// Writes a change of the window to the capture. One that is open throughout gets no record.
    fn note_change(&mut self, is_open: bool) {
        let change = pti_capture::Window { time: now(), is_open };
        if self.changes == 0 && is_open {
            self.first_opening = Some(change);
        } else {
            let recorder = &mut self.client.output.lock().recorder;
            let changes = self.first_opening.take().into_iter().chain([change]);
            changes.for_each(|change| recorder.write(Record::Window(change)));
        }
        self.changes += 1;
    }

    pub fn stop_counters(&mut self) {
        if let Window::Open(counters) = &mut self.window {
            std::mem::take(counters).stop(&self.client);
        }
        self.lingering.take().into_iter().for_each(|counters| counters.stop(&self.client));
    }

    /// Moves all records and samples that the library has into the capture.
    pub fn flush(&mut self) {
        self.client.flush();
        if let Window::Open(counters) = &mut self.window {
            // Counters that come fast can take long to read, and must not cost these records.
            self.client.output.flush();
            counters.read(&self.client);
        } else if let Some(counters) = &mut self.lingering {
            match self.client.unfinished_operations() {
                0 => self.stop_counters(),
                _ => counters.read(&self.client),
            }
        }
    }
}
