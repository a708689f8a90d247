//! The life of an operation, from its append to its record.

use harness::prelude::*;

const VIEWS: &[u32] = &[view::KERNEL, view::COPY, view::DRIVER_API];

#[test]
fn immediate_lists_with_each_kind_of_event() {
    for made_under_tracing in [false, true] {
        compare(|p| {
            if made_under_tracing {
                p.start(&[view::KERNEL]);
            }
            let gpu = Gpu::open();
            let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
            for event in EventKind::ALL.map(|kind| gpu.event(kind)) {
                let records = p.observe(VIEWS, || {
                    list.signalling(event).launch(kernel);
                    event.wait();
                    list.wait();
                });
                assert_eq!(records.operations()[0].queue, list.handle());
            }
        });
    }
}

#[test]
fn each_execution_of_a_regular_list_repeats_its_ids() {
    compare(|p| {
        let gpu = Gpu::open();
        let (kernel, memory) = (gpu.kernel("Square"), gpu.device_memory(64));
        let (queue, other_queue, immediate) = (gpu.queue(), gpu.queue(), gpu.immediate_list());
        let records = p.observe(VIEWS, || {
            let list = gpu.closed_list(|list| {
                list.launch(kernel);
                list.copy(memory, Memory::unregistered(64));
            });
            queue.run(list);
            host::on_new_thread(|| other_queue.run(list));
            immediate.execute(list);
            immediate.wait();
        });
        let mut kernels = records.operations();
        kernels.retain(|operation| operation.kind == view::KERNEL);
        kernels.sort_by_key(|kernel| kernel.start);
        assert_eq!(kernels.len(), 3);
        assert!(kernels.is_sorted_by(|a, b| a.submit < b.submit && a.id == b.id));
    });
}

#[test]
fn a_reset_list_forgets_its_operations() {
    compare(|p| {
        let gpu = Gpu::open();
        let (queue, first, second) = (gpu.queue(), gpu.kernel("First"), gpu.kernel("Second"));
        let records = p.observe(VIEWS, || {
            let list = gpu.closed_list(|list| list.launch(first));
            queue.run(list);
            list.reset();
            queue.run(list.build(|list| list.launch(second)));
            gpu.closed_list(|never_run| never_run.launch(first)).destroy();
        });
        assert_eq!(records.names(), ["First", "Second"]);
    });
}

#[test]
fn a_list_built_before_tracing_gives_none_of_its_kernels() {
    compare(|p| {
        let gpu = Gpu::open();
        let (queue, kernel) = (gpu.queue(), gpu.kernel("Square"));
        let list = gpu.closed_list(|list| list.launch(kernel));
        let mut records = p.trace(VIEWS, || queue.run(list));
        let names = p.either(Difference::WholeRuns, vec!["[command list]"], vec![]);
        assert_eq!(records.names(), names);
        records.0.retain(|record| !matches!(record, Record::Operation(_)));
        p.note_records(&records);
    });
}

#[test]
fn a_reused_event_keeps_each_operation_apart() {
    compare(|p| {
        let records = p.observe(VIEWS, || {
            let gpu = Gpu::open();
            let (list, event) = (gpu.unordered_immediate_list(), gpu.event(EventKind::Timestamp));
            for name in ["First", "Second", "Third"] {
                list.signalling(event).launch(gpu.kernel(name));
                event.wait();
                event.reset();
            }
        });
        assert_eq!(records.names(), ["First", "Second", "Third"]);
    });
}

#[test]
fn flush_collects_what_has_finished() {
    compare(|p| {
        let gpu = Gpu::open();
        p.start(&[view::KERNEL]);
        gpu.immediate_list().launch(gpu.kernel("Square"));
        p.device().wait_idle();
        assert_eq!(p.take().operations().len(), p.either(Difference::FlushCollects, 1, 0));
    });
}

#[test]
fn the_views_at_the_append_decide() {
    compare(|p| {
        let gpu = Gpu::open();
        let (list, gate, memory) = (gpu.immediate_list(), gpu.gate(), gpu.device_memory(64));
        p.start(&[view::KERNEL, view::COPY]);
        list.after(gate).launch(gpu.kernel("Square"));
        list.fill(memory, &[1]);
        p.enable_all(&[view::FILL]);
        p.disable_all(&[view::KERNEL]);
        gate.signal();
        list.wait();
        let name =
            p.either(Difference::DecidedAtAppend, "Square", "zeCommandListAppendMemoryFill(M2D)");
        assert_eq!(p.take().names(), [name]);
    });
}

