//! The life of a command list, and what it says about itself.

use super::prelude::*;

pub fn zeCommandListCreate(
    context: Ref<Context>,
    device: Ref<Device>,
    desc: &ze_command_list_desc_t,
    list: &mut ze_command_list_handle_t,
) -> Outcome {
    check_engine(desc.commandQueueGroupOrdinal, 0)?;
    let mutable = chained!(desc, ZE_STRUCTURE_TYPE_MUTABLE_COMMAND_LIST_EXP_DESC
        => &ze_mutable_command_list_exp_desc_t);
    supported(mutable.is_none() || CONFIG.profile.is_recent())?;
    give(list, Ref::create(List::regular(context, device, desc, mutable.is_some())).handle())
}

pub fn zeCommandListCreateImmediate(
    context: Ref<Context>,
    device: Ref<Device>,
    desc: &ze_command_queue_desc_t,
    list: &mut ze_command_list_handle_t,
) -> Outcome {
    check_engine(desc.ordinal, desc.index)?;
    let make = |handle| List::immediate(context, device, Submitter::new(handle, device, desc));
    give(list, Ref::create_with(make).handle())
}

/// Release 26.27 of Intel's driver has no clones.
pub fn zeCommandListCreateCloneExp(
    list: Ref<List>,
    clone: &mut ze_command_list_handle_t,
) -> Outcome {
    supported(CONFIG.profile.is_recent() && !CONFIG.profile.traps)?;
    give(clone, Ref::create(list.copy()?).handle())
}

pub fn zeCommandListDestroy(list: Ref<List>) -> Outcome {
    list.check_idle("destroyed");
    list.destroy();
    Ok(())
}

pub fn zeCommandListClose(list: Ref<List>) -> Outcome {
    give(&mut list.state().closed, true)
}

pub fn zeCommandListReset(list: Ref<List>) -> Outcome {
    list.check_idle("reset");
    list.state().reset();
    list.counter.reset();
    Ok(())
}

pub fn zeCommandListHostSynchronize(list: Ref<List>, timeout_ns: u64) -> Outcome {
    super::refuse_if_capturing(list.state().capture.is_some())?;
    let _caller = list.callers.wait();
    list.submitter()?.synchronize(timeout_ns)
}

pub fn zeCommandListGetDeviceHandle(list: Ref<List>, device: &mut ze_device_handle_t) -> Outcome {
    give(device, list.device.handle())
}

pub fn zeCommandListGetContextHandle(list: Ref<List>, out: &mut ze_context_handle_t) -> Outcome {
    give(out, list.context.handle())
}

pub fn zeCommandListGetOrdinal(list: Ref<List>, ordinal: &mut u32) -> Outcome {
    give(ordinal, list.ordinal)
}

pub fn zeCommandListGetFlags(list: Ref<List>, flags: &mut u32) -> Outcome {
    give(flags, list.flags)
}

pub fn zeCommandListIsImmediate(list: Ref<List>, is: &mut ze_bool_t) -> Outcome {
    give(is, list.immediate.is_some().into())
}

pub fn zeCommandListIsMutableExp(list: Ref<List>, is: &mut ze_bool_t) -> Outcome {
    give(is, list.mutable.into())
}

pub fn zeCommandListImmediateGetIndex(list: Ref<List>, index: &mut u32) -> Outcome {
    give(index, list.submitter()?.index)
}

pub fn zeCommandListImmediateGetFlags(list: Ref<List>, flags: &mut u32) -> Outcome {
    give(flags, list.submitter()?.flags)
}

pub fn zeCommandListImmediateGetMode(list: Ref<List>, mode: &mut u32) -> Outcome {
    give(mode, list.submitter()?.mode)
}

pub fn zeCommandListImmediateGetPriority(list: Ref<List>, priority: &mut u32) -> Outcome {
    give(priority, list.submitter()?.priority)
}
