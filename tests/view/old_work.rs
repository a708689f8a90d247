//! Graphs and lists that were built before tracing began.

use crate::devices::*;
use crate::transparent::Forked;
use harness::prelude::*;
use harness::truth;

pub const GRAPH: &str = "[graph replay]";
const LIST: &str = "[command list]";
const VISITABLE: u32 = ZE_COMMAND_LIST_FLAG_IN_ORDER | ZE_COMMAND_LIST_FLAG_ENABLE_CMD_VISITING;

/// The device must have run these wholes in turn, each of `size` operations. Each must have one
/// record that covers its operations and none of its neighbours', and count as one loss.
#[track_caller]
pub fn verify_wholes(p: &Probe, names: &[&str], size: usize) -> Records {
    verify_wholes_losing(p, names, size, 1)
}

#[track_caller]
pub fn verify_wholes_losing(p: &Probe, names: &[&str], size: usize, lost_each: u64) -> Records {
    let (records, commands) = (p.take(), truth::operations(p.device().take_ground_truth()));
    assert_eq!((records.names(), commands.len()), (names.to_vec(), names.len() * size));
    assert_eq!(p.new_losses(), [(loss::BUILT_BEFORE_TRACING, names.len() as u64 * lost_each)]);
    let mut wholes = records.operations();
    wholes.sort_by_key(|record| record.start);
    let bound = truth::error_bound();
    for (index, record) in wholes.into_iter().enumerate() {
        assert_eq!(record.kind, view::KERNEL);
        assert!([record.append, record.submit, record.start, record.end].is_sorted(), "{record:?}");
        for (position, command) in commands.iter().enumerate() {
            let is_placed = match (position / size).cmp(&index) {
                std::cmp::Ordering::Less => command.end_ns <= record.start + bound,
                std::cmp::Ordering::Greater => record.end <= command.start_ns + bound,
                std::cmp::Ordering::Equal => {
                    record.start <= command.start_ns + bound && command.end_ns <= record.end + bound
                }
            };
            assert!(is_placed, "operation {position}, {command:?}, against {record:?}");
        }
    }
    records
}

#[test]
fn a_replay_gives_one_record() {
    on_each_device(|p| {
        let gpu = Gpu::open();
        let parts = Forked::capture(gpu);
        let graph = parts.source.instantiate();
        p.begin();
        parts.run(graph);
        assert_eq!(verify_wholes(p, &[GRAPH], 3).operations()[0].queue, parts.list.handle());
        p.device().pause();
        (0..5).for_each(|_| parts.list.replay(graph));
        p.device().resume();
        parts.list.wait();
        verify_wholes(p, &[GRAPH; 5], 3);
    });
}

#[test]
fn an_execution_gives_one_record_for_each_list() {
    on_each_device(|p| {
        let gpu = Gpu::open();
        let (queue, immediate, kernel) = (gpu.queue(), gpu.immediate_list(), gpu.kernel("Square"));
        let fill = |list: List| (0..2).for_each(|_| list.launch(kernel));
        let lists = [0, ZE_COMMAND_LIST_FLAG_IN_ORDER, VISITABLE]
            .map(|flags| gpu.regular_list(flags).build(fill));
        p.begin();
        for list in lists {
            queue.run(list);
            assert_eq!(verify_wholes(p, &[LIST], 2).operations()[0].queue, queue.handle());
            immediate.execute(list);
            immediate.wait();
            verify_wholes(p, &[LIST], 2);
        }
        let fence = queue.fence();
        queue.execute_with_fence(&lists, fence);
        fence.wait();
        verify_wholes(p, &[LIST; 3], 2);
    });
}

#[test]
fn on_a_copy_engine() {
    on_each_device(|p| {
        let gpu = Gpu::open().on_copy_engine();
        let (queue, immediate) = (gpu.queue(), gpu.immediate_list());
        let [to, from] = [(); 2].map(|()| gpu.host_memory(4096));
        let graph = immediate.capture(|| immediate.copy(to, from)).instantiate();
        let list = gpu.closed_list(|list| list.copy(to, from));
        p.begin();
        from.write(&[1]);
        (0..2).for_each(|_| immediate.replay(graph));
        immediate.wait();
        assert_eq!(to.read()[0], 1);
        from.write(&[2]);
        queue.run(list);
        assert_eq!(to.read()[0], 2);
        verify_wholes(p, &[GRAPH, GRAPH, LIST], 1);
    });
}

