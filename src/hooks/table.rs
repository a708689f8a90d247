//! Which calls are hooked, and what each means for GPU work. The appends that yield records are in
//! [`super::operations`]; every other traced call is hooked only for the driver view.

use super::announce;
use super::arguments::{self, Argument};
use super::copier::copier;
use super::coverage::Registrar;
use super::descriptors::*;
use super::entry::{Hook, Scope};
use super::switch;
use crate::driver::{ListFacts, ListHandle};
use crate::filter::Views;
use crate::gpu::{Awaited, EventKind, Submission};
use crate::pipeline::event::HostEvent;
use crate::pipeline::publish;
use crate::subscribers::{Domain, Subject, tell_observers};
use level_zero_sys::*;
use std::marker::PhantomData;

/// `announces` gives the callback domain and subject. `before` and `after` always run, and `success` only if the driver accepted the call.
/// A `?` on a null argument skips the rest: the driver will refuse such a call.
macro_rules! hooks {
    ($a:ident, $s:ident; $($($name:ident)|+ => $steps:tt)*) => {
        $($(hooks!(@one $a $s $name $steps);)+)*

        pub(super) fn register_watched(registrar: &mut Registrar) {
            $($(registrar.register::<Watched<arguments::$name>>();)+)*
        }
    };
    (@one $a:ident $s:ident $name:ident { waits_for: $awaited:expr, }) => {
        hooks!(@one $a $s $name {
            timed_for: Views::SYNCHRONIZATION,
            announces: HOST_WAIT announce::wait($s, $awaited),
            after: waited($s, $awaited),
        });
    };
    (@one $a:ident $s:ident $name:ident {
        $(timed_for: $views:expr,)? $(announces: $domain:ident $subject:expr,)?
        $(before: $before:expr,)? $(success: $success:expr,)? $(after: $after:expr,)?
    }) => {
        #[allow(unused_variables, clippy::unit_arg)]
        impl Hook for Watched<arguments::$name> {
            type Arguments = arguments::$name;
            $(const TIMED_FOR: Views = $views;)?

            $(fn subject($a: &Self::Arguments, $s: &Scope) -> Option<(Domain, Subject)> {
                Some((Domain::$domain, $subject))
            })?

            $(fn before($a: &Self::Arguments, $s: &mut Scope) -> Option<()> {
                Some($before)
            })?

            fn after($a: &Self::Arguments, $s: &mut Scope) -> Option<()> {
                $(if $s.succeeded() {
                    $success;
                })?
                $($after;)?
                None
            }
        }
    };
}

