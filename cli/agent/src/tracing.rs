//! Keeps the views and counters on within the window of time that was asked for.

use crate::client::Client;
use crate::counters::Counters;
use pti_abi::PTIX_VIEW_LAUNCH_GEOMETRY;
use pti_abi::pti_view_kind::{PTI_VIEW_DEVICE_GPU_KERNEL, PTI_VIEW_DEVICE_GPU_MEM_COPY};
use pti_trace_request::{Request, now};
use std::sync::Arc;

/// The client, and how far its window has come.
pub struct Tracing {
    client: Arc<Client>,
    request: Arc<Request>,
    views: Vec<u32>,
    window: Window,
}

enum Window {
    Ahead,
    Open(Counters),
    Past,
}

impl Tracing {
    /// Opens the window if it is due, and notes what the request leaves out.
    pub fn start(client: Arc<Client>, request: Arc<Request>) -> Self {
        let (output, mut views) = (&client.output, request.views.clone());
        if request.from != 0 || request.until != u64::MAX {
            output.explain_if_empty("Only the time that --delay and --duration select was traced.");
        }
        if views.contains(&(PTI_VIEW_DEVICE_GPU_KERNEL as u32)) {
            views.insert(0, PTIX_VIEW_LAUNCH_GEOMETRY);
        } else {
            output.explain_if_empty("--views leaves out the kernels.");
        }
        if !views.contains(&(PTI_VIEW_DEVICE_GPU_MEM_COPY as u32)) {
            output.explain_if_empty("--views leaves out the copies and fills.");
        }
        let mut tracing = Self { client, request, views, window: Window::Ahead };
        tracing.follow_window();
        tracing
    }

    pub fn is_open(&self) -> bool {
        matches!(self.window, Window::Open(_))
    }

    /// When the window next opens or closes.
    pub fn next_change(&self) -> u64 {
        match self.window {
            Window::Ahead => self.request.from,
            Window::Open(_) => self.request.until,
            Window::Past => u64::MAX,
        }
    }

    /// Opens or closes the window if that is due.
    pub fn follow_window(&mut self) {
        let now = now();
        if now >= self.request.until {
            self.close_window();
        } else if now >= self.next_change() {
            // Before the views, so that no call that this takes is traced.
            let mut counters = Counters::start(&self.client, &self.request);
            for &view in &self.views {
                if let Err(failure) = self.client.enable_view(view, true) {
                    self.client.output.warn(&format!("Tracing failed to start: {failure}"));
                }
            }
            counters.follow_kernels(&self.client, &self.request);
            self.window = Window::Open(counters);
        }
    }

    /// Ends the tracing for good. Operations that are in flight still come with a later flush.
    pub fn close_window(&mut self) {
        if let Window::Open(_) = self.window {
            self.views.iter().rev().for_each(|&view| _ = self.client.enable_view(view, false));
        }
        self.stop_counters();
        self.window = Window::Past;
    }

    pub fn stop_counters(&mut self) {
        if let Window::Open(counters) = &mut self.window {
            std::mem::take(counters).stop(&self.client);
        }
    }

    /// Moves all records and samples that the library has into the capture.
    pub fn flush(&mut self) {
        self.client.flush();
        if let Window::Open(counters) = &mut self.window {
            // Counters that come fast can take long to read, and must not cost these records.
            self.client.output.flush();
            counters.read(&self.client);
        }
    }
}