#[test]
fn a_whole_run_begins_after_its_waits_and_ends_before_its_signal() {
    on_each_device(|p| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        let graph = list.capture(|| list.launch(kernel)).instantiate();
        let regular = gpu.closed_list(|list| list.launch(kernel));
        p.begin();
        for (kind, name) in
            EventKind::ALL.into_iter().flat_map(|kind| [(kind, GRAPH), (kind, LIST)])
        {
            p.note("signalling", (kind, name));
            let (gate, done) = (gpu.gate(), gpu.event(kind));
            let held = list.after(gate).signalling(done);
            if name == GRAPH {
                held.replay(graph)
            } else {
                held.execute(regular)
            }
            assert!(!p.device().wait_idle());
            assert_eq!(done.wait_for(0), ZE_RESULT_NOT_READY);
            let opened = host::raw_clock();
            gate.signal();
            done.wait();
            let start = verify_wholes(p, &[name], 1).operations()[0].start;
            assert!(opened <= start + truth::error_bound());
        }
    });
}

#[test]
fn old_and_new_lists_in_one_execution() {
    on_each_device(|p| {
        let gpu = Gpu::open();
        let build = |name| gpu.closed_list(|list| list.launch(gpu.kernel(name)));
        let (queue, old) = (gpu.queue(), build("Old"));
        p.begin();
        queue.execute(&[build("Before"), old, build("After")]);
        queue.wait();
        assert_eq!(p.take().names(), ["Before", LIST, "After"]);
        assert_eq!(p.losses(), [(loss::BUILT_BEFORE_TRACING, 1)]);
    });
}

#[test]
fn whatever_it_was_built_from_may_be_gone() {
    let endings: [fn(Forked); 4] = [
        |parts| [parts.fork, parts.join].into_iter().for_each(Event::destroy),
        |parts| parts.source.destroy(),
        |parts| ze_ok!(zeKernelDestroy(parts.kernel.raw())),
        // The next graph is likely to get the source's handle.
        |parts| {
            parts.source.destroy();
            parts.list.capture(|| parts.list.barrier());
        },
    ];
    on_each_device(|p| {
        let gpu = Gpu::open();
        let work = endings.map(|end| {
            let parts = Forked::capture(gpu);
            let fill = |list: List| (0..3).for_each(|_| list.launch(parts.kernel));
            let (graph, list) =
                (parts.source.instantiate(), gpu.regular_list(VISITABLE).build(fill));
            end(parts);
            (parts, graph, list)
        });
        p.begin();
        for (parts, graph, list) in work {
            parts.run(graph);
            parts.list.execute(list);
            parts.list.wait();
            verify_wholes(p, &[GRAPH, LIST], 3);
        }
    });
}

#[test]
fn a_graph_that_is_instantiated_while_tracing_is_not_old() {
    on_each_device(|p| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        let source = list.capture(|| (0..3).for_each(|_| list.launch(kernel)));
        p.begin();
        let graph = source.instantiate();
        for _ in 0..3 {
            p.device().pause();
            (0..4).for_each(|_| list.replay(graph));
            p.device().resume();
            list.wait();
            p.verify(12);
            p.disable_all(view::OPERATIONS);
            list.replay(graph);
            list.wait();
            p.begin();
        }
    });
}

#[test]
fn a_graph_is_not_copied_late_once_a_kernel_has_been_destroyed() {
    on_each_device(|p| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        let source = list.capture(|| list.launch(kernel));
        p.begin();
        let graph = source.instantiate();
        kernel.destroy();
        list.replay(graph);
        list.wait();
        assert_eq!(p.take().names(), ["[graph replay]"]);
        assert_eq!(p.losses(), [(loss::BUILT_BEFORE_TRACING, 1)]);
    });
}

