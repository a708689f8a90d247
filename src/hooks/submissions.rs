//! The calls that run regular lists and graphs.

use super::announce;
use super::arguments::{self, Argument};
use super::copier::copier;
use super::entry::Scope;
use crate::correlation;
use crate::driver::ListHandle;
use crate::gpu::append::{Command, Outcome};
use crate::gpu::execute::{Submission, Target};
use crate::gpu::graph::Replaying;
use crate::subscribers::tell_observers;
use level_zero_sys::*;

/// The number of lists, and their array.
pub type Lists<'a> = (&'a Argument<u32>, &'a Argument<*mut ze_command_list_handle_t>);

fn handles<'a>((count, array): Lists<'a>) -> &'a [ListHandle] {
    array.handles(count.get())
}

pub fn before_execution(scope: &mut Scope, target: Target, lists: Lists) {
    let queue = if let Target::Queue(queue, _) = target { Some(queue) } else { None };
    tell_observers(|observer| {
        handles(lists).iter().for_each(|it| observer.before_execute(*it, queue))
    });
    let submission =
        Submission::begin(scope.gpu, target, handles(lists), scope.origin_now(), &copier(scope));
    if scope.announced
        && let Some(destination) = submission.destination()
    {
        let notice = announce::dispatch(&mut scope.carried.notice, destination);
        submission
            .for_each_operation(|operation| notice.add_operation(operation.id, &operation.work));
    }
    // The submission outlives the driver's call, and with it the array.
    let (submission, (count, array)) = (scope.carried.submission.insert(submission), lists);
    if !submission.lists.is_empty() {
        count.set(submission.lists.len() as u32);
        array.set(submission.lists.as_mut_ptr().cast());
    }
}

pub fn after_execution(scope: &mut Scope, lists: Lists) {
    if !scope.succeeded() {
        tell_observers(|observer| {
            handles(lists).iter().for_each(|it| observer.execution_refused(*it))
        });
    }
    if let Some(submission) = scope.carried.submission.take() {
        submission.finish(scope.gpu, scope.succeeded());
    }
}

pub fn before_replay(a: &arguments::zeCommandListAppendGraphExt, scope: &mut Scope) -> Option<()> {
    let (list, graph, signal) =
        (a.hCommandList.handle()?, a.hGraph.handle()?, a.hSignalEvent.handle());
    tell_observers(|observer| observer.before_replay());
    let (id, waits) =
        (correlation::next_operation_id(), a.phWaitEvents.handles(a.numWaitEvents.get()));
    let command = Command { api: scope.call.api, id, list, signal, waits };
    let (origin, copier) = (scope.origin_now(), copier(scope));
    let places = (&mut scope.carried.append, &mut *scope.cache);
    let replaying = Replaying::begin(scope.gpu, (&command, origin), graph, places, &copier)?;
    if scope.announced {
        let notice = announce::dispatch(&mut scope.carried.notice, replaying.destination());
        replaying
            .for_each_operation(|operation| notice.add_operation(operation.id, &operation.work));
    }
    replaying.graph().inspect(|graph| a.hGraph.set(graph.raw()));
    replaying.signal.inspect(|signal| a.hSignalEvent.set(signal.raw()));
    scope.carried.replay = Some(Box::new(replaying));
    None
}

pub fn after_replay(a: &arguments::zeCommandListAppendGraphExt, scope: &mut Scope) -> Option<()> {
    let outcome = Outcome { accepted: scope.succeeded(), signal: a.hSignalEvent.handle() };
    scope.carried.replay.take()?.finish(scope.gpu, outcome, &mut scope.carried.append, scope.cache);
    None
}