hooks! { a, s;
    // Lists
    zeCommandListCreate => {
        success: {
            let list = a.desc.pointee()?;
            let (context, device) = (a.hContext.handle()?, a.hDevice.handle()?);
            let (ordinal, in_order) = (list.commandQueueGroupOrdinal, Some(list.flags & ZE_COMMAND_LIST_FLAG_IN_ORDER != 0));
            s.gpu.list_created(a.phCommandList.created()?, ListFacts { context, device, ordinal, index: None, in_order })
        },
    }
    zeCommandListCreateImmediate => {
        success: {
            let ze_command_queue_desc_t { ordinal, index, flags, .. } = a.altdesc.pointee()?;
            let (context, device) = (a.hContext.handle()?, a.hDevice.handle()?);
            let in_order = Some(flags & ZE_COMMAND_QUEUE_FLAG_IN_ORDER != 0);
            s.gpu.list_created(a.phCommandList.created()?, ListFacts { context, device, ordinal, index: Some(index), in_order })
        },
    }
    zeCommandListCreateCloneExp => { success: s.gpu.list_cloned(a.hCommandList.handle()?, a.phClonedCommandList.created()?), }
    zeCommandListClose => { before: s.gpu.before_list_closes(a.hCommandList.handle()?), }
    zeCommandListReset => {
        before: s.carried.closing = s.gpu.before_list_resets(ending(a.hCommandList.handle()?)),
        success: s.gpu.list_was_reset(a.hCommandList.handle()?, s.carried.closing.as_ref()),
        after: closed(s),
    }
    zeCommandListDestroy => {
        before: s.carried.closing = s.gpu.forget_list(ending(a.hCommandList.handle()?)),
        after: closed(s),
    }

    // Mutable lists
    zeCommandListGetNextCommandIdExp | zeCommandListGetNextCommandIdWithKernelsExp => {
        before: s.gpu.before_command_id(a.hCommandList.handle()?, signal_may_change(a.desc.pointee()?)),
        after: s.gpu.after_command_id(a.hCommandList.handle()?, a.pCommandId.items(s.succeeded().into()).first().copied()),
    }
    zeCommandListUpdateMutableCommandsExp => { success: apply_mutations(s.gpu, a.hCommandList.handle()?, a.desc.pointee()?), }
    zeCommandListUpdateMutableCommandSignalEventExp => {
        success: s.gpu.signal_changed(a.hCommandList.handle()?, a.commandId.get(), a.hSignalEvent.handle()),
    }
    zeCommandListUpdateMutableCommandKernelsExp => {
        success: for (id, kernel) in a.pCommandId.items(a.numKernels.get()).iter().zip(a.phKernels.handles(a.numKernels.get())) {
            s.gpu.kernel_changed(a.hCommandList.handle()?, *id, *kernel);
        },
    }

    // Submissions
    zeCommandQueueExecuteCommandLists => {
        timed_for: Views::ANY,
        before: {
            let lists = a.phCommandLists.handles(a.numCommandLists.get());
            tell_observers(|observer| lists.iter().for_each(|list| observer.before_execute(*list, a.hCommandQueue.handle())));
            let submission = s.gpu.begin_execution(a.hCommandQueue.handle()?, lists, a.hFence.handle(), &copier(s));
            substitute(carry(s, submission), &a.numCommandLists, &a.phCommandLists)
        },
        after: finish_execution(s, &a.numCommandLists, &a.phCommandLists),
    }
    zeCommandListImmediateAppendCommandListsExp | zeCommandListImmediateAppendCommandListsWithParameters => {
        timed_for: Views::ANY,
        before: {
            let lists = a.phCommandLists.handles(a.numCommandLists.get());
            tell_observers(|observer| lists.iter().for_each(|list| observer.before_execute(*list, None)));
            let submission = s.gpu.begin_lists(a.hCommandListImmediate.handle()?, lists, a.hSignalEvent.handle(), &copier(s));
            substitute(carry(s, submission), &a.numCommandLists, &a.phCommandLists)
        },
        after: finish_execution(s, &a.numCommandLists, &a.phCommandLists),
    }

    // Graphs
    zeCommandListEndGraphCaptureExt => { before: s.gpu.capture_ending(), success: s.gpu.capture_ended(a.hCommandList.handle()?, a.phGraph.created()?), }
    zeGraphInstantiateExt => {
        timed_for: Views::ANY,
        success: s.gpu.graph_instantiated(a.hGraph.handle()?, a.phExecutableGraph.created()?, &copier(s)),
    }
    zeCommandListAppendGraphExt => {
        timed_for: Views::ANY,
        before: {
            let (list, graph) = (a.hCommandList.handle()?, a.hGraph.handle()?);
            tell_observers(|observer| observer.before_replay());
            let submission = s.gpu.begin_replay(list, graph, a.hSignalEvent.handle(), s.origin_now(), &copier(s));
            a.hGraph.set(carry(s, submission).graph?.raw())
        },
        after: s.carried.submission.take()?.finish(s.succeeded()),
    }
    zeExecutableGraphDestroyExt => { before: s.gpu.forget_executable(a.hGraph.handle()?), after: switch::something_ended(), }
    zeGraphDestroyExt => { before: s.gpu.forget_graph(a.hGraph.handle()?), }

    // Commands that yield no record but signal or read the program's events
    zeCommandListAppendSignalEvent => { before: s.gpu.before_signal(a.hCommandList.handle()?, a.hEvent.handle()), }
    zeCommandListAppendWriteGlobalTimestamp
    | zeCommandListAppendHostFunction
    | zeCommandListAppendSignalExternalSemaphoreExt
    | zeCommandListAppendWaitExternalSemaphoreExt
    | zeRTASBuilderCommandListAppendCopyExt => {
        before: s.gpu.before_signal(a.hCommandList.handle()?, a.hSignalEvent.handle()),
    }
    zeCommandListAppendLaunchMultipleKernelsIndirect => {
        before: s.gpu.before_signal(a.hCommandList.handle()?, a.hSignalEvent.handle()),
        success: s.gpu.appended_untimeable(a.hCommandList.handle()?, Views::KERNEL),
    }
    zeCommandListAppendQueryKernelTimestamps => {
        before: {
            a.phEvents.handles(a.numEvents.get()).iter().for_each(|event| s.gpu.before_times_are_read(*event));
            s.gpu.before_signal(a.hCommandList.handle()?, a.hSignalEvent.handle())
        },
    }

    // Waits and polls
    zeEventHostSynchronize => { waits_for: Awaited::Event(a.hEvent.handle()?), }
    zeFenceHostSynchronize => { waits_for: Awaited::Fence(a.hFence.handle()?), }
    zeCommandListHostSynchronize => { waits_for: Awaited::List(a.hCommandList.handle()?), }
    zeCommandQueueSynchronize => { waits_for: Awaited::Queue(a.hCommandQueue.handle()?), }
    zeDeviceSynchronize => { waits_for: Awaited::Device(a.hDevice.handle()?), }
    zeEventQueryStatus => { success: s.gpu.collect_after(Awaited::Event(a.hEvent.handle()?), s.recent), }
    zeFenceQueryStatus => { success: s.gpu.collect_after(Awaited::Fence(a.hFence.handle()?), s.recent), }

    // Events
    zeEventPoolCreate => { success: s.gpu.pool_created(a.phEventPool.created()?, pool_kind(a.desc.pointee()?)), }
    zeEventPoolDestroy | zeEventPoolCloseIpcHandle => { before: s.gpu.forget_pool(a.hEventPool.handle()?), }
    zeEventCreate => { success: s.gpu.pool_event_created(a.phEvent.created()?, a.hEventPool.handle()?), }
    zeEventCounterBasedCreate => {
        success: s.gpu.event_created(a.phEvent.created()?, Some(EventKind::of_counter_based(a.desc.pointee()?.flags))),
    }
    zeEventDestroy | zeEventCounterBasedCloseIpcHandle => { before: s.gpu.forget_event(a.hEvent.handle()?), }
    zeEventHostReset => { before: s.gpu.before_event_changes(a.hEvent.handle()?, s.recent), }
    zeEventQueryKernelTimestamp => { success: a.dstptr.answer(s.gpu.owed_times(a.hEvent.handle()?, s.recent)?), }
    zeEventQueryTimestampsExp | zeEventQueryKernelTimestampsExt => { before: s.gpu.before_times_are_read(a.hEvent.handle()?), }

    // Other objects
    zeCommandQueueCreate => {
        success: s.gpu.queue_created(a.phCommandQueue.created()?, a.hContext.handle()?, a.desc.pointee()?.index),
    }
    zeCommandQueueDestroy => { before: s.gpu.forget_queue(a.hCommandQueue.handle()?), }
    zeFenceCreate => { success: s.gpu.fence_created(a.phFence.created()?, a.hCommandQueue.handle()?), }
    zeFenceDestroy => { before: s.gpu.forget_fence(a.hFence.handle()?), }
    zeModuleCreate => {
        announces: MODULE_LOADED Subject { context: a.hContext.handle(), device: a.hDevice.handle(), ..Subject::default() },
        success: {
            let module = *s.carried.notice.subject.module.insert(a.phModule.created()?);
            s.gpu.module_created(module, a.hContext.handle()?, a.hDevice.handle()?)
        },
    }
    zeModuleDestroy => {
        announces: MODULE_UNLOADED announce::module(s, a.hModule.handle()),
        before: s.gpu.forget_module(a.hModule.handle()?),
    }
    zeKernelCreate => {
        announces: KERNEL_CREATED Subject { name: a.desc.pointee()?.pKernelName, ..announce::module(s, a.hModule.handle()) },
        success: s.gpu.kernel_created(*s.carried.notice.subject.kernel.insert(a.phKernel.created()?), a.hModule.handle()?),
    }
    zeKernelDestroy => {
        announces: KERNEL_DESTROYED announce::kernel(s, a.hKernel.handle()),
        before: s.gpu.forget_kernel(a.hKernel.handle()?),
    }
    zeImageCreate => { success: s.gpu.image_created(a.phImage.created()?, image_size(a.desc.pointee()?)), }
    zeImageViewCreateExt | zeImageViewCreateExp => {
        success: s.gpu.image_created(a.phImageView.created()?, image_size(a.desc.pointee()?)),
    }
    zeImageDestroy => { before: s.gpu.forget_image(a.hImage.handle()?), }
    zeContextCreate | zeContextCreateEx => {
        announces: CONTEXT_CREATED Subject::default(),
        success: s.carried.notice.subject.context = a.phContext.created(),
    }
    zeContextDestroy => {
        before: {
            let context = a.hContext.handle()?;
            tell_observers(|observer| observer.context_ending(context));
            s.gpu.forget_context(context)
        },
        after: switch::something_ended(),
    }
}

