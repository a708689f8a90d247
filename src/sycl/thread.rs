//! The runtime calls that are in progress on one thread.

use super::{calls, location, queues};
use crate::correlation;
use crate::demand::{ClientSet, RUNTIME_CALLS, Views};
use crate::os::{self, per_thread};
use crate::pipeline::event::{Call, SyclTask};
use std::cell::RefCell;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// What a driver call appends.
#[derive(Clone, Copy, PartialEq)]
pub enum TaskKind {
    Kernel,
    Memory,
}

/// Counts the switches of the view. What began before one never pairs with what ends after it.
static PERIOD: AtomicU32 = AtomicU32::new(0);

#[derive(Default)]
pub struct Thread {
    period: u32,
    /// The calls in progress, with the innermost last.
    calls: Vec<OpenCall>,
}

struct OpenCall {
    api: u32,
    /// Its id, or zero until that is needed.
    correlation: u32,
    /// Its start time, or zero unless that is needed.
    start: u64,
    /// The address of the queue that it puts work on, or zero.
    queue: usize,
    /// The clients that record it.
    recorders: ClientSet,
    /// The clients that have recorded a driver call inside it. The first such call has its id.
    driver_recorders: ClientSet,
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

    /// Its id, and the clients that know its operations by that though a driver call has taken it.
    #[inline]
    fn stand_in(&self) -> (u32, ClientSet) {
        match self.driver_recorders {
            ClientSet::NONE => (0, ClientSet::NONE),
            recorders => (self.correlation, ClientSet::ALL - recorders),
        }
    }

    #[inline]
    fn task(&self) -> SyclTask {
        let queue = if self.queue == 0 { SyclTask::NONE.queue } else { queues::id(self.queue) };
        SyclTask { queue, began: self.start, ..SyclTask::NONE }
    }
}

impl Thread {
    /// Notes the start of a call. Most calls are filtered out and append nothing: they take neither
    /// an id nor the time.
    #[inline]
    pub fn begin_call(&mut self, api: u32, queue: usize) {
        let recorders = RUNTIME_CALLS.clients(api);
        let recorded = !recorders.is_empty();
        let timed = recorded || calls::enqueues(api) || calls::adds_kernel_to_graph(api);
        self.calls.push(OpenCall {
            api,
            correlation: if recorded { correlation::next_call_id() } else { 0 },
            start: if timed { os::now() } else { 0 },
            queue,
            recorders,
            driver_recorders: ClientSet::NONE,
        });
    }

    /// Gives the call if it is to be recorded, and for whom. One that began before the view has no record.
    #[inline]
    pub fn end_call(&mut self, api: u32, result: u32) -> Option<(ClientSet, Call)> {
        let depth = self.calls.iter().rposition(|call| call.api == api)?;
        let OpenCall { correlation, start, recorders, .. } = self.calls[depth];
        self.calls.truncate(depth);
        (!recorders.is_empty()).then(|| {
            let (end, thread) = (os::now(), correlation::thread_id());
            (
                recorders & Views::RUNTIME_API.clients(),
                Call { api, correlation, thread, result, start, end },
            )
        })
    }

    #[inline]
    pub fn share_call_id(&mut self, recorders: ClientSet) -> Option<u32> {
        let call = self.calls.last_mut()?;
        let is_free = call.driver_recorders.is_empty();
        call.driver_recorders = call.driver_recorders | recorders;
        is_free.then(|| call.correlation())
    }

    /// The id by which a client knows the operation of the driver call that has this id, unless a
    /// call in progress will give it a record with that.
    pub fn unrecorded_id(&self, client: ClientSet, of_driver_call: u32) -> Option<u32> {
        let stand_in = self.calls.last().map(OpenCall::stand_in).filter(|it| it.1.meets(client));
        let id = stand_in.map_or(of_driver_call, |(id, _)| id);
        let has_record = |call: &OpenCall| call.recorders.meets(client) && call.correlation == id;
        (!self.calls.iter().any(has_record)).then_some(id)
    }

    /// What the calls in progress say about an operation that they have appended.
    #[inline]
    pub fn task(&self, task_kind: TaskKind) -> SyclTask {
        let submits =
            |call: &&OpenCall| calls::enqueues(call.api) || calls::adds_kernel_to_graph(call.api);
        let Some(call) = self.calls.iter().rfind(submits) else { return SyclTask::NONE };
        // While a graph is finalized, the thread's line is not that of the graph's kernels.
        let has_line = task_kind == TaskKind::Kernel && call.queue != 0;
        let (correlation, stands_in_for) =
            self.calls.last().map_or_else(Default::default, OpenCall::stand_in);
        let source = has_line.then(location::current).flatten();
        SyclTask { source, correlation, stands_in_for, ..call.task() }
    }

    pub fn graph_call(&mut self) -> Option<(u32, SyclTask)> {
        let call = self.calls.last_mut().filter(|call| calls::runs_graph(call.api))?;
        Some((call.correlation(), call.task()))
    }
}