#[test]
fn a_fence_wait_finds_all_of_its_operations() {
    compare(|p| {
        let gpu = Gpu::open();
        let (queue, kernel) = (gpu.queue(), gpu.kernel("Square"));
        let records = p.trace(&[view::KERNEL], || {
            let fence = queue.fence();
            let list = gpu.closed_list(|list| (0..3).for_each(|_| list.launch(kernel)));
            queue.execute_with_fence(&[list], fence);
            fence.wait();
        });
        assert_eq!(records.operations().len(), p.either(Difference::FenceWait, 3, 1));
    });
}

#[test]
fn a_list_executed_twice_before_a_wait_accounts_for_both_executions() {
    compare(|p| {
        let gpu = Gpu::open();
        let (queue, kernel) = (gpu.queue(), gpu.kernel("Square"));
        let records = p.trace(&[view::KERNEL], || {
            let list = gpu.regular_list(0).build(|list| list.launch(kernel));
            p.device().pause();
            queue.execute(&[list]);
            queue.execute(&[list]);
            p.device().resume();
            queue.wait();
        });
        let lost = if p.is_ours() { p.lost(loss::OVERWRITTEN) } else { 0 };
        let accounted = records.operations().len() as u64 + lost;
        assert_eq!(accounted, p.either(Difference::ExecutedTwice, 2, 1));
    });
}

#[test]
fn destroying_the_context_keeps_its_records() {
    compare(|p| {
        let gpu = Gpu::open();
        let records = p.trace(&[view::KERNEL], || {
            gpu.immediate_list().launch(gpu.kernel("Square"));
            p.device().wait_idle();
            gpu.context.destroy();
        });
        assert_eq!(records.operations().len(), p.either(Difference::ContextDestroyed, 1, 0));
    });
}

#[test]
fn the_programs_event_keeps_the_kernels_timestamps() {
    case().env(settings::KERNEL_NS, "200000000").compare(|p| {
        let gpu = Gpu::open();
        let (list, event) = (gpu.immediate_list(), gpu.event(EventKind::CounterTimestamp));
        p.start(&[view::KERNEL]);
        list.signalling(event).launch(gpu.kernel("Square"));
        list.wait();
        let (ticks, per_second) = (event.ticks(), gpu.device.properties().timerResolution);
        let milliseconds = (ticks.kernelEnd - ticks.kernelStart) * 1000 / per_second;
        assert_eq!(milliseconds >= 199, p.either(Difference::ProgramTimestamps, true, false));
    });
}

/// The emulated GPU cannot tell whether a kernel has an event.
#[test]
fn a_disable_from_any_thread_ends_the_interception() {
    case().software_only().compare(|p| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        p.start(&[view::KERNEL]);
        host::on_new_thread(|| p.disable_all(&[view::KERNEL]));
        p.device().log_ground_truth(true);
        list.launch(kernel);
        list.wait();
        let has_an_event = p.device().take_ground_truth()[0].signal_event != 0;
        assert_eq!(has_an_event, p.either(Difference::DisableFromAnyThread, false, true));
        assert!(p.take().0.is_empty());
    });
}

#[test]
fn a_replayed_graph_gives_its_operations_each_time() {
    compare(|p| {
        let gpu = Gpu::open();
        let (list, kernel, memory) =
            (gpu.immediate_list(), gpu.kernel("Square"), gpu.device_memory(64));
        let records = p.trace(VIEWS, || {
            let graph = list.capture(|| {
                list.launch(kernel);
                list.copy(memory, Memory::unregistered(64));
            });
            let graph = graph.instantiate();
            for _ in 0..2 {
                list.replay(graph);
                list.wait();
            }
        });
        p.note("names", records.names());
        let replay = p.driver_api_id("zeCommandListAppendGraphExt");
        let mut replays = records.calls();
        replays.retain(|call| call.api == replay);
        assert_eq!((records.operations().len(), replays.len()), (4, 2));
        for operation in records.operations() {
            let is_linked = replays.iter().any(|call| call.correlation == operation.correlation);
            let (ours, intel) = ((true, list.handle(), [0; 2]), (false, 0, [u32::MAX; 2]));
            let expected = p.either(Difference::GraphRecords, ours, intel);
            assert_eq!((is_linked, operation.queue, operation.engine), expected);
        }
    });
}
