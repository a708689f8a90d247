//! The hooks of the calls that make, end, run or wait for something. Those of the appends are in
//! [`super::operations`] and [`super::signals`]. Every other call is hooked only for the driver view.

use super::copier::copier;
use super::descriptors::*;
use super::frame::{Frame, Hook, skippers};
use super::registrar::{CallHook, Registrar, hooks};
use super::signals::commit_event_command;
use super::spin::Spin;
use super::{announce, answers, arguments, state, submissions};
use crate::clients::{callers, publish};
use crate::demand::{DRIVER_CALLS, Detail, Views};
use crate::driver::{ListHandle, ListProperties};
use crate::gpu::collect::{self, Awaited};
use crate::gpu::execute::Target;
use crate::gpu::{EventKind, MutableCommand, graph, mutate, release, signal};
use crate::pipeline::event::{Call, HostEvent};
use crate::subscribers::{Subject, owners, tell_observers};
use crate::{correlation, names};
use level_zero_sys::*;
use std::ffi::CString;

hooks! { a, f;
    // Lists
    zeCommandListCreate => {
        success: {
            let list = a.desc.pointee()?;
            let (context, device) = (a.hContext.handle()?, a.hDevice.handle()?);
            let (ordinal, in_order) = (list.commandQueueGroupOrdinal, Some(list.flags & ZE_COMMAND_LIST_FLAG_IN_ORDER != 0));
            f.gpu.lists.created(a.phCommandList.created()?, ListProperties { context, device, ordinal, index: None, in_order })
        },
    }
    zeCommandListCreateImmediate => {
        success: {
            let ze_command_queue_desc_t { ordinal, index, flags, .. } = a.altdesc.pointee()?;
            let (context, device) = (a.hContext.handle()?, a.hDevice.handle()?);
            let in_order = Some(flags & ZE_COMMAND_QUEUE_FLAG_IN_ORDER != 0);
            f.gpu.lists.created(a.phCommandList.created()?, ListProperties { context, device, ordinal, index: Some(index), in_order })
        },
    }
    zeCommandListCreateCloneExp => { success: f.gpu.lists.cloned(a.hCommandList.handle()?, a.phClonedCommandList.created()?), }
    zeCommandListClose => { before: f.gpu.lists.before_close(a.hCommandList.handle()?), }
    zeCommandListReset => {
        before: f.state.closing = f.gpu.lists.before_reset(ending(f, a.hCommandList.handle()?)),
        success: f.gpu.lists.was_reset(a.hCommandList.handle()?, f.state.closing.as_ref()),
        after: closed(f, a.hCommandList.handle()?),
    }
    zeCommandListDestroy => {
        before: {
            f.gpu.captures.forget_list(a.hCommandList.handle()?);
            f.state.closing = f.gpu.lists.forget(ending(f, a.hCommandList.handle()?))
        },
        after: closed(f, a.hCommandList.handle()?),
    }

    // Mutable lists
    zeCommandListGetNextCommandIdExp | zeCommandListGetNextCommandIdWithKernelsExp => {
        success: {
            let (id, signal_may_change) = (a.pCommandId.output()?, signal_may_change(a.desc.pointee()?));
            mutate::next_command(f.gpu, a.hCommandList.handle()?, MutableCommand { id, signal_may_change })
        },
    }
    zeCommandListUpdateMutableCommandsExp => { success: apply_mutations(f.gpu, a.hCommandList.handle()?, &a.desc)?, }
    zeCommandListUpdateMutableCommandSignalEventExp => {
        // The driver refuses an id that it never gave in the same way.
        before: if mutate::lacks_signal(f.gpu, a.hCommandList.handle()?, a.commandId.get()) {
            // SAFETY: any number may be given as an id.
            unsafe { a.commandId.set(u64::MAX) }
        },
        success: mutate::signal(f.gpu, a.hCommandList.handle()?, a.commandId.get(), a.hSignalEvent.handle()),
    }
    zeCommandListUpdateMutableCommandKernelsExp => {
        success: for (id, kernel) in a.command_ids().items().iter().zip(a.kernels().handles()) {
            mutate::kernel(f.gpu, a.hCommandList.handle()?, *id, *kernel);
        },
    }

    // Submissions
    zeCommandQueueExecuteCommandLists => {
        timed_for: Submission,
        before: {
            let target = Target::Queue(a.hCommandQueue.handle()?, a.hFence.handle());
            submissions::before_execution(f, target, a.lists())
        },
        after: submissions::after_execution(f, a.lists()),
    }
    zeCommandListImmediateAppendCommandListsExp | zeCommandListImmediateAppendCommandListsWithParameters => {
        timed_for: Submission,
        before: {
            let list = a.hCommandListImmediate.handle()?;
            submissions::before_execution(f, Target::List(list), a.lists());
            f.state.event_command = signal::before_signal(f.gpu, list, a.hSignalEvent.handle())
        },
        after: {
            submissions::after_execution(f, a.lists());
            commit_event_command(f)
        },
    }

    // Graphs
    zeCommandListBeginGraphCaptureExt | zeCommandListBeginCaptureIntoGraphExt => {
        success: f.gpu.captures.begun(a.hCommandList.handle()?),
    }
    zeCommandListEndGraphCaptureExt => {
        after: graph::capture_ended(f.gpu, a.hCommandList.handle()?, f.succeeded().then(|| a.phGraph.created()).flatten()),
    }
    zeGraphInstantiateExt => {
        timed_for: Submission,
        success: graph::instantiated(f.gpu, a.hGraph.handle()?, a.phExecutableGraph.created()?, &copier(f)),
    }
    zeCommandListAppendGraphExt => {
        timed_for: Submission,
        before: submissions::before_replay(a, f)?,
        after: submissions::after_replay(a, f),
    }
    zeExecutableGraphDestroyExt => { before: f.gpu.copies.forget_executable(a.hGraph.handle()?), after: state::something_ended(), }
    zeGraphDestroyExt => { before: f.gpu.forget_graph(a.hGraph.handle()?), }

    // Waits and polls
    zeEventHostSynchronize => { waits_for: Awaited::Event(a.hEvent.handle()?), is_poll: a.timeout.get() == 0, }
    zeFenceHostSynchronize => { waits_for: Awaited::Fence(a.hFence.handle()?), is_poll: a.timeout.get() == 0, }
    zeCommandListHostSynchronize => { waits_for: Awaited::List(a.hCommandList.handle()?), is_poll: a.timeout.get() == 0, }
    zeCommandQueueSynchronize => { waits_for: Awaited::Queue(a.hCommandQueue.handle()?), is_poll: a.timeout.get() == 0, }
    zeDeviceSynchronize => { waits_for: Awaited::Device(a.hDevice.handle()?), is_poll: false, }
    zeEventQueryStatus => { is_poll: true, after: queried(f, Awaited::Event(a.hEvent.handle()?)), }
    zeFenceQueryStatus => { is_poll: true, after: queried(f, Awaited::Fence(a.hFence.handle()?)), }

    // Events
    zeEventPoolCreate => { success: f.gpu.events.pool_created(a.phEventPool.created()?, pool_kind(&a.desc)?), }
    zeEventPoolDestroy | zeEventPoolCloseIpcHandle => {
        before: f.gpu.events.forget_pool(a.hEventPool.handle()?),
    }
    zeEventCreate => {
        success: f.gpu.events.created_in_pool(a.phEvent.created()?, a.hEventPool.handle()?, a.desc.pointee()?.signal != 0),
    }
    zeEventCounterBasedCreate => {
        success: f.gpu.events.created(a.phEvent.created()?, EventKind::of_counter_based(a.desc.pointee()?.flags)),
    }
    zeEventCounterBasedOpenIpcHandle => { success: f.gpu.events.created(a.phEvent.created()?, EventKind::imported()), }
    zeEventDestroy | zeEventCounterBasedCloseIpcHandle => {
        before: graph::forget_event(f.gpu, a.hEvent.handle()?),
    }
    zeEventHostReset => {
        before: collect::before_host_reset(f.gpu, a.hEvent.handle()?, f.cache),
        success: collect::after_host_reset(f.gpu, a.hEvent.handle()?, f.cache),
    }
    zeEventHostSignal => { before: collect::before_host_signal(f.gpu, a.hEvent.handle()?, f.cache), }
    zeEventQueryKernelTimestamp => { success: answers::kernel_timestamp(a, f), }
    zeEventQueryTimestampsExp => { before: answers::note_count(&a.pCount, f), success: answers::timestamps(a, f), }
    zeEventQueryKernelTimestampsExt => { before: answers::note_count(&a.pCount, f), success: answers::mapped_timestamps(a, f), }

    // Other objects
    zeCommandQueueCreate => {
        success: f.gpu.queues.created(a.phCommandQueue.created()?, a.hContext.handle()?, a.desc.pointee()?.index),
    }
    zeCommandQueueDestroy => { before: f.gpu.queues.forget(a.hCommandQueue.handle()?), }
    zeFenceCreate => { success: f.gpu.queues.fence_created(a.phFence.created()?, a.hCommandQueue.handle()?), }
    zeFenceDestroy => { before: f.gpu.queues.forget_fence(a.hFence.handle()?), }
    zeModuleCreate => {
        timed_for: Build,
        announces: MODULE_LOADED Subject { context: a.hContext.handle(), device: a.hDevice.handle(), ..Subject::default() },
        success: {
            let module = *f.state.notice.subject.module.insert(a.phModule.created()?);
            name_kernels(f, || f.gpu.driver.kernel_names(module).unwrap_or_default());
            owners::module_created(module, a.hContext.handle()?, a.hDevice.handle()?)
        },
    }
    zeModuleDestroy => {
        announces: MODULE_UNLOADED announce::module(a.hModule.handle()),
        before: owners::forget_module(a.hModule.handle()?),
    }
    zeKernelCreate => {
        timed_for: Build,
        announces: KERNEL_CREATED Subject { name: a.desc.pointee()?.pKernelName, ..announce::module(a.hModule.handle()) },
        success: {
            let kernel = *f.state.notice.subject.kernel.insert(a.phKernel.created()?);
            f.gpu.resources.forget_kernel(kernel);
            name_kernels(f, || f.gpu.driver.kernel_name(kernel).into_iter().collect());
            owners::kernel_created(kernel, a.hModule.handle()?)
        },
    }
    zeKernelDestroy => {
        announces: KERNEL_DESTROYED announce::kernel(a.hKernel.handle()),
        before: {
            f.gpu.forget_kernel(a.hKernel.handle()?);
            owners::forget_kernel(a.hKernel.handle()?)
        },
    }
    zeImageCreate => { success: f.gpu.resources.images.insert(a.phImage.created()?, image_size(a.desc.pointee()?)), }
    zeImageViewCreateExt | zeImageViewCreateExp => {
        success: f.gpu.resources.images.insert(a.phImageView.created()?, image_size(a.desc.pointee()?)),
    }
    zeImageDestroy => { before: _ = f.gpu.resources.images.remove(a.hImage.handle()?), }
    zeContextCreate | zeContextCreateEx => {
        announces: CONTEXT_CREATED Subject::default(),
        success: f.state.notice.subject.context = a.phContext.created(),
    }
    zeContextDestroy => {
        before: {
            let context = a.hContext.handle()?;
            tell_observers(|observer| observer.context_ending(context));
            release::forget_context(f.gpu, context)
        },
        after: state::something_ended(),
    }
}

