//! The moments at which finished operations are collected, and what the program was waiting for.

use super::{Gpu, List};
use crate::abi::pti_view_synchronization_type::*;
use crate::driver::{DeviceHandle, EventHandle, FenceHandle, ListHandle, QueueHandle, Ticks};
use crate::gpu::immediate::in_flight::Depth;
use crate::gpu::objects::program_event::Signaller;
use crate::gpu::objects::recent::Recent;
use crate::pipeline::event::WaitTarget;
use std::sync::Arc;

/// Something that the host can wait for.
#[derive(Clone, Copy)]
pub enum Awaited {
    Event(EventHandle),
    Fence(FenceHandle),
    List(ListHandle),
    Queue(QueueHandle),
    Device(DeviceHandle),
}

impl Gpu {
    /// The program has learnt that something is done. Only the lane concerned is looked at.
    #[inline]
    pub fn collect_after(&self, awaited: Awaited, recent: &mut Recent) {
        let lane = match awaited {
            Awaited::Event(event) => match self.signaller(event, &mut recent.events) {
                Signaller::Lane(lane, ticket) => {
                    return lane
                        .upgrade()
                        .iter()
                        .for_each(|lane| lane.collect(Depth::Before(ticket)));
                }
                Signaller::Recording(recording) => {
                    return recording.upgrade().iter().for_each(|it| it.collect(Depth::Front));
                }
                Signaller::Runs(lane) => lane.upgrade(),
                Signaller::Unknown | Signaller::Capture(_) => None,
            },
            Awaited::Fence(fence) => {
                self.known.fence_lanes.get(fence).and_then(|lane| lane.upgrade())
            }
            Awaited::List(list) => match recent.lists.get(&self.known.lists, list) {
                Some(List::Immediate(lane)) => return lane.collect(Depth::Front),
                _ => None,
            },
            Awaited::Queue(queue) => self.known.queues.get(queue),
            Awaited::Device(_) => return self.collect_all(),
        };
        if let Some(lane) = lane {
            lane.collect(Depth::Front);
        }
    }

    pub fn collect_all(&self) {
        self.collect_older_than(u64::MAX);
        self.count_unseen_captures();
    }

    /// Looks at whatever has been pending since that time. Doing so often is what tells which
    /// wrap of a narrow counter an operation ended in.
    pub fn collect_older_than(&self, time: u64) {
        for recording in self.recordings().filter(|recording| recording.has_work_from(time)) {
            self.driver.introduce_thread();
            recording.collect(Depth::All);
        }
        for lane in self.lanes().iter().filter(|lane| lane.has_work_from(time)) {
            self.driver.introduce_thread();
            lane.collect(Depth::All);
        }
    }

    /// Whether looking again later could report an operation or, once tracing has ended, free something.
    pub fn has_pending_work(&self) -> bool {
        let (lanes, ended) = (self.lanes(), !self.prepares_lists());
        self.recordings().any(|recording| !recording.is_idle())
            || lanes.iter().any(|lane| lane.is_busy() || (ended && lane.holds_events()))
    }

    /// How many records are owed for operations in flight.
    pub fn unfinished(&self) -> usize {
        // A list and its clones share a recording.
        let mut recordings: Vec<_> = self.recordings().collect();
        recordings.sort_by_key(Arc::as_ptr);
        recordings.dedup_by(|a, b| Arc::ptr_eq(a, b));
        let immediate: usize = self.lanes().iter().map(|lane| lane.unfinished()).sum();
        immediate + recordings.iter().map(|recording| recording.unfinished()).sum::<usize>()
    }

    /// The times that the program would have found in its event, had we left it on the operation.
    pub fn owed_times(&self, event: EventHandle, recent: &mut Recent) -> Option<Ticks> {
        self.collect_after(Awaited::Event(event), recent);
        recent.events.get(&self.known.events, event)?.owed_times()
    }

    pub fn wait_target(&self, awaited: Awaited) -> WaitTarget {
        let context_of = |queue| self.known.created_queues.get(queue).map(|(context, _)| context);
        let (kind, context, queue, event) = match awaited {
            Awaited::Event(event) => {
                let pool = self.driver.pool_of(event).flatten();
                let context = pool.and_then(|pool| self.driver.pool_context(pool));
                (PTI_VIEW_SYNCHRONIZATION_TYPE_HOST_EVENT, context, None, Some(event))
            }
            Awaited::Fence(fence) => {
                let queue = self.known.fence_queues.get(fence);
                (PTI_VIEW_SYNCHRONIZATION_TYPE_HOST_FENCE, queue.and_then(context_of), queue, None)
            }
            Awaited::List(list) => {
                let context = self.list(list).map(|list| list.site().facts.context);
                (PTI_VIEW_SYNCHRONIZATION_TYPE_HOST_COMMAND_LIST, context, None, None)
            }
            Awaited::Queue(queue) => (
                PTI_VIEW_SYNCHRONIZATION_TYPE_HOST_COMMAND_QUEUE,
                context_of(queue),
                Some(queue),
                None,
            ),
            Awaited::Device(_) => (PTI_VIEW_SYNCHRONIZATION_TYPE_HOST_DEVICE, None, None, None),
        };
        WaitTarget { kind, context, queue: queue.map_or(0, usize::from), event }
    }
}
