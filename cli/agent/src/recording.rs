//! One recording: a capture, and the client that fills it. A process can have several at once.

use crate::client::Client;
use crate::output::Output;
use crate::panics::lock;
use crate::tracing::Tracing;
use crate::{devices, library};
use pti_trace_request::Request;
use std::error::Error;
use std::sync::{Arc, Mutex};

/// A capture and its tracing. Dropping it closes the client and the file.
pub struct Recording {
    request: Arc<Request>,
    pub output: Arc<Output>,
    /// Held while the library is called.
    stage: Mutex<Stage>,
}

enum Stage {
    Waiting,
    Tracing(Tracing),
    /// Tracing failed to start, or another PTI library came first.
    Refused,
}

impl Recording {
    /// Creates the capture, or says on stderr why that is not possible.
    pub fn create(request: Arc<Request>) -> Option<Self> {
        let output = Arc::new(Output::create(request.clone())?);
        Some(Self { request, output, stage: Mutex::new(Stage::Waiting) })
    }

    /// Starts tracing unless that has been tried or refused. The capture notes a failure too.
    pub fn start(&self) -> Result<(), String> {
        let mut stage = lock(&self.stage);
        match *stage {
            Stage::Waiting => *stage = Stage::Refused,
            Stage::Tracing(_) => return Ok(()),
            Stage::Refused => return Err("Tracing has been refused.".into()),
        }
        let tracing = self.open().map_err(|reason| format!("Tracing failed to start: {reason}"));
        *stage = Stage::Tracing(tracing.inspect_err(|text| self.output.warn(text))?);
        Ok(())
    }

    fn open(&self) -> Result<Tracing, Box<dyn Error>> {
        let client = Client::open(library::load(&self.request)?, self.output.clone())?;
        let described = devices::describe();
        self.output.lock().recorder.described_devices = described;
        Ok(Tracing::start(client, self.request.clone()))
    }

    /// Ends the tracing for good, or keeps it from starting.
    pub fn stop(&self) {
        match &mut *lock(&self.stage) {
            Stage::Tracing(tracing) => {
                tracing.close_window();
                tracing.flush();
            }
            stage => *stage = Stage::Refused,
        }
    }

    /// Brings the file up to date. Gives the time at which the window next opens or closes.
    pub fn catch_up(&self, is_exiting: bool) -> u64 {
        let Stage::Tracing(tracing) = &mut *lock(&self.stage) else { return u64::MAX };
        if is_exiting {
            tracing.stop_counters();
        } else {
            tracing.follow_window();
        }
        tracing.flush();
        if !self.output.flush() && !is_exiting {
            tracing.close_window();
        }
        tracing.next_change()
    }

    /// Marks the capture as complete up to here. Gives the number of unfinished operations.
    pub fn mark_end(&self) -> u64 {
        let unfinished = match &*lock(&self.stage) {
            Stage::Tracing(tracing) => tracing.client.unfinished_operations(),
            _ => 0,
        };
        let mut translator = self.output.lock();
        translator.explain_filter();
        translator.recorder.end(unfinished);
        unfinished
    }
}
