//! Every way of waiting, and none.

use crate::devices::*;
use harness::prelude::*;
use std::time::Duration;

#[test]
fn every_wait_on_an_immediate_list() {
    let waits: [fn(Gpu, List, Event); 5] = [
        |_, _, event| event.wait(),
        |_, _, event| event.poll(),
        |_, _, event| host::on_new_thread(|| event.wait()),
        |_, list, _| list.wait(),
        |gpu, _, _| gpu.device.wait(),
    ];
    on_each_device(|p| {
        let gpu = Gpu::open();
        let (list, kernel, memory) =
            (gpu.immediate_list(), gpu.kernel("Square"), gpu.host_memory(8));
        p.begin();
        for wait in waits {
            let event = gpu.gate();
            list.launch(kernel);
            list.fill(memory, &[1]);
            list.signalling(event).launch(kernel);
            wait(gpu, list, event);
            p.verify(3);
        }
    });
}

#[test]
fn every_wait_on_a_queue() {
    let waits: [fn(Gpu, Queue, Fence, Event); 6] = [
        |_, _, _, event| event.wait(),
        |_, _, _, event| event.poll(),
        |_, _, fence, _| fence.wait(),
        |_, _, fence, _| fence.poll(),
        |_, queue, _, _| queue.wait(),
        |gpu, _, _, _| gpu.device.wait(),
    ];
    on_each_device(|p| {
        let gpu = Gpu::open();
        let (queue, kernel) = (gpu.queue(), gpu.kernel("Square"));
        p.begin();
        for wait in waits {
            let (fence, event) = (queue.fence(), gpu.gate());
            let first = gpu.closed_list(|list| list.launch(kernel));
            let second = gpu.closed_list(|list| {
                list.launch(kernel);
                list.signalling(event).launch(kernel);
            });
            queue.execute_with_fence(&[first, second], fence);
            wait(gpu, queue, fence, event);
            p.verify(3);
        }
    });
}

#[test]
fn with_no_wait_a_disable_or_a_flush_collects() {
    for disable_first in [false, true] {
        on_each_device(|p| {
            let gpu = Gpu::open();
            let (kernel, memory) = (gpu.kernel("Square"), gpu.device_memory(64));
            p.begin();
            gpu.immediate_list().launch(kernel);
            gpu.unordered_immediate_list().launch(kernel);
            gpu.on_copy_engine().immediate_list().fill(memory, &[1]);
            gpu.queue().execute(&[gpu.closed_list(|list| list.launch(kernel))]);
            assert!(p.device().wait_idle());
            if disable_first {
                p.disable_all(view::OPERATIONS);
            }
            p.verify(4);
        });
    }
}

#[test]
fn work_that_finishes_after_the_disable_comes_with_a_later_flush() {
    on_each_device(|p| {
        let gpu = Gpu::open();
        let (list, gate, kernel) = (gpu.immediate_list(), gpu.gate(), gpu.kernel("Square"));
        p.begin();
        list.after(gate).launch(kernel);
        p.disable_all(view::OPERATIONS);
        p.verify(0);
        gate.signal();
        list.wait();
        list.destroy();
        p.verify(1);
    });
}

#[test]
fn a_blocked_command_does_not_hide_later_ones() {
    on(each_profile(), |p| {
        let gpu = Gpu::open();
        let (blocked, gate, kernel) = (gpu.immediate_list(), gpu.gate(), gpu.kernel("Square"));
        p.begin();
        blocked.after(gate).launch(kernel);
        let free = gpu.on_device(1).immediate_list();
        free.launch(gpu.on_device(1).kernel("Free"));
        free.wait();
        assert_eq!(p.verify(1).names(), ["Free"]);
        gate.signal();
        blocked.wait();
        p.verify(1);
    });
}

#[test]
fn many_operations_in_flight_waited_for_in_reverse() {
    ours(|p| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.unordered_immediate_list(), gpu.kernel("Square"));
        let pool = gpu.event_pool(EventKind::Plain, 5000);
        let events: Vec<_> = (0..5000).map(|index| pool.event(index)).collect();
        p.begin();
        p.device().pause();
        events.iter().for_each(|&event| list.signalling(event).launch(kernel));
        p.device().resume();
        let polls = || {
            let calls = ["zeEventQueryStatus", "zeEventQueryKernelTimestamp"];
            calls.map(|call| p.device().call_count(call)).iter().sum::<u64>()
        };
        let before = polls();
        events.iter().rev().for_each(|event| event.wait());
        p.verify(5000);
        assert!(polls() - before < 20 * 5000, "the waits cost {} polls", polls() - before);
    });
}

#[test]
fn a_list_that_nobody_waits_on_does_not_hoard_events() {
    case().env(settings::ENGINE, "on_append").env(settings::KERNEL_NS, "0").ours(|p| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        p.begin();
        (0..20_000).for_each(|_| list.launch(kernel));
        let events = p.device().live_objects().events;
        assert!(events < 5000, "{events} events are alive");
        p.verify(20_000);
    });
}

#[test]
fn finished_work_arrives_with_no_call_at_all() {
    ours(|p| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        buffers::offer(Offer::Bytes(192));
        p.begin();
        (0..3).for_each(|_| list.launch(kernel));
        let arrived = || !buffers::take_records().operations().is_empty();
        assert!(host::wait_at_most(Duration::from_secs(30), arrived));
    });
}

#[test]
fn a_first_init_after_the_enable_does_not_stop_tracing() {
    let launch = |gpu: Gpu| {
        let list = gpu.immediate_list();
        list.launch(gpu.kernel("Square"));
        list.wait();
    };
    for profile in ["bmg", "pvc", "traps"] {
        for sysman in ["", "0"] {
            let case = case().env(settings::PROFILE, profile);
            let case =
                if sysman.is_empty() { case } else { case.env("PTI_SYSMAN_ZESINIT", sysman) };
            case.ours(|p| {
                p.begin();
                launch(Gpu::open());
                launch(Gpu::open_with_init_drivers());
                if sysman.is_empty() {
                    ze!(zesInit(0));
                }
                launch(Gpu::open());
                p.verify(3);
            });
        }
    }
    case().env(settings::PROFILE, "pvc").compare(|p| {
        let records = p.trace(&[view::KERNEL], || {
            ze!(zesInit(0));
            launch(Gpu::open());
        });
        assert_eq!(records.operations().len(), p.either(Difference::LateInit, 1, 0));
    });
}
