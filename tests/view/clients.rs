//! The call sequences and buffer rules of the profilers that use PTI.

use harness::prelude::*;
use std::collections::BTreeMap;

const CUSTOM_0: u32 = 2;

const KINETO_VIEWS: &[u32] = &[
    view::KERNEL,
    view::COPY,
    view::FILL,
    view::EXTERNAL,
    view::RUNTIME_API,
    view::DRIVER_API,
    view::OVERHEAD,
    view::SYNCHRONIZATION,
    view::COMMUNICATION,
];

/// One profile as PyTorch's Kineto takes it. Gives the operator of each device operation.
fn kineto_profile(p: &Probe, work: impl FnOnce()) -> Vec<(u64, &'static str)> {
    buffers::offer(Offer::Bytes(4 << 20));
    let opened = host::real_clock();
    p.start(KINETO_VIEWS);
    assert_eq!(p.filter_runtime_class(1, class::GPU_OPERATIONS, group::ALL), code::SUCCESS);
    work();
    p.disable_all(KINETO_VIEWS);
    let closed = host::real_clock();
    assert!(buffers::lent() > 0, "with no buffer out, Kineto would skip the flush");
    assert_eq!((p.flush(), buffers::lent()), (code::SUCCESS, 0));

    // It reads the buffers in address order, in one pass.
    let mut deliveries = buffers::take_deliveries();
    deliveries.sort_by_key(|delivery| delivery.address);
    let (mut operators, mut calls, mut linked) = (BTreeMap::new(), BTreeMap::new(), Vec::new());
    for record in deliveries.into_iter().flat_map(|delivery| delivery.records) {
        match record {
            Record::External(id) => _ = operators.insert(id.correlation, id.id),
            Record::Call(call) => {
                assert!(p.api_name(call.group, call.api).is_ok());
                assert!(calls.insert(call.correlation, call.start).is_none(), "a repeated id");
            }
            Record::Synchronization(wait) => assert!(p.api_name(wait.group, wait.api).is_ok()),
            Record::Operation(o) => {
                let times = [opened, calls[&o.correlation], o.start, o.end, closed];
                assert!(times.is_sorted(), "Kineto would drop or flag {o:?}");
                linked.push((operators[&o.correlation], o.name));
            }
            _ => {}
        }
    }
    linked.sort();
    linked
}

fn operator(p: &Probe, id: u64, work: impl FnOnce()) {
    assert_eq!(p.push_external_id(CUSTOM_0, id), code::SUCCESS);
    work();
    assert_eq!(p.pop_external_id(CUSTOM_0, None), code::SUCCESS);
}

#[test]
fn kineto_links_each_operation_to_its_operator() {
    // An operation's start lies well clear of its call, even by Intel's arithmetic.
    case().env(settings::ENGINE, "on_sync").compare(|p| {
        assert_eq!(p.local_available(), code::SUCCESS);
        let gpu = Gpu::open_with_init_drivers();
        let (list, forward, backward) =
            (gpu.immediate_list(), gpu.kernel("Forward"), gpu.kernel("Backward"));
        let (host, device) = (Memory::unregistered(64), gpu.device_memory(64));
        for _ in 0..3 {
            let linked = kineto_profile(p, || {
                operator(p, 1, || list.copy(device, host));
                operator(p, 2, || list.launch(forward));
                host::on_new_thread(|| operator(p, 3, || list.launch(backward)));
                operator(p, 4, || list.fill(device, &[0]));
                operator(p, 5, || list.copy(host, device));
                list.wait();
            });
            assert_eq!(linked.len(), 5);
            p.note("profile", linked);
        }
    });
}

#[test]
fn kineto_keeps_the_link_when_another_thread_collects() {
    case().env(settings::KERNEL_NS, "0").ours(|p| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        for _ in 0..5 {
            let linked = kineto_profile(p, || {
                // Overhead records would fill a second buffer, and a call may then be read late.
                p.disable_all(&[view::OVERHEAD]);
                std::thread::scope(|scope| {
                    let launcher = scope.spawn(|| {
                        (1..=3000).for_each(|id| operator(p, id, || list.launch(kernel)))
                    });
                    for _ in (0..3000).take_while(|_| !launcher.is_finished()) {
                        gpu.device.wait();
                    }
                });
                list.wait();
            });
            assert!(linked.iter().map(|link| link.0).eq(1..=3000));
        }
    });
}

/// Gives the external ids that precede each device record in its own buffer.
fn ids_within_buffers() -> Vec<Vec<u64>> {
    let mut found = Vec::new();
    for delivery in buffers::take_deliveries() {
        let mut ids = BTreeMap::<u32, Vec<u64>>::new();
        for record in delivery.records {
            let correlation = match record {
                Record::External(id) => {
                    ids.entry(id.correlation).or_default().push(id.id);
                    continue;
                }
                Record::Operation(operation) => operation.correlation,
                Record::Synchronization(wait) if wait.is_barrier() => wait.correlation,
                _ => continue,
            };
            found.push(ids.get(&correlation).cloned().unwrap_or_default());
        }
    }
    found.sort();
    found
}

