//! Which calls are hooked, and what each means for GPU work. The appends that yield records are in
//! [`super::operations`]; every other traced call is hooked only for the driver view.

use super::arguments;
use super::copier::copier;
use super::coverage::Registrar;
use super::descriptors::*;
use super::entry::{Hook, Scope, TimedFor};
use super::{announce, answers, submissions, switch};
use crate::clients::publish;
use crate::demand::Views;
use crate::driver::{ListHandle, ListProperties};
use crate::gpu::collect::{self, Awaited};
use crate::gpu::execute::Target;
use crate::gpu::{EventKind, MutableCommand, graph, mutate, release, signal};
use crate::pipeline::event::HostEvent;
use crate::subscribers::{Domain, Subject, owners, tell_observers};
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
            timed_for: Wait,
            announces: HOST_WAIT announce::wait($s, $awaited),
            after: waited($s, $awaited),
        });
    };
    (@one $a:ident $s:ident $name:ident {
        $(timed_for: $purpose:ident,)? $(announces: $domain:ident $subject:expr,)?
        $(before: $before:expr,)? $(success: $success:expr,)? $(after: $after:expr,)?
    }) => {
        #[allow(unused_variables, clippy::unit_arg)]
        impl Hook for Watched<arguments::$name> {
            type Arguments = arguments::$name;
            $(const TIMED_FOR: TimedFor = TimedFor::$purpose;)?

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
            s.gpu.lists.created(a.phCommandList.created()?, ListProperties { context, device, ordinal, index: None, in_order })
        },
    }
    zeCommandListCreateImmediate => {
        success: {
            let ze_command_queue_desc_t { ordinal, index, flags, .. } = a.altdesc.pointee()?;
            let (context, device) = (a.hContext.handle()?, a.hDevice.handle()?);
            let in_order = Some(flags & ZE_COMMAND_QUEUE_FLAG_IN_ORDER != 0);
            s.gpu.lists.created(a.phCommandList.created()?, ListProperties { context, device, ordinal, index: Some(index), in_order })
        },
    }
    zeCommandListCreateCloneExp => { success: s.gpu.lists.cloned(a.hCommandList.handle()?, a.phClonedCommandList.created()?), }
    zeCommandListClose => { before: s.gpu.lists.before_close(a.hCommandList.handle()?), }
    zeCommandListReset => {
        before: s.carried.closing = s.gpu.lists.before_reset(ending(s, a.hCommandList.handle()?)),
        success: s.gpu.lists.was_reset(a.hCommandList.handle()?, s.carried.closing.as_ref()),
        after: closed(s, a.hCommandList.handle()?),
    }
    zeCommandListDestroy => {
        before: {
            s.gpu.captures.forget_list(a.hCommandList.handle()?);
            s.carried.closing = s.gpu.lists.forget(ending(s, a.hCommandList.handle()?))
        },
        after: closed(s, a.hCommandList.handle()?),
    }

    // Mutable lists
    zeCommandListGetNextCommandIdExp | zeCommandListGetNextCommandIdWithKernelsExp => {
        success: {
            let (id, signal_may_change) = (*a.pCommandId.items(1).first()?, signal_may_change(a.desc.pointee()?));
            mutate::next_command(s.gpu, a.hCommandList.handle()?, MutableCommand { id, signal_may_change })
        },
    }
    zeCommandListUpdateMutableCommandsExp => { success: apply_mutations(s.gpu, a.hCommandList.handle()?, a.desc.pointee()?), }
    zeCommandListUpdateMutableCommandSignalEventExp => {
        // The driver refuses an id that it never gave in the same way.
        before: if mutate::lacks_signal(s.gpu, a.hCommandList.handle()?, a.commandId.get()) {
            a.commandId.set(u64::MAX)
        },
        success: mutate::signal(s.gpu, a.hCommandList.handle()?, a.commandId.get(), a.hSignalEvent.handle()),
    }
    zeCommandListUpdateMutableCommandKernelsExp => {
        success: for (id, kernel) in a.pCommandId.items(a.numKernels.get()).iter().zip(a.phKernels.handles(a.numKernels.get())) {
            mutate::kernel(s.gpu, a.hCommandList.handle()?, *id, *kernel);
        },
    }

    // Submissions
    zeCommandQueueExecuteCommandLists => {
        timed_for: Submission,
        before: {
            let target = Target::Queue(a.hCommandQueue.handle()?, a.hFence.handle());
            submissions::before_execution(s, target, (&a.numCommandLists, &a.phCommandLists))
        },
        after: submissions::after_execution(s, (&a.numCommandLists, &a.phCommandLists)),
    }
    zeCommandListImmediateAppendCommandListsExp | zeCommandListImmediateAppendCommandListsWithParameters => {
        timed_for: Submission,
        before: {
            let list = a.hCommandListImmediate.handle()?;
            submissions::before_execution(s, Target::List(list), (&a.numCommandLists, &a.phCommandLists));
            s.carried.touch = signal::before_signal(s.gpu, list, a.hSignalEvent.handle())
        },
        after: {
            submissions::after_execution(s, (&a.numCommandLists, &a.phCommandLists));
            touched(s)
        },
    }

    // Graphs
    zeCommandListBeginGraphCaptureExt | zeCommandListBeginCaptureIntoGraphExt => {
        success: s.gpu.captures.begun(a.hCommandList.handle()?),
    }
    zeCommandListEndGraphCaptureExt => {
        after: graph::capture_ended(s.gpu, a.hCommandList.handle()?, s.succeeded().then(|| a.phGraph.created()).flatten()),
    }
    zeGraphInstantiateExt => {
        timed_for: Submission,
        success: graph::instantiated(s.gpu, a.hGraph.handle()?, a.phExecutableGraph.created()?, &copier(s)),
    }
    zeCommandListAppendGraphExt => {
        timed_for: Submission,
        before: submissions::before_replay(a, s)?,
        after: submissions::after_replay(a, s),
    }
    zeExecutableGraphDestroyExt => { before: s.gpu.copies.forget_executable(a.hGraph.handle()?), after: switch::something_ended(), }
    zeGraphDestroyExt => { before: s.gpu.forget_graph(a.hGraph.handle()?), }

    // Commands that yield no record but signal, reset or read the program's events
    zeCommandListAppendSignalEvent => {
        before: s.carried.touch = signal::before_signal(s.gpu, a.hCommandList.handle()?, a.hEvent.handle()),
        after: touched(s),
    }
    zeCommandListAppendEventReset => {
        before: s.carried.touch = signal::before_reset(s.gpu, a.hCommandList.handle()?, a.hEvent.handle()?),
        after: touched(s),
    }
    zeCommandListAppendWriteGlobalTimestamp
    | zeCommandListAppendHostFunction
    | zeCommandListAppendSignalExternalSemaphoreExt
    | zeCommandListAppendWaitExternalSemaphoreExt
    | zeRTASBuilderCommandListAppendCopyExt => {
        before: s.carried.touch = signal::before_signal(s.gpu, a.hCommandList.handle()?, a.hSignalEvent.handle()),
        after: touched(s),
    }
    zeCommandListAppendLaunchMultipleKernelsIndirect => {
        before: s.carried.touch = signal::before_signal(s.gpu, a.hCommandList.handle()?, a.hSignalEvent.handle()),
        success: signal::appended_untimeable(s.gpu, a.hCommandList.handle()?, Views::KERNEL),
        after: touched(s),
    }
    zeCommandListAppendQueryKernelTimestamps => {
        before: {
            answers::redirect(a, s);
            s.carried.touch = signal::before_signal(s.gpu, a.hCommandList.handle()?, a.hSignalEvent.handle())
        },
        after: touched(s),
    }

    // Waits and polls
    zeEventHostSynchronize => { waits_for: Awaited::Event(a.hEvent.handle()?), }
    zeFenceHostSynchronize => { waits_for: Awaited::Fence(a.hFence.handle()?), }
    zeCommandListHostSynchronize => { waits_for: Awaited::List(a.hCommandList.handle()?), }
    zeCommandQueueSynchronize => { waits_for: Awaited::Queue(a.hCommandQueue.handle()?), }
    zeDeviceSynchronize => { waits_for: Awaited::Device(a.hDevice.handle()?), }
    zeEventQueryStatus => { success: collect::after(s.gpu, Awaited::Event(a.hEvent.handle()?), false, s.cache), }
    zeFenceQueryStatus => { success: collect::after(s.gpu, Awaited::Fence(a.hFence.handle()?), false, s.cache), }

    // Events
    zeEventPoolCreate => { success: s.gpu.events.pool_created(a.phEventPool.created()?, pool_kind(a.desc.pointee()?)), }
    zeEventPoolDestroy | zeEventPoolCloseIpcHandle => {
        before: s.gpu.events.forget_pool(a.hEventPool.handle()?),
    }
    zeEventCreate => {
        success: s.gpu.events.created_in_pool(a.phEvent.created()?, a.hEventPool.handle()?, a.desc.pointee()?.signal != 0),
    }
    zeEventCounterBasedCreate => {
        success: s.gpu.events.created(a.phEvent.created()?, EventKind::of_counter_based(a.desc.pointee()?.flags)),
    }
    zeEventCounterBasedOpenIpcHandle => { success: s.gpu.events.created(a.phEvent.created()?, EventKind::imported()), }
    zeEventDestroy | zeEventCounterBasedCloseIpcHandle => {
        before: graph::forget_event(s.gpu, a.hEvent.handle()?),
    }
    zeEventHostReset => {
        before: collect::before_host_reset(s.gpu, a.hEvent.handle()?, s.cache),
        success: collect::after_host_reset(s.gpu, a.hEvent.handle()?, s.cache),
    }
    zeEventHostSignal => { before: collect::before_host_signal(s.gpu, a.hEvent.handle()?, s.cache), }
    zeEventQueryKernelTimestamp => { success: answers::kernel_timestamp(a, s), }
    zeEventQueryTimestampsExp => { before: answers::note_count(&a.pCount, s), success: answers::timestamps(a, s), }
    zeEventQueryKernelTimestampsExt => { before: answers::note_count(&a.pCount, s), success: answers::mapped_timestamps(a, s), }

    // Other objects
    zeCommandQueueCreate => {
        success: s.gpu.queues.created(a.phCommandQueue.created()?, a.hContext.handle()?, a.desc.pointee()?.index),
    }
    zeCommandQueueDestroy => { before: s.gpu.queues.forget(a.hCommandQueue.handle()?), }
    zeFenceCreate => { success: s.gpu.queues.fence_created(a.phFence.created()?, a.hCommandQueue.handle()?), }
    zeFenceDestroy => { before: s.gpu.queues.forget_fence(a.hFence.handle()?), }
    zeModuleCreate => {
        announces: MODULE_LOADED Subject { context: a.hContext.handle(), device: a.hDevice.handle(), ..Subject::default() },
        success: {
            let module = *s.carried.notice.subject.module.insert(a.phModule.created()?);
            owners::module_created(module, a.hContext.handle()?, a.hDevice.handle()?)
        },
    }
    zeModuleDestroy => {
        announces: MODULE_UNLOADED announce::module(a.hModule.handle()),
        before: owners::forget_module(a.hModule.handle()?),
    }
    zeKernelCreate => {
        announces: KERNEL_CREATED Subject { name: a.desc.pointee()?.pKernelName, ..announce::module(a.hModule.handle()) },
        success: {
            let kernel = *s.carried.notice.subject.kernel.insert(a.phKernel.created()?);
            s.gpu.resources.forget_kernel(kernel);
            owners::kernel_created(kernel, a.hModule.handle()?)
        },
    }
    zeKernelDestroy => {
        announces: KERNEL_DESTROYED announce::kernel(a.hKernel.handle()),
        before: {
            s.gpu.forget_kernel(a.hKernel.handle()?);
            owners::forget_kernel(a.hKernel.handle()?)
        },
    }
    zeImageCreate => { success: s.gpu.resources.images.insert(a.phImage.created()?, image_size(a.desc.pointee()?)), }
    zeImageViewCreateExt | zeImageViewCreateExp => {
        success: s.gpu.resources.images.insert(a.phImageView.created()?, image_size(a.desc.pointee()?)),
    }
    zeImageDestroy => { before: _ = s.gpu.resources.images.remove(a.hImage.handle()?), }
    zeContextCreate | zeContextCreateEx => {
        announces: CONTEXT_CREATED Subject::default(),
        success: s.carried.notice.subject.context = a.phContext.created(),
    }
    zeContextDestroy => {
        before: {
            let context = a.hContext.handle()?;
            tell_observers(|observer| observer.context_ending(context));
            release::forget_context(s.gpu, context)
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
            .then(|| a.hKernel.handle().map(|it| s.gpu.resources.group_sizes.insert(it, size)))?
    }
}

#[inline]
fn waited(scope: &mut Scope, awaited: Awaited) {
    if scope.succeeded() {
        collect::after(scope.gpu, awaited, true, scope.cache);
    }
    if scope.call.end != 0 && Views::SYNCHRONIZATION.is_on() {
        publish::host(
            Views::SYNCHRONIZATION.clients(),
            HostEvent::Wait { call: *scope.call, target: collect::wait_target(scope.gpu, awaited) },
        );
    }
}

fn touched(scope: &mut Scope) {
    if let Some(touch) = scope.carried.touch.take().filter(|_| scope.succeeded()) {
        touch.commit(scope.gpu);
    }
}

fn ending(scope: &Scope, list: ListHandle) -> ListHandle {
    tell_observers(|observer| observer.list_ending(list));
    scope.gpu.copies.forget_list(list);
    list
}

fn closed(scope: &mut Scope, list: ListHandle) {
    if let Some(closing) = scope.carried.closing.take() {
        scope.gpu.lists.finish_closing(closing, scope.succeeded());
    }
    if scope.succeeded() {
        scope.gpu.events.end_queries(list);
    }
    switch::something_ended();
}
