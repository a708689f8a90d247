//! The hardware counters that were asked for: over time, for each kernel, and for each instruction.

mod kernels;
mod stalls;
mod timed;

mod group;
mod losses;

use crate::client::Client;
use kernels::KernelCounters;
use pti_trace_request::Request;
use stalls::StallSampler;
use timed::TimedCounters;

/// Reading counters takes the driver, which a process that is dying cannot call.
pub const UNREAD: &str = "A signal ended the process before its last hardware counters were read.";

pub fn are_wanted(request: &Request) -> bool {
    !request.metric_groups.is_empty() || !request.kernel_metric_groups.is_empty() || request.stalls
}

/// The running collections. One that cannot start, perhaps for another process, gets a warning.
#[derive(Default)]
pub struct Counters {
    timed: Box<TimedCounters>,
    kernels: KernelCounters,
    stalls: Option<Box<StallSampler>>,
}

impl Counters {
    /// Starts sampling over time.
    pub fn start(client: &Client, request: &Request) -> Self {
        Self { timed: TimedCounters::start(client, request).into(), ..Self::default() }
    }

    /// Starts the collections that need the view of kernels to be on, or takes them from `running`.
    pub fn follow_kernels(&mut self, client: &Client, request: &Request, running: Option<Self>) {
        self.kernels = KernelCounters::start(client, request);
        let start = || request.stalls.then(|| StallSampler::start(client))?.map(Box::new);
        self.stalls = running.and_then(|running| running.stalls).or_else(start);
    }

    /// Takes out the sampling of stalls, which sees a kernel only while it runs.
    pub fn take_stalls(&mut self) -> Option<Self> {
        Some(Self { stalls: Some(self.stalls.take()?), ..Self::default() })
    }

    /// Moves the results so far into the capture.
    pub fn read(&mut self, client: &Client) {
        self.timed.read(client);
        self.kernels.read(client);
        self.stalls.iter_mut().for_each(|stalls| stalls.read_if_due(client));
    }

    /// Stops the collections, and moves their last results into the capture.
    pub fn stop(self, client: &Client) {
        self.timed.stop(client);
        self.kernels.stop(client);
        self.stalls.into_iter().for_each(|stalls| stalls.stop(client));
    }
}
