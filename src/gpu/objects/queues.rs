//! The program's command queues and their fences.

use crate::driver::{ContextHandle, FenceHandle, ListProperties, QueueHandle};
use crate::gpu::device::{Devices, ListInfo};
use crate::gpu::immediate::Lane;
use crate::gpu::lookup::HandleMap;
use std::sync::Arc;

pub struct Queues {
    devices: &'static Devices,
    lanes: HandleMap<QueueHandle, Arc<Lane>>,
    /// The context and engine index that each was created with.
    created: HandleMap<QueueHandle, (ContextHandle, u32)>,
    /// The queue that each fence was created for.
    pub(in crate::gpu) fence_queues: HandleMap<FenceHandle, QueueHandle>,
    /// Where each fence was last submitted, and the ticket after that submission.
    pub(in crate::gpu) fences: HandleMap<FenceHandle, (QueueHandle, u64)>,
}

impl Queues {
    pub(super) fn new(devices: &'static Devices) -> Self {
        let (lanes, created, fence_queues, fences) = Default::default();
        Self { devices, lanes, created, fence_queues, fences }
    }

    pub fn created(&self, queue: QueueHandle, context: ContextHandle, index: u32) {
        self.created.insert(queue, (context, index));
    }

    pub fn forget(&self, queue: QueueHandle) {
        self.created.remove(queue);
        if let Some(lane) = self.lanes.get(queue) {
            lane.finish();
            self.lanes.remove(queue);
            lane.abandon();
        }
    }

    pub fn fence_created(&self, fence: FenceHandle, queue: QueueHandle) {
        self.fence_queues.insert(fence, queue);
    }

    pub fn forget_fence(&self, fence: FenceHandle) {
        self.fence_queues.remove(fence);
        self.fences.remove(fence);
    }

    pub(in crate::gpu) fn forget_context(&self, context: ContextHandle) {
        let lanes = self.lanes.remove_where(|lane| lane.info.properties.context == context);
        lanes.iter().for_each(|lane| lane.close());
    }

    pub(in crate::gpu) fn context(&self, queue: QueueHandle) -> Option<ContextHandle> {
        self.created.get(queue).map(|(context, _)| context)
    }

    pub(in crate::gpu) fn known(&self, queue: QueueHandle) -> Option<Arc<Lane>> {
        self.lanes.get(queue)
    }

    /// Gives a queue's lane. A queue has no getter for its context or device, but they are those of
    /// any list that it runs.
    pub(in crate::gpu) fn get(
        &self,
        queue: QueueHandle,
        list: impl FnOnce() -> Option<ListInfo>,
    ) -> Option<Arc<Lane>> {
        self.lanes.get_or_learn(queue, || {
            let (info, created) = (list()?, self.created.get(queue));
            let index =
                created.map(|(_, index)| index).or_else(|| self.devices.driver.queue_index(queue));
            let properties = ListProperties { index, in_order: None, ..info.properties };
            Some(Lane::of_queue(ListInfo { properties, ..info }, queue))
        })
    }

    pub(super) fn lanes(&self) -> Vec<Arc<Lane>> {
        self.lanes.values()
    }

    pub(in crate::gpu) fn clear(&self) {
        self.lanes.clear();
        self.created.clear();
        self.fence_queues.clear();
        self.fences.clear();
    }
}
