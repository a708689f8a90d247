//! SYCL: a record for each call of the Unified Runtime, and what those calls say about the GPU
//! operations that are appended inside them.

mod calls;
pub mod launch_calls;
mod location;
mod proxy;
mod queues;
mod start;
mod subscription;
mod thread;
pub mod xpti;

pub use thread::TaskKind;

use crate::demand::{ClientSet, Views};
use crate::pipeline::event::{Caller, Origin, SyclTask};
use crate::{correlation, os};

/// The id of the runtime call around an append. Only one driver call that has `recorders` may carry it.
#[inline]
pub fn share_call_id(
    task_kind: impl FnOnce() -> Option<TaskKind>,
    recorders: ClientSet,
) -> Option<u32> {
    if !Views::RUNTIME_API.is_on() {
        return None;
    }
    task_kind().and_then(|_| thread::with(|thread| thread.share_call_id(recorders)))
}

/// The fields for an operation that has just been appended.
#[inline]
pub fn take_task(task_kind: impl FnOnce() -> Option<TaskKind>) -> SyclTask {
    let task_kind = Views::RUNTIME_API.is_on().then(task_kind).flatten();
    task_kind.map_or(SyclTask::NONE, |task_kind| thread::with(|thread| thread.task(task_kind)))
}

/// The runtime call that is running a graph on this thread, to which the graph's operations belong.
pub fn graph_origin() -> Option<Origin> {
    let call = Views::RUNTIME_API.is_on().then(|| thread::with(|thread| thread.graph_call()));
    let (correlation, sycl) = call.flatten()?;
    let thread = correlation::thread_id();
    Some(Origin { correlation, thread, appended: os::now(), sycl, caller: Caller::NONE })
}

/// Adjusts to the runtime view having been switched on or off.
pub fn follow_view() {
    thread::forget_all();
    subscription::follow_view();
}
