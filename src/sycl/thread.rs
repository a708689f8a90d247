//! The runtime calls that are in progress on one thread.

use super::{Part, calls, location, queues};
use crate::correlation;
use crate::filter::RUNTIME_CALLS;
use crate::os::{self, per_thread};
use crate::pipeline::event::{Call, SyclTask};
use crate::settings::SETTINGS;
use std::cell::RefCell;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// Counts the switches of the view. What began before one never pairs with what ends after it.
static PERIOD: AtomicU32 = AtomicU32::new(0);

#[derive(Default)]
pub struct Thread {
    period: u32,
    /// Innermost last.
    calls: Vec<OpenCall>,
}

struct OpenCall {
    api: u32,
    /// Zero until it is needed.
    correlation: u32,
    /// Zero unless it is needed.
    start: u64,
    /// The address of the queue that it puts work on, or zero.
    queue: usize,
    recorded: bool,
    id_is_taken: bool,
}

per_thread!(static THREAD: RefCell<Thread>);

#[inline]
pub fn with<R>(use_thread: impl FnOnce(&mut Thread) -> R) -> R {
    THREAD.with(|thread| {
        let (thread, period) = (&mut *thread.borrow_mut(), PERIOD.load(Relaxed));
        if thread.period != period {
            thread.period = period;
            thread.calls.clear();
        }
        use_thread(thread)
    })
}

pub fn forget_all() {
    PERIOD.fetch_add(1, Relaxed);
}

impl OpenCall {
    #[inline]
    fn correlation(&mut self) -> u32 {
        if self.correlation == 0 {
            self.correlation = correlation::next_call_id();
        }
        self.correlation
    }

    #[inline]
    fn task(&self) -> SyclTask {
        let queue = if self.queue == 0 { SyclTask::NONE.queue } else { queues::id(self.queue) };
        SyclTask { queue, source: None, began: self.start }
    }
}

impl Thread {
    /// Most calls are filtered out and append nothing: they take neither an id nor the time.
    #[inline]
    pub fn begin_call(&mut self, api: u32, queue: usize) {
        let passes = || RUNTIME_CALLS.api(api).is_some() && RUNTIME_CALLS.passes(api);
        let recorded = SETTINGS.force_runtime_api.unwrap_or_else(passes);
        let timed = recorded || calls::enqueues(api) || calls::adds_kernel_to_graph(api);
        self.calls.push(OpenCall {
            api,
            correlation: if recorded { correlation::next_call_id() } else { 0 },
            start: if timed { os::now() } else { 0 },
            queue,
            recorded,
            id_is_taken: false,
        });
    }

    /// Gives the call if it is to be recorded. One that began before the view has no record.
    #[inline]
    pub fn end_call(&mut self, api: u32, result: u32) -> Option<Call> {
        let depth = self.calls.iter().rposition(|call| call.api == api)?;
        let OpenCall { correlation, start, recorded, .. } = self.calls[depth];
        self.calls.truncate(depth);
        recorded.then(|| {
            let (end, thread) = (os::now(), correlation::thread_id());
            Call { api, correlation, thread, result, start, end }
        })
    }

    #[inline]
    pub fn share_call_id(&mut self, recorded: bool) -> Option<u32> {
        let call = self.calls.last_mut().filter(|call| !call.id_is_taken)?;
        call.id_is_taken = recorded;
        Some(call.correlation())
    }

    /// Whether a call in progress will have a record with this id.
    pub fn will_record(&self, correlation: u32) -> bool {
        self.calls.iter().any(|call| call.recorded && call.correlation == correlation)
    }

    /// What the calls in progress say about an operation that they have appended.
    #[inline]
    pub fn task(&self, part: Part) -> SyclTask {
        let submits =
            |call: &&OpenCall| calls::enqueues(call.api) || calls::adds_kernel_to_graph(call.api);
        let Some(call) = self.calls.iter().rfind(submits) else { return SyclTask::NONE };
        // While a graph is finalized, the thread's line is not that of the graph's kernels.
        let has_line = part == Part::Kernel && call.queue != 0;
        SyclTask { source: has_line.then(location::current).flatten(), ..call.task() }
    }

    pub fn graph_call(&mut self) -> Option<(u32, SyclTask)> {
        let call = self.calls.last_mut().filter(|call| calls::runs_graph(call.api))?;
        Some((call.correlation(), call.task()))
    }
}
