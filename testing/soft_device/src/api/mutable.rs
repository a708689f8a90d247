//! Mutable lists: changing commands after they were appended.
//!
//! An old loader inside a SYCL adapter can route other calls here, with arguments that mean
//! nothing. So each function looks at nothing else until it knows that the list is mutable.

use super::prelude::*;
use crate::engine::{Command, Groups, Launch};
use crate::entry::arguments::{Argument, chain};
use crate::kernels::KernelState;
use std::sync::Arc;

pub const ALL_MUTATIONS: u32 = (ZE_MUTABLE_COMMAND_EXP_FLAG_KERNEL_INSTRUCTION << 1) - 1;

pub fn zeCommandListGetNextCommandIdExp(
    list: Ref<List>,
    desc: Array<ze_mutable_command_id_exp_desc_t>,
    id: Array<u64>,
) -> Outcome {
    next_id(list, desc, Vec::new(), id)
}

pub fn zeCommandListGetNextCommandIdWithKernelsExp(
    list: Ref<List>,
    desc: Array<ze_mutable_command_id_exp_desc_t>,
    count: u32,
    kernels: Array<ze_kernel_handle_t>,
    id: Array<u64>,
) -> Outcome {
    supported(list.mutable)?;
    next_id(list, desc, kernels.objects(count)?, id)
}

/// The id goes to the next command that takes one.
fn next_id(
    list: Ref<List>,
    desc: Array<ze_mutable_command_id_exp_desc_t>,
    alternatives: Vec<Ref<Kernel>>,
    mut id: Array<u64>,
) -> Outcome {
    supported(list.mutable)?;
    let flags = match desc.read(1)?[0].flags {
        0 => ALL_MUTATIONS & !ZE_MUTABLE_COMMAND_EXP_FLAG_KERNEL_INSTRUCTION,
        flags => flags,
    };
    let mutables = &mut list.state().mutables;
    mutables.pop_if(|last| last.command.is_none());
    mutables.push(Mutable { flags, alternatives, command: None });
    give(&mut id.write(1)?[0], mutables.len() as u64)
}

/// Changes the command with this id, if it was declared with `flag`.
fn mutate(
    list: Ref<List>,
    id: u64,
    flag: u32,
    change: impl FnOnce(&mut Command, &mut Option<Ref<Kernel>>, &[Ref<Kernel>]) -> Outcome,
) -> Outcome {
    supported(list.mutable)?;
    list.check_idle("updated");
    let state = &mut *list.state();
    let mutable = state.mutables.get_mut((id as usize).wrapping_sub(1));
    let Some(Mutable { flags, alternatives, command: Some((index, kernel)) }) = mutable else {
        return valid(false);
    };
    let events = ZE_MUTABLE_COMMAND_EXP_FLAG_SIGNAL_EVENT | ZE_MUTABLE_COMMAND_EXP_FLAG_WAIT_EVENTS;
    valid(*flags & flag != 0 && (kernel.is_some() || flag & events != 0))?;
    change(&mut Arc::make_mut(&mut state.commands)[*index], kernel, alternatives)
}

fn mutate_state(
    list: Ref<List>,
    id: u64,
    flag: u32,
    change: impl FnOnce(&Kernel, &mut KernelState) -> Outcome,
) -> Outcome {
    mutate(list, id, flag, |command, kernel, _| {
        let state = command.operation.launches_mut()[0].state.as_mut();
        let kernel = kernel.expect("only a launch has a state to change");
        change(&kernel, Arc::make_mut(state.expect("a mutable list keeps its kernels' state")))
    })
}

