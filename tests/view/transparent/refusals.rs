//! A call that the driver would refuse gets the driver's code and has no effect.

use super::*;
use crate::devices::*;

#[test]
fn a_counter_based_event_on_a_list_that_may_not_signal_it() {
    const IMMEDIATE: u32 = ZE_EVENT_COUNTER_BASED_FLAG_IMMEDIATE;
    const REGULAR: u32 = ZE_EVENT_COUNTER_BASED_FLAG_NON_IMMEDIATE;
    untraced_and_traced(each_device(), |p, profiler| {
        let gpu = Gpu::open();
        let (kernel, queue) = (gpu.kernel("Square"), gpu.queue());
        let (host, device) = (gpu.host_memory(4096), gpu.device_memory(4096));
        type MakeList = fn(Gpu) -> List;
        let mismatches: [(u32, MakeList, bool); 4] = [
            (ANY_LIST, Gpu::unordered_immediate_list, true),
            (ANY_LIST, |gpu| gpu.regular_list(0), false),
            (REGULAR, Gpu::immediate_list, true),
            (IMMEDIATE, |gpu| gpu.regular_list(ZE_COMMAND_LIST_FLAG_IN_ORDER), false),
        ];
        let events = |flags| {
            let timed = flags | ZE_EVENT_COUNTER_BASED_FLAG_DEVICE_TIMESTAMP;
            [flags, timed]
                .map(|flags| [gpu.counter_event(flags), gpu.counter_event_by_name(flags)])
                .concat()
        };
        let early = mismatches.map(|(flags, ..)| events(flags));
        profiler.start();
        for ((flags, create, is_immediate), early) in mismatches.into_iter().zip(early) {
            p.note("flags, immediate", (flags, is_immediate));
            let list = create(gpu);
            for event in [early, events(flags)].concat() {
                let list = list.signalling(event);
                let results = [
                    list.try_launch(kernel),
                    list.try_fill(device, &[1]),
                    list.try_copy(device, host),
                ];
                assert_eq!(results, [ZE_RESULT_ERROR_INVALID_ARGUMENT; 3]);
                assert_eq!(event.status(), ZE_RESULT_SUCCESS);
            }
            list.launch(kernel);
            if is_immediate {
                list.wait();
            } else {
                list.close();
                queue.run(list);
            }
            profiler.verify(1);
        }
    });
}

#[test]
fn a_refused_command_leaves_its_event_as_it_was() {
    untraced_and_traced(each_device(), |p, profiler| {
        let gpu = Gpu::open();
        let (list, kernel, memory) =
            (gpu.immediate_list(), gpu.kernel("Square"), gpu.device_memory(4096));
        let copier = gpu.on_copy_engine().immediate_list();
        profiler.start();
        for (kind, event) in each_event(gpu) {
            // A copy engine takes only short patterns.
            let result = copier.signalling(event).try_fill(memory, &[1; 256]);
            assert_ne!(result, ZE_RESULT_SUCCESS);
            copier.wait();
            p.note("event, result, status", (kind, result, event.status()));
            list.signalling(event).launch(kernel);
            event.wait();
            profiler.verify(1);
        }
    });
}

#[test]
fn a_wait_on_a_counter_based_event_that_nothing_signals() {
    untraced_and_traced(each_device(), |p, profiler| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        profiler.start();
        for (kind, event) in each_event(gpu) {
            let result =
                list.after(gpu.event(EventKind::Counter)).signalling(event).try_launch(kernel);
            list.wait();
            p.note("event, result, status", (kind, result, event.status()));
            profiler.verify(usize::from(result == ZE_RESULT_SUCCESS));
        }
    });
}
