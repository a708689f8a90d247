//! The moments at which finished operations are collected, and what the program was waiting for.

use crate::abi::pti_view_synchronization_type::*;
use crate::demand::ClientSet;
use crate::driver::{DeviceHandle, EventHandle, FenceHandle, ListHandle, QueueHandle, Ticks};
use crate::gpu::device::clock::Counter;
use crate::gpu::events::Signaller;
use crate::gpu::objects::{Gpu, ThreadCache};
pub use crate::gpu::replay::report_deferred;
use crate::gpu::timing::CollectDepth;
use crate::pipeline::event::WaitTarget;
use crate::subscribers::Needs;

/// Something that the host can wait for.
#[derive(Clone, Copy, PartialEq)]
pub enum Awaited {
    Event(EventHandle),
    Fence(FenceHandle),
    List(ListHandle),
    Queue(QueueHandle),
    Device(DeviceHandle),
}

/// Collects after the program has learnt that something is done, by a wait or else by a poll. Only
/// the lane concerned is looked at, unless a subscriber is to hear of all that has finished.
#[inline]
pub fn after(gpu: &Gpu, awaited: Awaited, is_wait: bool, cache: &mut ThreadCache) {
    let mut on_list =
        |list, depth| gpu.lists.cached_lane(list, &mut cache.lists).map(|it| it.collect(depth));
    let on_queue = |queue, depth| gpu.queues.known(queue).map(|lane| lane.collect(depth));
    match awaited {
        Awaited::Event(event) => {
            let event = gpu.events.cached(event, &mut cache.events);
            match event.map(|it| if is_wait { it.waited() } else { it.signaller() }) {
                Some(Signaller::List(list, ticket)) => on_list(list, CollectDepth::Before(ticket)),
                Some(Signaller::Queue(queue)) => on_queue(queue, CollectDepth::Front),
                _ => None,
            }
        }
        Awaited::Fence(fence) => gpu
            .queues
            .fences
            .get(fence)
            .and_then(|(queue, ticket)| on_queue(queue, CollectDepth::Done(ticket))),
        Awaited::List(list) => on_list(list, CollectDepth::Done(u64::MAX)),
        Awaited::Queue(queue) => on_queue(queue, CollectDepth::Done(u64::MAX)),
        Awaited::Device(device) => {
            let lanes =
                gpu.lanes().into_iter().filter(|lane| lane.info.properties.device == device);
            lanes.for_each(|lane| lane.collect(CollectDepth::Done(u64::MAX)));
            return all(gpu);
        }
    };
    if Needs::COMPLETIONS.is_on() {
        front_of_every_lane(gpu);
    }
}

/// What the program waited for may have waited for work on any other list.
#[cold]
fn front_of_every_lane(gpu: &Gpu) {
    gpu.lanes().iter().for_each(|lane| lane.collect(CollectDepth::Front));
}

pub fn all(gpu: &Gpu) {
    // One lane may have saved the times of another's operation.
    older_than(gpu, u64::MAX);
    older_than(gpu, u64::MAX);
    report_deferred();
    gpu.captures.count_unseen();
}

/// Looks at whatever has been pending since that time. Doing so often is what tells which
/// wrap of a narrow counter an operation ended in.
pub fn older_than(gpu: &Gpu, time: u64) {
    for lane in gpu.lanes().iter().filter(|lane| lane.has_work_from(time)) {
        gpu.driver.introduce_thread();
        lane.collect(CollectDepth::All);
    }
}

/// Whether looking again later could report an operation or, once tracing has ended, free something.
pub fn has_pending_work(gpu: &Gpu) -> bool {
    let has_ended = !gpu.devices.is_timing();
    gpu.lanes().iter().any(|lane| lane.is_busy() || (has_ended && lane.holds_events()))
}

/// How many records are owed to that client for operations in flight.
pub fn unfinished(gpu: &Gpu, client: ClientSet) -> usize {
    gpu.lanes().iter().map(|lane| lane.unfinished(client)).sum()
}

/// The times that the program would have found in its event, had we left it on the operation, and
/// the counter that they are readings of. `answer` is the driver's own.
pub fn substitute_times(
    gpu: &Gpu,
    event: EventHandle,
    answer: Option<&Ticks>,
    cache: &mut ThreadCache,
) -> Option<(Ticks, Counter)> {
    let event = gpu.events.cached(event, &mut cache.events).filter(|event| event.kind.has_times)?;
    event
        .substitute_times(answer.map(|it| it.global.kernelStart))
        .map(|(ticks, device)| (ticks, device.counter))
}

/// Saves what we need of the program's event. Call before the host resets it.
#[inline]
pub fn before_host_reset(gpu: &Gpu, event: EventHandle, cache: &mut ThreadCache) {
    gpu.events.cached(event, &mut cache.events).inspect(|event| event.before_host_reset());
}

#[inline]
pub fn after_host_reset(gpu: &Gpu, event: EventHandle, cache: &mut ThreadCache) {
    if gpu.events.cached(event, &mut cache.events).is_some_and(|it| it.kind.may_be_counter) {
        gpu.events.is_ordinary(event);
    }
}

pub fn before_host_signal(gpu: &Gpu, event: EventHandle, cache: &mut ThreadCache) {
    gpu.events.cached(event, &mut cache.events).inspect(|event| event.before_host_signal());
}

pub fn wait_target(gpu: &Gpu, awaited: Awaited) -> WaitTarget {
    let context_of = |queue| gpu.queues.context(queue);
    let (kind, context, queue, event) = match awaited {
        Awaited::Event(event) => {
            let pool = gpu.driver.pool_of(event).flatten();
            let context = pool.and_then(|pool| gpu.driver.pool_context(pool));
            (PTI_VIEW_SYNCHRONIZATION_TYPE_HOST_EVENT, context, None, Some(event))
        }
        Awaited::Fence(fence) => {
            let queue = gpu.queues.fence_queues.get(fence);
            (PTI_VIEW_SYNCHRONIZATION_TYPE_HOST_FENCE, queue.and_then(context_of), queue, None)
        }
        Awaited::List(list) => {
            let context = gpu.lists.get(list).map(|list| list.info().properties.context);
            (PTI_VIEW_SYNCHRONIZATION_TYPE_HOST_COMMAND_LIST, context, None, None)
        }
        Awaited::Queue(queue) => {
            (PTI_VIEW_SYNCHRONIZATION_TYPE_HOST_COMMAND_QUEUE, context_of(queue), Some(queue), None)
        }
        Awaited::Device(_) => (PTI_VIEW_SYNCHRONIZATION_TYPE_HOST_DEVICE, None, None, None),
    };
    WaitTarget { kind, context, queue: queue.map_or(0, usize::from), event }
}

/// Takes a client that has closed out of the audience of all work in flight.
pub fn forget_client(gpu: &Gpu, client: ClientSet) {
    gpu.lanes().iter().for_each(|lane| lane.forget_client(client));
}
