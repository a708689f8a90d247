//! Queues and fences.

use super::{Device, Ref};
use crate::engine::{self, Command, Completion, Lane};
use crate::failure::Outcome;
use level_zero_sys::*;
use parking_lot::Mutex;
use std::sync::Arc;

/// What a queue and an immediate list have in common.
pub struct Submitter {
    pub lane: Arc<Lane>,
    pub ordinal: u32,
    pub index: u32,
    pub flags: ze_command_queue_flags_t,
    pub mode: ze_command_queue_mode_t,
    pub priority: ze_command_queue_priority_t,
}

impl Submitter {
    pub fn new(handle: usize, device: Ref<Device>, desc: &ze_command_queue_desc_t) -> Self {
        let &ze_command_queue_desc_t { ordinal, index, flags, mode, priority, .. } = desc;
        Self { lane: device.open_lane(handle, index), ordinal, index, flags, mode, priority }
    }

    pub fn is_synchronous(&self) -> bool {
        self.mode == ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS
    }

    pub fn submit(&self, command: Command) -> Outcome {
        self.lane.submit(command);
        if self.is_synchronous() { self.synchronize(u64::MAX) } else { Ok(()) }
    }

    pub fn synchronize(&self, timeout_ns: u64) -> Outcome {
        engine::wait(&self.lane.ticket(), timeout_ns)?;
        engine::printf::print_lane(self.lane.handle);
        Ok(())
    }
}

impl Drop for Submitter {
    fn drop(&mut self) {
        self.lane.close();
    }
}

pub struct Queue(pub Submitter);

pub struct Fence {
    pub queue: Ref<Queue>,
    /// Renewed by each execution, so that a fence needs no reset, as in Intel's driver.
    pub completion: Mutex<Arc<Completion>>,
}
