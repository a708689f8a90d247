//! The runtime calls and the task that are in progress on one thread.

use super::Part;
use crate::abi::pti_api_id_runtime_sycl::*;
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
    task: Option<SyclTask>,
}

struct OpenCall {
    api: u32,
    /// Zero until it is needed.
    correlation: u32,
    /// Zero unless it is needed.
    start: u64,
    recorded: bool,
    id_is_taken: bool,
    has_launched: bool,
}

per_thread!(static THREAD: RefCell<Thread>);

#[inline]
pub fn with<R>(use_thread: impl FnOnce(&mut Thread) -> R) -> R {
    THREAD.with(|thread| {
        let (thread, period) = (&mut *thread.borrow_mut(), PERIOD.load(Relaxed));
        if thread.period != period {
            (thread.period, thread.task) = (period, None);
            thread.calls.clear();
        }
        use_thread(thread)
    })
}

pub fn forget_all() {
    PERIOD.fetch_add(1, Relaxed);
}

fn launches_kernel(api: u32) -> bool {
    [
        urEnqueueKernelLaunch_id as u32,
        urEnqueueKernelLaunchWithArgsExp_id as u32,
        urEnqueueKernelLaunchCustomExp_id as u32,
        urEnqueueCooperativeKernelLaunchExp_id as u32,
    ]
    .contains(&api)
}

fn runs_graph(api: u32) -> bool {
    api == urEnqueueCommandBufferExp_id as u32 || api == urEnqueueGraphExp_id as u32
}

pub fn waits(api: u32) -> bool {
    api == urQueueFinish_id as u32 || api == urEventWait_id as u32
}

impl OpenCall {
    #[inline]
    fn correlation(&mut self) -> u32 {
        if self.correlation == 0 {
            self.correlation = correlation::next_call_id();
        }
        self.correlation
    }
}

impl Thread {
    /// Most calls are filtered out and append nothing: they take neither an id nor the time.
    #[inline]
    pub fn begin_call(&mut self, api: u32) {
        let passes = || RUNTIME_CALLS.api(api).is_some() && RUNTIME_CALLS.passes(api);
        let recorded = SETTINGS.force_runtime_api.unwrap_or_else(passes);
        let timed = recorded || launches_kernel(api) || runs_graph(api);
        self.calls.push(OpenCall {
            api,
            correlation: if recorded { correlation::next_call_id() } else { 0 },
            start: if timed { os::now() } else { 0 },
            recorded,
            id_is_taken: false,
            has_launched: false,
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
    pub fn set_task(&mut self, task: Option<SyclTask>) {
        self.task = task;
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

    /// A task's ids and times go to its first kernel; the source line goes to all of them.
    #[inline]
    pub fn take_task(&mut self, part: Part) -> SyclTask {
        let mut task = self.task.unwrap_or(SyclTask::NONE);
        if part == Part::Memory {
            return SyclTask { queue: task.queue, ..SyclTask::NONE };
        }
        self.task = Some(SyclTask { source: task.source, ..SyclTask::NONE });
        if let Some(call) = self.calls.last_mut()
            && launches_kernel(call.api)
            && !std::mem::replace(&mut call.has_launched, true)
        {
            task.enqueued = call.start;
        }
        task
    }

    /// The id and the start of the call that is running a graph.
    pub fn graph_call(&mut self) -> Option<(u32, u64)> {
        let call = self.calls.last_mut().filter(|call| runs_graph(call.api))?;
        Some((call.correlation(), call.start))
    }
}