/// Notes a kernel's group size. SYCL sets it for each launch, so only the widest coverage has this.
impl Hook for CallHook<arguments::zeKernelSetGroupSize> {
    type Arguments = arguments::zeKernelSetGroupSize;

    fn after(a: &Self::Arguments, f: &mut Frame) -> Option<()> {
        let size = [a.groupSizeX.get(), a.groupSizeY.get(), a.groupSizeZ.get()];
        (f.succeeded() && Views::GEOMETRY.is_on())
            .then(|| a.hKernel.handle().map(|it| f.gpu.resources.group_sizes.insert(it, size)))?
    }
}

#[inline]
fn waited(frame: &mut Frame, awaited: Awaited, is_poll: bool) {
    if frame.succeeded() {
        collect::after(frame.gpu, awaited, true, frame.cache);
    }
    if frame.call.end != 0 && Views::SYNCHRONIZATION.is_on() {
        let clients = Views::SYNCHRONIZATION.clients() - skippers(is_poll);
        let (call, target) = (*frame.call, collect::wait_target(frame.gpu, awaited));
        publish::with_caller(clients, HostEvent::Wait { call, target }, frame.call);
    }
    if is_poll {
        polled(frame, awaited);
    }
}

#[inline]
fn queried(frame: &mut Frame, awaited: Awaited) {
    if frame.succeeded() {
        collect::after(frame.gpu, awaited, false, frame.cache);
    }
    polled(frame, awaited);
}

