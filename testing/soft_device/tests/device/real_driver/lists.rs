//! Lists, queues, memory and kernels.

use super::same_answers;
use crate::calls::{self, LAUNCH, Visited};
use crate::{ask, note, ze_named};
use harness::prelude::*;
use std::ptr::{null, null_mut};

fn execute(queue: Queue, list: List) -> ze_result_t {
    ze!(zeCommandQueueExecuteCommandLists(queue.raw(), 1, &mut list.raw(), null_mut()))
}

fn append(to: List, list: List) -> ze_result_t {
    let (to, lists) = (to.raw(), &mut list.raw());
    ze!(zeCommandListImmediateAppendCommandListsExp(to, 1, lists, null_mut(), 0, null_mut()))
}

#[test]
fn introspection() {
    same_answers(|gpu| {
        let copier = gpu.on_copy_engine();
        let synchronous = gpu.immediate_list_with(0, ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS);
        let regular = [0, ZE_COMMAND_LIST_FLAG_IN_ORDER].map(|flags| gpu.regular_list(flags));
        let others =
            [gpu.immediate_list(), synchronous, copier.immediate_list(), gpu.mutable_list()];
        for list in regular.iter().chain(&others).map(|list| list.raw()) {
            note!(ask!(u8, zeCommandListIsImmediate(list)));
            note!(ask!(u8, zeCommandListIsMutableExp(list)));
            note!(ask!(u32, zeCommandListGetFlags(list)));
            note!(ask!(u32, zeCommandListGetOrdinal(list)));
            note!(ask!(u32, zeCommandListImmediateGetIndex(list)));
            note!(ask!(u32, zeCommandListImmediateGetFlags(list)));
            note!(ask!(u32, zeCommandListImmediateGetMode(list)));
            note!(ze!(zeCommandListHostSynchronize(list, 0)));
            note!(ze!(zeCommandListClose(list)));
            note!(ze!(zeCommandListReset(list)));
        }
        for queue in [gpu.queue().raw(), copier.queue().raw()] {
            note!(ask!(u32, zeCommandQueueGetOrdinal(queue)));
            note!(ask!(u32, zeCommandQueueGetIndex(queue)));
            note!(ask!(u32, zeCommandQueueGetMode(queue)));
        }
        note!(ask!(ze_device_handle_t, zeDeviceGetRootDevice(gpu.device.raw())));
    });
}

#[test]
fn executions() {
    same_answers(|gpu| {
        let (queue, immediate, copier) = (gpu.queue(), gpu.immediate_list(), gpu.on_copy_engine());
        let (open, closed) = (gpu.regular_list(0), gpu.closed_list(List::barrier));
        note!([open, closed, immediate].map(|list| execute(queue, list)));
        note!([append(immediate, open), append(immediate, closed), append(open, closed)]);
        note!(execute(copier.queue(), copier.closed_list(List::barrier)));
        note!(ze!(zeFenceQueryStatus(queue.fence().raw())));
    });
}

#[test]
fn memory_and_kernels() {
    same_answers(|gpu| {
        let (context, unknown) = (gpu.context.raw(), Memory::unregistered(256));
        for memory in [gpu.host_memory(64), gpu.device_memory(64), gpu.shared_memory(64), unknown] {
            let (mut properties, mut device) = (Default::default(), null_mut());
            let inside = memory.raw().wrapping_byte_add(8);
            note!(ze!(zeMemGetAllocProperties(context, inside, &mut properties, &mut device)));
            note!((properties.type_, device == gpu.device.raw()));
            note!(ask!(usize, zeMemGetAddressRange(context, inside, null_mut())));
            note!(ze!(zeMemFree(context, memory.raw())));
        }
        let stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC;
        let desc = ze_host_mem_alloc_desc_t { stype, ..Default::default() };
        for (size, alignment) in [(0, 64), (64, 0), (1 << 60, 64)] {
            note!(ask!(*mut _, zeMemAllocHost(context, &desc, size, alignment)).err());
        }
        let (to, pattern, none) = (gpu.device_memory(768).raw(), unknown.raw(), null_mut());
        for list in [gpu.regular_list(0).raw(), gpu.on_copy_engine().regular_list(0).raw()] {
            for bytes in [1, 3, 4, 16, 256] {
                let fill = ze!(zeCommandListAppendMemoryFill(
                    list,
                    to,
                    pattern,
                    bytes,
                    768,
                    none,
                    0,
                    null_mut()
                ));
                note!((bytes, fill));
            }
        }
        let kernel = gpu.kernel("Square").raw();
        note!(ze!(zeKernelSetArgumentValue(kernel, 0, 8, null())));
        note!([0, 64, 4096].map(|size| ze!(zeKernelSetGroupSize(kernel, size, 1, 1))));
        let mut size = 0;
        note!((ze!(zeKernelGetName(kernel, &mut size, null_mut())), size));
    });
}

#[test]
fn mutable_lists() {
    same_answers(|gpu| {
        let (list, kernel, queue) = (gpu.mutable_list(), gpu.kernel("Square"), gpu.queue());
        let flags = ZE_MUTABLE_COMMAND_EXP_FLAG_SIGNAL_EVENT;
        let ids = [(flags, Some(gpu.gate())), (flags, None), (2, Some(gpu.gate()))].map(
            |(flags, signal)| {
                let id = list.next_command_id(flags, &[]);
                list.barrier();
                list.signalling(signal).launch(kernel);
                id
            },
        );
        list.close();
        note!(ids);
        for id in ids {
            note!(ze!(zeCommandListUpdateMutableCommandSignalEventExp(
                list.raw(),
                id,
                gpu.gate().raw()
            )));
            let stype = ZE_STRUCTURE_TYPE_MUTABLE_GROUP_COUNT_EXP_DESC;
            let change = ze_mutable_group_count_exp_desc_t {
                stype,
                pNext: null(),
                commandId: id,
                pGroupCount: &calls::ONE_GROUP,
            };
            note!(calls::update(list, &change));
        }
        note!(execute(queue, list));
        list.close();
        note!(execute(queue, list));
    });
}

#[test]
fn visits() {
    same_answers(|gpu| {
        let visitable = || gpu.regular_list(ZE_COMMAND_LIST_FLAG_ENABLE_CMD_VISITING);
        let (list, twin, kernel) = (visitable(), visitable(), gpu.kernel("Square"));
        let (first, second, memory) = (gpu.gate(), gpu.gate(), gpu.device_memory(64));
        list.after(first).signalling(second).launch(kernel);
        list.launch_by(Launch::Cooperative, kernel, [1; 3]);
        list.signal_event(first);
        list.wait_on_event(first);
        list.reset_event(first);
        list.fill(memory, &[1]);
        list.memory_barrier(memory);
        let (mut visited, bad) = (Visited::default(), Some(c"zeCommandListAppendGraphExt"));
        let visits = [
            (list, Some(twin), LAUNCH),
            (twin, None, LAUNCH),
            (list, None, None),
            (list, None, bad),
            (gpu.regular_list(0), None, None),
            (gpu.immediate_list(), None, None),
        ];
        for (list, target, concrete) in visits {
            let walk = |desc| ze_named!(gpu, zeCommandListVisitExt(list.raw(), desc));
            note!((visited.visit(target, concrete, walk), std::mem::take(&mut visited.lines)));
        }
        note!(visited.kernels.iter().map(|seen| *seen == kernel.raw()).collect::<Vec<_>>());
    });
}
