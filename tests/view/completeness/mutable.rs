//! Lists whose commands the program changes after it has closed them.

use crate::devices::*;
use crate::transparent::assert_same_length;
use harness::prelude::*;
use harness::truth;
use std::ptr::null;

const SIGNAL_EVENT: u32 = ZE_MUTABLE_COMMAND_EXP_FLAG_SIGNAL_EVENT;
const KERNEL: u32 = ZE_MUTABLE_COMMAND_EXP_FLAG_KERNEL_INSTRUCTION;
const GROUP_COUNT: u32 = ZE_MUTABLE_COMMAND_EXP_FLAG_GROUP_COUNT;

fn change_kernel(list: List, mut id: u64, kernel: Kernel) {
    ze_ok!(zeCommandListUpdateMutableCommandKernelsExp(list.raw(), 1, &mut id, &mut kernel.raw()));
}

fn change_signal(list: List, id: u64, event: Event) -> ze_result_t {
    ze!(zeCommandListUpdateMutableCommandSignalEventExp(list.raw(), id, event.raw()))
}

#[test]
fn records_follow_a_change_of_kernel_and_of_group_count() {
    ours(|p| {
        let gpu = Gpu::open();
        let (queue, first, second) = (gpu.queue(), gpu.kernel("First"), gpu.kernel("Second"));
        p.begin();
        p.enable_launch_geometry(1);
        let list = gpu.mutable_list();
        let id = list.next_command_id(GROUP_COUNT | KERNEL, &[first.raw(), second.raw()]);
        queue.run(list.build(|list| list.signalling(gpu.gate()).launch(first)));
        assert_eq!(p.verify(1).names(), ["First"]);

        let count = ze_mutable_group_count_exp_desc_t {
            stype: ZE_STRUCTURE_TYPE_MUTABLE_GROUP_COUNT_EXP_DESC,
            pNext: null(),
            commandId: id,
            pGroupCount: &ze_group_count_t { groupCountX: 4, groupCountY: 3, groupCountZ: 2 },
        };
        let updates = ze_mutable_commands_exp_desc_t {
            stype: ZE_STRUCTURE_TYPE_MUTABLE_COMMANDS_EXP_DESC,
            pNext: (&raw const count).cast(),
            flags: 0,
        };
        change_kernel(list, id, second);
        ze_ok!(zeCommandListUpdateMutableCommandsExp(list.raw(), &updates));
        list.close();
        queue.run(list);
        let records = p.verify(1);
        assert_eq!(
            (records.names()[0], records.geometries()[0].group_count),
            ("Second", [4, 3, 2])
        );
    });
}

#[test]
fn a_signal_event_that_may_change_stays_and_times_its_launch_if_it_can() {
    for kind in [EventKind::Timestamp, EventKind::Plain, EventKind::Counter] {
        on_each_device(|p| {
            p.note("kind", kind);
            let gpu = Gpu::open();
            let (queue, kernel) = (gpu.queue(), gpu.kernel("Square"));
            let [old, new] = [(); 2].map(|()| gpu.event(kind));
            p.begin();
            let list = gpu.mutable_list_with(ZE_COMMAND_LIST_FLAG_IN_ORDER);
            let id = list.next_command_id(SIGNAL_EVENT, &[]);
            list.build(|list| list.signalling(old).launch(kernel));
            for (runs, event) in [(1, old), (2, new)] {
                queue.run(list);
                assert_eq!(event.status(), ZE_RESULT_SUCCESS);
                let (records, ran) = (p.take(), truth::operations(p.device().take_ground_truth()));
                if kind.has_timestamps() {
                    truth::check(&records, &ran);
                    assert_same_length(
                        gpu.nanoseconds(event.ticks()),
                        ran[0].end_ns - ran[0].start_ns,
                    );
                    assert_eq!(p.losses(), []);
                } else {
                    assert_eq!((records.0, ran.len()), (vec![], 1));
                    assert_eq!(p.losses(), [(loss::UNSUPPORTED_OPERATION, runs)]);
                }
                if !kind.is_counter_based() {
                    assert_eq!(old.status() == ZE_RESULT_SUCCESS, event == old);
                    event.reset();
                }
                assert_eq!(change_signal(list, id, new), ZE_RESULT_SUCCESS);
                list.close();
            }
        });
    }
}

#[test]
fn a_launch_without_a_signal_event_is_timed_and_still_cannot_be_given_one() {
    on_each_device(|p| {
        let gpu = Gpu::open();
        let (queue, kernel, event) = (gpu.queue(), gpu.kernel("Square"), gpu.gate());
        let build_and_change = || {
            let list = gpu.mutable_list();
            let id = list.next_command_id(SIGNAL_EVENT, &[]);
            let result = change_signal(list.build(|list| list.launch(kernel)), id, event);
            list.close();
            queue.run(list);
            (result, event.status())
        };
        let untraced = build_and_change();
        assert_eq!(untraced, (ZE_RESULT_ERROR_INVALID_ARGUMENT, ZE_RESULT_NOT_READY));
        p.begin();
        assert_eq!(build_and_change(), untraced);
        p.verify(1);
    });
}

/// Release 26.27 of Intel's driver would give the id to the launch, and no call tells which has it.
#[test]
fn an_id_that_a_fill_has_taken_does_not_go_to_the_next_launch() {
    software("bmg").ours(|p| {
        let gpu = Gpu::open();
        p.begin();
        let (list, new, own) = (gpu.mutable_list(), gpu.event(EventKind::Timestamp), gpu.gate());
        let id = list.next_command_id(SIGNAL_EVENT, &[]);
        list.signalling(gpu.event(EventKind::Timestamp)).fill(gpu.device_memory(64), &[1]);
        list.build(|list| list.signalling(own).launch(gpu.kernel("Square")));
        assert_eq!(change_signal(list, id, new), ZE_RESULT_SUCCESS);
        list.close();
        gpu.queue().run(list);
        assert_eq!([new.status(), own.status()], [ZE_RESULT_SUCCESS; 2]);
        p.verify_or_lost(2, loss::UNSUPPORTED_OPERATION);
    });
}

#[test]
fn a_change_to_a_clone_leaves_its_original_alone() {
    software("bmg").ours(|p| {
        let gpu = Gpu::open();
        let (queue, kernels) = (gpu.queue(), ["First", "Second"].map(|name| gpu.kernel(name)));
        p.begin();
        let list = gpu.mutable_list_with(ZE_COMMAND_LIST_FLAG_EXP_CLONEABLE);
        let id = list.next_command_id(KERNEL, &kernels.map(Kernel::raw));
        let clone = list.build(|list| list.launch(kernels[0])).create_clone();
        change_kernel(clone, id, kernels[1]);
        clone.close();
        for (list, name) in [(list, "First"), (clone, "Second"), (list, "First")] {
            queue.run(list);
            assert_eq!(p.verify(1).names(), [name]);
        }
    });
}