/// Gives the clients that skip polls the record of a wait, if this poll ends a spin.
#[inline]
fn polled(frame: &mut Frame, awaited: Awaited) {
    let (clients, is_done) = (skippers(true) & Views::SYNCHRONIZATION.clients(), frame.succeeded());
    if !clients.is_empty()
        && let Some((start, end)) = Spin::note(&mut frame.state.spin, awaited, is_done)
    {
        let (correlation, thread) = (correlation::next_call_id(), correlation::thread_id());
        let call = Call { correlation, thread, start, end, ..*frame.call };
        callers::tag(&call);
        let target = collect::wait_target(frame.gpu, awaited);
        publish::with_caller(clients, HostEvent::Wait { call, target }, &call);
    }
}

/// Names the kernels that a call has built or created, for the clients that want that.
fn name_kernels(frame: &Frame, symbols: impl FnOnce() -> Vec<CString>) {
    let Call { api, correlation, start: time, .. } = *frame.call;
    let clients = Detail::KernelNames.clients() & DRIVER_CALLS.clients(api);
    if !clients.is_empty() && correlation != 0 {
        for name in symbols().iter().map(|symbol| names::of_kernel(symbol)) {
            publish::host(clients, HostEvent::KernelName { correlation, name, time });
        }
    }
}

fn ending(frame: &Frame, list: ListHandle) -> ListHandle {
    tell_observers(|observer| observer.list_ending(list));
    frame.gpu.copies.forget_list(list);
    list
}

fn closed(frame: &mut Frame, list: ListHandle) {
    if let Some(closing) = frame.state.closing.take() {
        frame.gpu.lists.finish_closing(closing, frame.succeeded());
    }
    if frame.succeeded() {
        frame.gpu.events.end_queries(list);
    }
    state::something_ended();
}