pub(super) struct Watched<A>(PhantomData<A>);

/// Called once per launch by SYCL, so it is hooked only with every other call.
impl Hook for Watched<arguments::zeKernelSetGroupSize> {
    type Arguments = arguments::zeKernelSetGroupSize;

    fn after(a: &Self::Arguments, s: &mut Scope) -> Option<()> {
        let size = [a.groupSizeX.get(), a.groupSizeY.get(), a.groupSizeZ.get()];
        (s.succeeded() && Views::GEOMETRY.is_on())
            .then(|| a.hKernel.handle().map(|it| s.gpu.group_size_set(it, size)))?
    }
}

#[inline]
fn waited(scope: &mut Scope, awaited: Awaited) {
    if scope.succeeded() {
        scope.gpu.collect_after(awaited, scope.recent);
    }
    if scope.call.end != 0 && Views::SYNCHRONIZATION.is_on() {
        publish::host(HostEvent::Wait {
            call: *scope.call,
            target: scope.gpu.wait_target(awaited),
        });
    }
}

fn ending(list: ListHandle) -> ListHandle {
    tell_observers(|observer| observer.list_ending(list));
    list
}

fn closed(scope: &mut Scope) {
    if let Some(closing) = scope.carried.closing.take() {
        scope.gpu.finish_closing(closing, scope.succeeded());
    }
    switch::something_ended();
}

fn carry<'a>(scope: &'a mut Scope, submission: Submission) -> &'a mut Submission {
    if scope.announced {
        announce::submission(&mut scope.carried.notice, &submission);
    }
    scope.carried.submission.insert(submission)
}

fn finish_execution(
    scope: &mut Scope,
    count: &Argument<u32>,
    lists: &Argument<*mut ze_command_list_handle_t>,
) -> Option<()> {
    if !scope.succeeded() {
        let lists = lists.handles(count.get());
        tell_observers(|observer| lists.iter().for_each(|list| observer.execution_refused(*list)));
    }
    scope.carried.submission.take()?.finish(scope.succeeded());
    None
}

/// The submission outlives the driver's call, and with it the array.
fn substitute(
    submission: &mut Submission,
    count: &Argument<u32>,
    lists: &Argument<*mut ze_command_list_handle_t>,
) {
    if !submission.lists.is_empty() {
        count.set(submission.lists.len() as u32);
        lists.set(submission.lists.as_mut_ptr().cast());
    }
}
