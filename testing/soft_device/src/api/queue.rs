//! Queues and fences.

use super::prelude::*;
use crate::engine::{Command, Completion, Signal};
use smallvec::SmallVec;
use std::sync::Arc;

pub fn zeCommandQueueCreate(
    _: Ref<Context>,
    device: Ref<Device>,
    desc: &ze_command_queue_desc_t,
    queue: &mut ze_command_queue_handle_t,
) -> Outcome {
    check_engine(desc.ordinal, desc.index)?;
    give(queue, Ref::create_with(|handle| Queue(Submitter::new(handle, device, desc))).handle())
}

pub fn zeCommandQueueDestroy(queue: Ref<Queue>) -> Outcome {
    queue.destroy();
    Ok(())
}

pub fn zeCommandQueueExecuteCommandLists(
    queue: Ref<Queue>,
    count: u32,
    lists: Array<ze_command_list_handle_t>,
    fence: Option<Ref<Fence>>,
) -> Outcome {
    engine::alive()?;
    let lists: SmallVec<[Ref<List>; 4]> = lists.objects(count)?;
    let operation = List::execution(&lists)?;
    lists.iter().for_each(|list| list.check_group(&queue.0));
    if fence.is_some_and(|fence| fence.queue != queue) {
        misuse("a fence is used on a queue that it was not created for");
    }
    let signal = fence.map(|fence| {
        let mut completion = fence.completion.lock();
        Completion::renew(&mut completion);
        Signal::internal(completion.clone())
    });
    queue.0.submit(Command { signal, ..Command::internal(operation) })?;
    lists.iter().for_each(|list| list.note_execution(&queue.0.lane));
    Ok(())
}

pub fn zeCommandQueueSynchronize(queue: Ref<Queue>, timeout_ns: u64) -> Outcome {
    queue.0.synchronize(timeout_ns)
}

pub fn zeCommandQueueGetOrdinal(queue: Ref<Queue>, ordinal: &mut u32) -> Outcome {
    give(ordinal, queue.0.ordinal)
}

pub fn zeCommandQueueGetIndex(queue: Ref<Queue>, index: &mut u32) -> Outcome {
    give(index, queue.0.index)
}

pub fn zeCommandQueueGetFlags(queue: Ref<Queue>, flags: &mut u32) -> Outcome {
    give(flags, queue.0.flags)
}

pub fn zeCommandQueueGetMode(queue: Ref<Queue>, mode: &mut u32) -> Outcome {
    give(mode, queue.0.mode)
}

pub fn zeCommandQueueGetPriority(queue: Ref<Queue>, priority: &mut u32) -> Outcome {
    give(priority, queue.0.priority)
}

pub fn zeFenceCreate(
    queue: Ref<Queue>,
    desc: &ze_fence_desc_t,
    fence: &mut ze_fence_handle_t,
) -> Outcome {
    let completion = Arc::<Completion>::default();
    if desc.flags & ZE_FENCE_FLAG_SIGNALED != 0 {
        completion.signal_from_host();
    }
    give(fence, Ref::create(Fence { queue, completion: completion.into() }).handle())
}

pub fn zeFenceDestroy(fence: Ref<Fence>) -> Outcome {
    fence.destroy();
    Ok(())
}

/// Intel's driver does not wait for a fence that has not been submitted since its reset.
pub fn zeFenceHostSynchronize(fence: Ref<Fence>, timeout_ns: u64) -> Outcome {
    let completion = fence.completion.lock().clone();
    engine::wait(&*completion, if completion.is_unused() { 0 } else { timeout_ns })?;
    engine::printf::print_lane(fence.queue.address());
    Ok(())
}

pub fn zeFenceQueryStatus(fence: Ref<Fence>) -> Outcome {
    zeFenceHostSynchronize(fence, 0)
}

pub fn zeFenceReset(fence: Ref<Fence>) -> Outcome {
    Completion::renew(&mut fence.completion.lock());
    Ok(())
}
