//! The host side of Intel's GPU driver, with no hardware behind it, as the GPU families that the
//! emulated GPU lacks.
//!
//! It checks and encodes every command but runs none, so no operation ever finishes. An operation
//! is known to be traced when it is counted as unfinished at the end.

use harness::prelude::*;
use workbench::Driver;

/// What the driver refuses to anyone when it has no hardware.
const NEEDS_HARDWARE: [&str; 2] = ["zeDevicePciGetPropertiesExt", "zesInit"];

/// Runs `prepare` before tracing, and its result under tracing. That gives how many operations it
/// submitted. Each must be accounted for, and the driver must refuse no call of the library's.
fn on_each_product<Work: FnOnce() -> u64>(prepare: impl Fn(Gpu) -> Work) {
    for product in ["pvc", "dg2"] {
        let case = case().driver(Driver::Offline(product)).env("PTIX_COPY_OLD_WORK", "1");
        let outcome = case.log("warn").timeout(120).ours(|p| {
            let gpu = Gpu::open();
            let work = prepare(gpu);
            assert_eq!(p.local_available(), code::SUCCESS);
            let mut submitted = 0;
            let records = p.trace(&[view::OPERATIONS, &[view::DRIVER_API]].concat(), || {
                submitted = work();
                gpu.context.destroy();
            });
            assert!(!records.calls().is_empty());
            let unfinished = p.lost(loss::NEVER_FINISHED) + p.lost(loss::OVERWRITTEN);
            let accounts = (records.operations().len() as u64 + unfinished, p.lost(loss::ALL));
            assert_eq!(accounts, (submitted, unfinished), "lost: {:?}", p.losses());
        });
        let refusals = outcome.stderr.lines().filter(|line| line.contains(" failed"));
        let unexpected = |line: &&str| !NEEDS_HARDWARE.iter().any(|call| line.contains(call));
        assert_eq!(refusals.filter(unexpected).collect::<Vec<_>>(), [""; 0], "on {product}");
    }
}

/// Appends each operation that the engine can run, and tells how many that is.
fn append_operations(gpu: Gpu, list: List, can_launch: bool) -> u64 {
    let (device, host) = (gpu.device_memory(4096), gpu.host_memory(4096));
    list.fill(device, &[1]);
    list.copy(host, device);
    list.copy_region(device, host, [8, 4, 1], 16);
    list.barrier();
    if !can_launch {
        return 3;
    }
    let kernel = gpu.kernel("Square");
    for call in
        [Launch::Plain, Launch::WithArguments([1; 3]), Launch::Indirect(gpu.host_memory(12))]
    {
        list.launch_by(call, kernel, [1; 3]);
    }
    6
}

#[test]
fn immediate_lists() {
    on_each_product(|gpu| {
        let early = gpu.immediate_list();
        move || {
            let copier = gpu.on_copy_engine();
            let lists = [
                (early, true),
                (gpu.immediate_list(), true),
                (gpu.unordered_immediate_list(), true),
                (copier.immediate_list(), false),
                (copier.unordered_immediate_list(), false),
            ];
            let submit = |(list, can_launch)| append_operations(gpu, list, can_launch);
            lists.map(submit).iter().sum()
        }
    });
}

#[test]
fn each_kind_of_event() {
    on_each_product(|gpu| {
        let early = EventKind::ALL.map(|kind| gpu.event(kind));
        move || {
            let (list, queue, kernel) = (gpu.immediate_list(), gpu.queue(), gpu.kernel("Square"));
            for event in [early, EventKind::ALL.map(|kind| gpu.event(kind))].concat() {
                list.signalling(event).launch(kernel);
                queue.run(gpu.closed_list(|list| list.signalling(event).launch(kernel)));
            }
            for kind in [EventKind::Plain, EventKind::Timestamp] {
                gpu.unordered_immediate_list().signalling(gpu.event(kind)).launch(kernel);
            }
            4 * EventKind::ALL.len() as u64 + 2
        }
    });
}

#[test]
fn regular_lists_executed_again_and_again() {
    on_each_product(|gpu| {
        move || {
            let mut submitted = 0;
            for flags in [0, ZE_COMMAND_LIST_FLAG_IN_ORDER] {
                for (gpu, can_launch) in [(gpu, true), (gpu.on_copy_engine(), false)] {
                    let (queue, list) = (gpu.queue(), gpu.regular_list(flags));
                    submitted += 3 * append_operations(gpu, list, can_launch);
                    list.close();
                    queue.execute(&[list]);
                    queue.run(list);
                    gpu.immediate_list().execute(list);
                }
            }
            submitted
        }
    });
}

#[test]
fn a_visitable_list_built_before_tracing() {
    on_each_product(|gpu| {
        let list = gpu.regular_list(ZE_COMMAND_LIST_FLAG_ENABLE_CMD_VISITING);
        let count = append_operations(gpu, list, true);
        list.close();
        move || {
            gpu.queue().run(list);
            count
        }
    });
}

#[test]
fn graphs_from_before_and_under_tracing() {
    on_each_product(|gpu| {
        let list = gpu.immediate_list();
        let (kernel, memory) = (gpu.kernel("Square"), gpu.device_memory(64));
        let build = move || {
            let graph = list.capture(|| {
                list.launch(kernel);
                list.fill(memory, &[1]);
            });
            graph.instantiate()
        };
        let early = build();
        move || {
            for graph in [early, build()] {
                list.replay(graph);
                list.replay(graph);
                list.wait();
            }
            8
        }
    });
}
