//! Queues and fences.

use crate::call::{FOREVER, poll};
use crate::device::Gpu;
use crate::handle::created;
use crate::list::List;
use level_zero_sys::*;
use std::ptr::null_mut;

handle!(Queue(ze_command_queue_handle_t));
handle!(Fence(ze_fence_handle_t));

impl Gpu {
    pub fn queue(self) -> Queue {
        self.queue_with(ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS)
    }

    pub fn queue_with(self, mode: ze_command_queue_mode_t) -> Queue {
        let desc = self.engine.queue_desc(0, mode);
        let queue = ze_get!(zeCommandQueueCreate(self.context.raw(), self.device.raw(), &desc));
        Queue::new(created("queue", queue))
    }
}

impl Queue {
    pub fn execute(self, lists: &[List]) {
        self.submit(lists, null_mut());
    }

    pub fn execute_with_fence(self, lists: &[List], fence: Fence) {
        self.submit(lists, fence.raw());
    }

    fn submit(self, lists: &[List], fence: ze_fence_handle_t) {
        let mut lists: Vec<_> = lists.iter().map(|list| list.raw()).collect();
        let count = lists.len() as u32;
        ze_ok!(zeCommandQueueExecuteCommandLists(self.raw(), count, lists.as_mut_ptr(), fence));
    }

    /// Executes a list and waits for it.
    pub fn run(self, list: List) {
        self.execute(&[list]);
        self.wait();
    }

    pub fn wait(self) {
        ze_ok!(zeCommandQueueSynchronize(self.raw(), FOREVER));
    }

    pub fn fence(self) -> Fence {
        let desc = described!(ze_fence_desc_t, ZE_STRUCTURE_TYPE_FENCE_DESC);
        Fence::new(created("fence", ze_get!(zeFenceCreate(self.raw(), &desc))))
    }

    pub fn destroy(self) {
        ze_ok!(zeCommandQueueDestroy(self.raw()));
    }
}

impl Fence {
    pub fn wait(self) {
        ze_ok!(zeFenceHostSynchronize(self.raw(), FOREVER));
    }

    /// Waits by asking for the status again and again.
    pub fn poll(self) {
        poll("zeFenceQueryStatus", || ze!(zeFenceQueryStatus(self.raw())));
    }

    pub fn reset(self) {
        ze_ok!(zeFenceReset(self.raw()));
    }

    pub fn destroy(self) {
        ze_ok!(zeFenceDestroy(self.raw()));
    }
}