#[test]
fn a_copy_gives_each_kernel_in_the_order_of_its_appends() {
    on(copying_old_work(each_device()), |p| {
        let gpu = Gpu::open();
        let kernels: Vec<_> = (0..12).map(|index| gpu.kernel(&format!("Kernel{index}"))).collect();
        let fill = |list: List| kernels.iter().for_each(|&kernel| list.launch(kernel));
        let (immediate, list) = (gpu.immediate_list(), gpu.regular_list(VISITABLE).build(fill));
        let graph = immediate.capture(|| fill(immediate)).instantiate();
        p.begin();
        for is_graph in [false, true, false, true] {
            if is_graph {
                immediate.replay(graph)
            } else {
                immediate.execute(list)
            }
            immediate.wait();
            let records = p.verify(12);
            let mut kernels = records.operations();
            kernels.sort_by_key(|kernel| kernel.start);
            // A graph's kernels all have the time of the call that replayed them.
            let follows = |one: u64, next: u64| one < next || is_graph && one == next;
            assert!(kernels.is_sorted_by(|a, b| follows(a.append, b.append)), "{kernels:#?}");
        }
    });
}

#[test]
fn a_copy_that_failed_is_made_again() {
    let failures = [("zeGraphInstantiateExt", true), ("zeCommandListClose", false)];
    on(copying_old_work(each_profile()), |p| {
        let gpu = Gpu::open();
        let parts = Forked::capture(gpu);
        let graph = parts.source.instantiate();
        let list = gpu
            .regular_list(VISITABLE)
            .build(|list| (0..3).for_each(|_| list.launch(parts.kernel)));
        p.begin();
        for (function, is_graph) in failures {
            let run = || {
                if is_graph {
                    parts.list.replay(graph)
                } else {
                    parts.list.execute(list)
                }
                parts.list.wait();
            };
            p.device().fail(function, When::Nth(1), ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY);
            run();
            assert_eq!(truth::operations(p.device().take_ground_truth()).len(), 3);
            assert!(p.take().operations().len() <= 1 && !p.new_losses().is_empty());
            run();
            p.verify(3);
        }
    });
}

#[test]
fn a_copy_that_a_stop_interrupts_is_made_again() {
    const KERNELS: usize = 300;
    on(copying_old_work(each_device()), |p| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        let capture =
            |_| list.capture(|| (0..KERNELS).for_each(|_| list.launch(kernel))).instantiate();
        for (round, graph) in (0..10).map(capture).collect::<Vec<_>>().into_iter().enumerate() {
            p.begin();
            std::thread::scope(|scope| {
                scope.spawn(|| list.replay(graph));
                std::thread::sleep(std::time::Duration::from_micros(100 * round as u64));
                p.disable_all(view::OPERATIONS);
            });
            list.wait();
            drop((p.take(), p.new_losses()));
            p.begin();
            list.replay(graph);
            list.wait();
            p.verify(KERNELS);
        }
    });
}

#[test]
fn the_record_of_a_replay_leads_to_its_call() {
    ours(|p| {
        let parts = Forked::capture(Gpu::open());
        let graph = parts.source.instantiate();
        let records = p.trace(&[view::KERNEL, view::DRIVER_API], || parts.run(graph));
        assert_eq!(records.names(), [GRAPH]);
        let (whole, call) = (records.operations()[0], records.calls()[0]);
        assert_eq!(p.api_name(call.group, call.api), Ok("zeCommandListAppendGraphExt"));
        assert_eq!((whole.correlation, whole.thread), (call.correlation, call.thread));
    });
}

#[test]
fn a_list_whose_appends_were_seen_counts_each_operation_as_lost() {
    case().env("PTI_COLLECTION_MODE", "1").ours(|p| {
        p.start(&[]);
        let gpu = Gpu::open();
        let (queue, kernel) = (gpu.queue(), gpu.kernel("Square"));
        let list = gpu.closed_list(|list| (0..5).for_each(|_| list.launch(kernel)));
        p.begin();
        (0..3).for_each(|_| queue.run(list));
        assert_eq!(p.take().names(), [LIST; 3]);
        assert_eq!(p.losses(), [(loss::BUILT_BEFORE_TRACING, 15)]);
    });
}
