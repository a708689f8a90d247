//! Queues and fences.

use super::{FOREVER, Gpu, List, is_ready};
use anyhow::Result;
use level_zero_sys::*;
use std::ptr::null_mut;

pub struct Queue {
    pub handle: ze_command_queue_handle_t,
}

pub struct Fence(ze_fence_handle_t);

impl Gpu {
    pub fn queue(&self) -> Result<Queue> {
        let wanted = self.queue_description(0, ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS);
        let handle = ze_get!(zeCommandQueueCreate(self.context, self.device.handle, &wanted))?;
        Ok(Queue { handle })
    }

    pub(super) fn queue_description(&self, flags: u32, mode: u32) -> ze_command_queue_desc_t {
        described!(
            ze_command_queue_desc_t,
            ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
            ordinal: self.engine.ordinal,
            index: self.engine.index,
            flags,
            mode,
        )
    }
}

impl Queue {
    pub fn execute(&self, list: &List, fence: Option<&Fence>) -> Result<()> {
        let (mut list, fence) = (list.handle, fence.map_or(null_mut(), |fence| fence.0));
        ze!(zeCommandQueueExecuteCommandLists(self.handle, 1, &mut list, fence))
    }

    pub fn wait(&self) -> Result<()> {
        ze!(zeCommandQueueSynchronize(self.handle, FOREVER))
    }

    pub fn fence(&self) -> Result<Fence> {
        let wanted = described!(ze_fence_desc_t, ZE_STRUCTURE_TYPE_FENCE_DESC);
        ze_get!(zeFenceCreate(self.handle, &wanted)).map(Fence)
    }

    pub fn destroy(self) -> Result<()> {
        ze!(zeCommandQueueDestroy(self.handle))
    }
}

impl Fence {
    pub fn wait(&self) -> Result<()> {
        ze!(zeFenceHostSynchronize(self.0, FOREVER))
    }

    pub fn query(&self) -> Result<bool> {
        is_ready(ze!(zeFenceQueryStatus(self.0)))
    }

    pub fn reset(&self) -> Result<()> {
        ze!(zeFenceReset(self.0))
    }
}