#[test]
fn a_device_record_finds_its_external_ids_once_in_its_own_buffer() {
    const VIEWS: &[u32] = &[1, 3, 7, 8, 9, 10, 11];
    case().env(settings::KERNEL_NS, "0").ours(|p| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        let (near, far) = (gpu.device_memory(64), gpu.on_device(1).device_memory(64));
        p.push_external_id(CUSTOM_0 + 1, 9999);
        for (size, geometry) in [(272, 1), (1000, 0), (1000, 1), (1 << 16, 0)] {
            buffers::offer(Offer::Bytes(size));
            p.start(VIEWS);
            p.enable_launch_geometry(geometry);
            for id in 0..1000 {
                operator(p, id, || match id % 5 {
                    0 => list.launch(kernel),
                    1 => list.fill(near, &[0]),
                    2 => list.copy(far, near),
                    3 => list.copy(near, near),
                    _ => list.barrier(),
                });
            }
            list.wait();
            p.enable_launch_geometry(0);
            p.disable_all(VIEWS);
            p.flush();
            assert!(ids_within_buffers().into_iter().eq((0..1000).map(|id| vec![id, 9999])));
        }
    });
}

#[test]
fn a_buffer_with_no_room_for_both_gets_the_device_record_alone() {
    ours(|p| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        buffers::offer(Offer::Bytes(192));
        let records = p.trace(&[view::KERNEL, view::DRIVER_API, view::EXTERNAL], || {
            (0..10).for_each(|id| operator(p, id, || list.launch(kernel)));
            list.wait();
        });
        assert_eq!((records.externals().len(), records.operations().len()), (10, 10));
    });
}

#[test]
fn a_list_keeps_its_external_id_through_a_long_profile_in_bounded_memory() {
    const KINDS: u32 = 50;
    case().env(settings::KERNEL_NS, "0").timeout(300).ours(|p| {
        let gpu = Gpu::open();
        let (queue, busy, kernel) = (gpu.queue(), gpu.immediate_list(), gpu.kernel("Square"));
        p.start(&[view::KERNEL, view::DRIVER_API, view::EXTERNAL]);
        let list = gpu.closed_list(|list| operator(p, 7, || list.launch(kernel)));
        // Each round has 50,000 ids.
        let round = |_| {
            (0..KINDS).for_each(|kind| _ = p.push_external_id(kind, 1));
            (0..1000).for_each(|_| busy.launch(kernel));
            (0..KINDS).for_each(|kind| _ = p.pop_external_id(kind, None));
            busy.wait();
            p.take();
            queue.run(list);
            p.flush();
            assert_eq!(ids_within_buffers(), [[7]]);
        };
        (0..6).for_each(round);
        let before = host::heap_bytes();
        (0..10).for_each(round);
        let growth = host::heap_bytes().saturating_sub(before);
        assert!(growth < 1 << 20, "the heap grew by {growth} bytes");
    });
}

#[test]
fn an_external_id_is_in_the_same_buffer_as_its_call() {
    ours(|p| {
        let gpu = Gpu::open();
        buffers::offer(Offer::Bytes(1000));
        p.start(&[view::DRIVER_API, view::EXTERNAL]);
        (2..=4).for_each(|kind| _ = p.push_external_id(kind, 1));
        (0..200).for_each(|_| _ = gpu.device.properties());
        p.flush();
        let deliveries = buffers::take_deliveries();
        assert!(deliveries.iter().all(|delivery| delivery.records.len() % 4 == 0));
        assert_eq!(deliveries.iter().map(|delivery| delivery.records.len()).sum::<usize>(), 800);
    });
}

/// oneAPI.jl loads the library when its queues already exist, and sets callbacks only once.
#[test]
fn julia_profiles_a_running_program_again_and_again() {
    const VIEWS: &[u32] = &[view::KERNEL, view::COPY, view::FILL, view::DRIVER_API];
    compare(|p| {
        let gpu = Gpu::open();
        let (queue, kernel, memory) = (gpu.queue(), gpu.kernel("vadd"), gpu.device_memory(64));
        queue.run(gpu.closed_list(|list| list.launch(kernel)));
        buffers::offer(Offer::Bytes(1 << 20));
        p.start(&[]);
        for _ in 0..3 {
            assert!(p.take().0.is_empty());
            p.enable_all(VIEWS);
            let opened = p.timestamp();
            let gate = gpu.gate();
            let list = gpu.closed_list(|list| {
                list.after(gate).fill(memory, &[1]);
                list.launch(kernel);
                list.copy(Memory::unregistered(64), memory);
            });
            queue.execute(&[list]);
            assert_eq!(ze!(zeCommandQueueSynchronize(queue.raw(), 0)), ZE_RESULT_NOT_READY);
            gate.signal();
            queue.wait();
            list.destroy();
            let closed = p.timestamp();
            p.disable_all(VIEWS);
            let records = p.take();
            assert_eq!(records.operations().len(), 3);
            assert!(records.operations().iter().all(|o| opened < o.start && o.end < closed));
            assert!(records.calls().iter().any(|call| call.result == ZE_RESULT_NOT_READY));
            p.note_records(&records);
        }
    });
}

/// Triton's Proton flushes in a loop with the views on.
#[test]
fn an_idle_flush_takes_no_buffer() {
    compare(|p| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        p.start(&[view::KERNEL, view::FILL, view::COPY]);
        list.launch(kernel);
        list.wait();
        (0..101).for_each(|_| _ = p.flush());
        p.note("buffers", (buffers::requests(), buffers::take_deliveries().len()));
    });
}
