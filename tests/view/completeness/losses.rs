//! What cannot be recorded still runs, and is counted under its reason.

use harness::prelude::*;
use harness::truth;
use std::ptr::null_mut;

/// How many operations the device has run, once it is idle.
fn operations_run(p: &Probe) -> usize {
    assert!(p.device().wait_idle());
    truth::operations(p.device().take_ground_truth()).len()
}

/// Intel's driver runs no kernel for this call.
#[test]
fn several_kernels_behind_one_event() {
    case().software_only().ours(|p| {
        let gpu = Gpu::open();
        let (list, done, kernel) = (gpu.immediate_list(), gpu.gate(), gpu.kernel("Square"));
        let (count, groups) = (gpu.host_memory(4), gpu.host_memory(24));
        count.write(&2u32.to_ne_bytes());
        groups.write([1u32.to_ne_bytes(); 6].as_flattened());
        p.begin();
        ze_ok!(zeCommandListAppendLaunchMultipleKernelsIndirect(
            list.raw(),
            2,
            [kernel.raw(); 2].as_mut_ptr(),
            count.raw().cast(),
            groups.raw().cast(),
            done.raw(),
            0,
            null_mut()
        ));
        done.wait();
        // The device logs them as one command.
        assert_eq!((operations_run(p), p.take().0), (1, vec![]));
        assert_eq!(p.losses(), [(loss::UNSUPPORTED_OPERATION, 1)]);
    });
}

/// Intel's driver leaves such a graph out.
#[test]
fn a_graph_inside_a_regular_list() {
    case().software_only().ours(|p| {
        let gpu = Gpu::open();
        let (capturing, queue) = (gpu.immediate_list(), gpu.queue());
        let [inner, outer] = ["Inner", "Outer"].map(|name| gpu.kernel(name));
        p.begin();
        let graph = capturing.capture(|| capturing.launch(inner)).instantiate();
        let list = gpu.closed_list(|list| {
            list.replay(graph);
            list.launch(outer);
        });
        queue.run(list);
        queue.run(list);
        assert_eq!((operations_run(p), p.take().names()), (4, vec!["Outer"; 2]));
        assert_eq!(p.losses(), [(loss::UNSUPPORTED_OPERATION, 2)]);
    });
}

/// On Intel's driver the destroy would wait for ever.
#[test]
fn a_list_or_a_queue_is_destroyed_with_work_that_never_ran() {
    case().software_only().ours(|p| {
        let gpu = Gpu::open();
        let (immediate, queue) = (gpu.immediate_list(), gpu.queue());
        let (never, kernel) = (gpu.gate(), gpu.kernel("Square"));
        p.begin();
        let append = |list: List| {
            list.launch(kernel);
            list.after(never).launch(kernel);
        };
        append(immediate);
        let regular = gpu.closed_list(append);
        queue.execute(&[regular]);
        assert!(!p.device().wait_idle());
        immediate.destroy();
        queue.destroy();
        regular.destroy();
        let finished = truth::operations(p.device().take_ground_truth());
        assert_eq!(finished.len(), 2);
        truth::check(&p.take(), &finished);
        assert_eq!(p.losses(), [(loss::NEVER_FINISHED, 2)]);
    });
}

#[cfg(feature = "all-suites")]
#[test]
fn more_operations_in_flight_than_the_memory_for_events_allows() {
    const LIMIT: u64 = 1 << 20;
    case().env(settings::KERNEL_NS, "0").timeout(600).ours(|p| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        buffers::only_count();
        p.trace(&[view::KERNEL], || {
            p.device().pause();
            (0..LIMIT + 1000).for_each(|_| list.launch(kernel));
            p.device().resume();
            list.wait();
        });
        assert_eq!(buffers::count(view::KERNEL), LIMIT);
        assert_eq!(p.losses(), [(loss::TOO_MANY_IN_FLIGHT, 1000)]);
    });
}
