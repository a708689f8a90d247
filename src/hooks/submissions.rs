//! The calls that run regular lists and graphs.

use super::announce;
use super::argument::Array;
use super::arguments;
use super::copier::copier;
use super::frame::Frame;
use crate::correlation;
use crate::gpu::append::{Command, Outcome};
use crate::gpu::execute::{Submission, Target};
use crate::gpu::graph::Replaying;
use crate::subscribers::tell_observers;
use level_zero_sys::*;

pub fn before_execution(frame: &mut Frame, target: Target, lists: Array<ze_command_list_handle_t>) {
    let queue = if let Target::Queue(queue, _) = target { Some(queue) } else { None };
    tell_observers(|observer| {
        lists.handles().iter().for_each(|it| observer.before_execute(*it, queue))
    });
    let submission =
        Submission::begin(frame.gpu, target, lists.handles(), frame.origin_now(), &copier(frame));
    if frame.announced
        && let Some(destination) = submission.destination()
    {
        let notice = announce::dispatch(&mut frame.state.notice, destination);
        submission
            .for_each_operation(|operation| notice.add_operation(operation.id, &operation.work));
    }
    // SAFETY: the submission outlives the driver's call, and with it the array.
    unsafe { lists.replace(&mut frame.state.submission.insert(submission).lists) };
}

pub fn after_execution(frame: &mut Frame, lists: Array<ze_command_list_handle_t>) {
    if !frame.succeeded() {
        tell_observers(|observer| {
            lists.handles().iter().for_each(|it| observer.execution_refused(*it))
        });
    }
    if let Some(submission) = frame.state.submission.take() {
        submission.finish(frame.gpu, frame.succeeded());
    }
}

pub fn before_replay(a: &arguments::zeCommandListAppendGraphExt, frame: &mut Frame) -> Option<()> {
    let (list, graph, signal) =
        (a.hCommandList.handle()?, a.hGraph.handle()?, a.hSignalEvent.handle());
    tell_observers(|observer| observer.before_replay());
    let (id, waits) = (correlation::next_operation_id(), a.waits().handles());
    let command = Command { api: frame.call.api, id, list, signal, waits };
    let (origin, copier) = (frame.origin_now(), copier(frame));
    let places = (&mut frame.state.append, &mut *frame.cache);
    let replaying = Replaying::begin(frame.gpu, (&command, origin), graph, places, &copier)?;
    if frame.announced {
        let notice = announce::dispatch(&mut frame.state.notice, replaying.destination());
        replaying
            .for_each_operation(|operation| notice.add_operation(operation.id, &operation.work));
    }
    replaying.graph().inspect(|graph| a.hGraph.set_handle(*graph));
    replaying.signal.inspect(|signal| a.hSignalEvent.set_handle(*signal));
    frame.state.replay = Some(Box::new(replaying));
    None
}

pub fn after_replay(a: &arguments::zeCommandListAppendGraphExt, frame: &mut Frame) -> Option<()> {
    let outcome = Outcome { accepted: frame.succeeded(), signal: a.hSignalEvent.handle() };
    frame.state.replay.take()?.finish(frame.gpu, outcome, &mut frame.state.append, frame.cache);
    None
}