/// # Safety
/// `desc` must point to a structure of type `stype`.
unsafe fn apply(list: Ref<List>, stype: ze_structure_type_t, desc: *const c_void) -> Outcome {
    // SAFETY: the caller's duty; the pointers in the structures are the program's.
    unsafe {
        match stype {
            ZE_STRUCTURE_TYPE_MUTABLE_KERNEL_ARGUMENT_EXP_DESC => {
                let desc = &*desc.cast::<ze_mutable_kernel_argument_exp_desc_t>();
                let (index, size) = (desc.argIndex as usize, desc.argSize);
                let value = Array::new(desc.pArgValue.cast::<u8>());
                let flag = ZE_MUTABLE_COMMAND_EXP_FLAG_KERNEL_ARGUMENTS;
                mutate_state(list, desc.commandId, flag, |kernel, state| {
                    kernel.set_argument(state, index, size, value.read(size).ok())
                })
            }
            ZE_STRUCTURE_TYPE_MUTABLE_GROUP_COUNT_EXP_DESC => {
                let desc = &*desc.cast::<ze_mutable_group_count_exp_desc_t>();
                let groups = Groups::Given(*<&_>::convert(desc.pGroupCount)?);
                let flag = ZE_MUTABLE_COMMAND_EXP_FLAG_GROUP_COUNT;
                mutate(list, desc.commandId, flag, |command, _, _| {
                    give(&mut command.operation.launches_mut()[0].groups, groups)
                })
            }
            ZE_STRUCTURE_TYPE_MUTABLE_GROUP_SIZE_EXP_DESC => {
                let desc = &*desc.cast::<ze_mutable_group_size_exp_desc_t>();
                let size = [desc.groupSizeX, desc.groupSizeY, desc.groupSizeZ];
                let flag = ZE_MUTABLE_COMMAND_EXP_FLAG_GROUP_SIZE;
                mutate_state(list, desc.commandId, flag, |kernel, state| {
                    kernel.set_group_size(state, size)
                })
            }
            ZE_STRUCTURE_TYPE_MUTABLE_GLOBAL_OFFSET_EXP_DESC => {
                let desc = &*desc.cast::<ze_mutable_global_offset_exp_desc_t>();
                let offset = [desc.offsetX, desc.offsetY, desc.offsetZ];
                let flag = ZE_MUTABLE_COMMAND_EXP_FLAG_GLOBAL_OFFSET;
                mutate_state(list, desc.commandId, flag, |_, state| give(&mut state.offset, offset))
            }
            _ => valid(false),
        }
    }
}

pub fn zeCommandListUpdateMutableCommandsExp(
    list: Ref<List>,
    desc: Array<ze_mutable_commands_exp_desc_t>,
) -> Outcome {
    supported(list.mutable)?;
    let updates = desc.read(1)?[0].pNext;
    // SAFETY: the program's structures are tagged with their types.
    unsafe { chain(updates).try_for_each(|(stype, update)| apply(list, stype, update)) }
}

pub fn zeCommandListUpdateMutableCommandSignalEventExp(
    list: Ref<List>,
    id: u64,
    event: ze_event_handle_t,
) -> Outcome {
    mutate(list, id, ZE_MUTABLE_COMMAND_EXP_FLAG_SIGNAL_EVENT, |command, _, _| {
        // SAFETY: the list is mutable, so the program did call this function.
        let event = unsafe { Ref::<Event>::convert(event) }?;
        valid(command.signal.is_some())?;
        give(&mut command.signal, Some(event.bind_signal(list.next_target(), true)?))
    })
}

pub fn zeCommandListUpdateMutableCommandWaitEventsExp(
    list: Ref<List>,
    id: u64,
    count: u32,
    waits: WaitEvents,
) -> Outcome {
    mutate(list, id, ZE_MUTABLE_COMMAND_EXP_FLAG_WAIT_EVENTS, |command, _, _| {
        give(&mut command.waits, bind_waits(&waits.objects::<_, Events>(count)?)?)
    })
}

pub fn zeCommandListUpdateMutableCommandKernelsExp(
    list: Ref<List>,
    count: u32,
    ids: Array<u64>,
    kernels: Array<ze_kernel_handle_t>,
) -> Outcome {
    supported(list.mutable)?;
    let kernels: Vec<Ref<Kernel>> = kernels.objects(count)?;
    for (&id, &new) in ids.read(kernels.len())?.iter().zip(&kernels) {
        let flag = ZE_MUTABLE_COMMAND_EXP_FLAG_KERNEL_INSTRUCTION;
        mutate(list, id, flag, |command, kernel, alternatives| {
            require(alternatives.contains(&new), ZE_RESULT_ERROR_INVALID_KERNEL_HANDLE)?;
            let launch = &mut command.operation.launches_mut()[0];
            *launch = Launch { name: new.name, state: Some(new.state.lock().clone()), ..*launch };
            give(kernel, Some(new))
        })?;
    }
    Ok(())
}
