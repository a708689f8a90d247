//! An operation with the events around it.

use super::{Completion, Lane, Operation};
use smallvec::SmallVec;
use std::sync::Arc;

#[derive(Clone)]
pub struct Command {
    pub operation: Operation,
    pub waits: SmallVec<[Wait; 1]>,
    pub signal: Option<Signal>,
    /// It comes from an in-order list, so it overlaps with nothing on its lane.
    pub in_order: bool,
    /// The handle of the list that it was appended to.
    pub list: usize,
    /// For a graph's branch, the handle of the list that replays the graph. Otherwise 0.
    pub queue: usize,
}

#[derive(Clone)]
pub struct Wait {
    completion: Arc<Completion>,
    target: u64,
}

impl Wait {
    pub fn on(completion: Arc<Completion>) -> Self {
        Self { completion, target: 0 }
    }
}

#[derive(Clone)]
pub struct Signal {
    pub completion: Arc<Completion>,
    /// Each submission makes it incomplete again.
    pub counted: bool,
    pub timed: bool,
    /// A cache flush comes between the command and the signal.
    pub flushes: bool,
    /// The event's handle.
    pub event: usize,
}

impl Signal {
    /// A signal of something that is no event.
    pub fn internal(completion: Arc<Completion>) -> Self {
        Self { completion, counted: false, timed: false, flushes: false, event: 0 }
    }
}

impl Command {
    /// A command of the driver's own, without events.
    pub fn internal(operation: Operation) -> Self {
        Self { operation, waits: SmallVec::new(), signal: None, in_order: true, list: 0, queue: 0 }
    }

    /// Marks what it refers to as in use.
    pub(super) fn arm(&mut self, lane: &Arc<Lane>) {
        for wait in &mut self.waits {
            wait.target = wait.completion.acquire();
        }
        for completion in self.operation.completions() {
            completion.acquire();
        }
        if let Some(signal) = &self.signal {
            signal.completion.expect_signal(lane, signal.counted);
        }
    }

    /// Undoes `arm` for a command that will never run.
    pub(super) fn abandon(&self) {
        let waits = self.waits.iter().map(|wait| &wait.completion);
        let signal = self.signal.iter().map(|signal| &signal.completion);
        waits.chain(signal).chain(self.operation.completions()).for_each(|used| used.release());
    }

    /// Undoes `arm` for a command that the device jumps over. Counters and fences pass its value
    /// all the same, but a pool event is not signalled.
    pub(super) fn skip(mut self) {
        let passed = self.signal.take_if(|signal| signal.counted || signal.event == 0);
        self.abandon();
        if let Some(Signal { completion, counted, .. }) = passed {
            completion.signal(counted, completion.times());
        }
    }

    /// Drops the waits that are over. If one is not, the lane is blocked on it.
    pub(super) fn pass_waits(&mut self, lane: &Arc<Lane>) -> bool {
        while let Some(wait) = self.waits.last() {
            if !wait.completion.pass(wait.target, lane) {
                return false;
            }
            self.waits.pop();
        }
        true
    }

    pub(super) fn may_overlap(&self) -> bool {
        !self.in_order && !self.operation.is_barrier()
    }
}
