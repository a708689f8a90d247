//! SYCL: a record for each call of the Unified Runtime, and what those calls say about the GPU
//! operations that are appended inside them.

mod calls;
pub mod hybrid;
mod location;
mod proxy;
mod queues;
mod thread;
pub mod xpti;

use crate::filter::Views;
use crate::pipeline::event::{Origin, SyclTask};

/// What a driver call appends.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Kernel,
    Memory,
}

/// The id of the runtime call around an append. Only one `recorded` driver call may carry it.
#[inline]
pub fn share_call_id(part: impl FnOnce() -> Option<Part>, recorded: bool) -> Option<u32> {
    if !Views::RUNTIME_API.is_on() {
        return None;
    }
    part().and_then(|_| thread::with(|thread| thread.share_call_id(recorded)))
}

/// The fields for an operation that has just been appended.
#[inline]
pub fn take_task(part: impl FnOnce() -> Option<Part>) -> SyclTask {
    let part = Views::RUNTIME_API.is_on().then(part).flatten();
    part.map_or(SyclTask::NONE, |part| thread::with(|thread| thread.task(part)))
}

/// The id of the runtime call that is running a graph on this thread, and its queue and start.
fn graph_call() -> Option<(u32, SyclTask)> {
    Views::RUNTIME_API.is_on().then(|| thread::with(|thread| thread.graph_call())).flatten()
}

/// Operations that are first seen while the runtime submits a graph belong to that call.
pub fn as_graph_call(origin: Origin) -> Origin {
    graph_call().map_or(origin, |(correlation, sycl)| Origin { correlation, sycl, ..origin })
}

/// The queue to which this thread is submitting a graph. The graph's operations had none when they
/// were appended.
pub fn graph_queue() -> Option<u64> {
    graph_call().map(|(_, task)| task.queue)
}

/// The runtime view has been switched on or off.
pub fn follow_view() {
    thread::forget_all();
    xpti::follow_view();
}
