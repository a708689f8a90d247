//! The layouts of 0.x, and its buffers.

use crate::{LAST_RELEASE, compare_old};
use harness::prelude::*;

/// A kernel, a copy, a fill and a copy between devices.
fn one_of_each(gpu: Gpu) -> impl Fn(List) {
    let (kernel, host, device) = (gpu.kernel("Square"), gpu.host_memory(64), gpu.device_memory(64));
    let peer = gpu.on_device(1).device_memory(64);
    move |list| {
        list.launch(kernel);
        list.copy(host, device);
        list.fill(device, &[0]);
        list.copy(peer, device);
    }
}

#[test]
fn operations_calls_and_waits_have_their_old_layouts() {
    let views = [view::OPERATIONS, &[view::SYNCHRONIZATION, view::DRIVER_API, view::EXTERNAL]];
    compare_old(|p| {
        let gpu = Gpu::open();
        let (list, queue, append) = (gpu.immediate_list(), gpu.queue(), one_of_each(gpu));
        p.push_external_id(2, 20);
        let records = p.observe(&views.concat(), || {
            append(list);
            list.barrier();
            list.wait();
            queue.run(gpu.closed_list(&append));
        });
        let kinds: Vec<_> = records.operations().iter().map(|operation| operation.kind).collect();
        assert_eq!(kinds, view::OPERATIONS.repeat(2));
    });
}

#[test]
fn old_records_carry_the_times_of_what_the_device_ran() {
    case().old(LAST_RELEASE).ours(|p| {
        let gpu = Gpu::open();
        let list = gpu.immediate_list();
        p.begin();
        one_of_each(gpu)(list);
        list.wait();
        p.verify(4);
    });
}

#[test]
fn a_buffer_of_168_bytes_holds_any_record() {
    compare_old(|p| {
        let gpu = Gpu::open();
        let list = gpu.immediate_list();
        buffers::offer(Offer::Bytes(167));
        assert_eq!(buffers::install(**p), code::BAD_ARGUMENT);
        buffers::offer(Offer::Bytes(168));
        p.start(view::OPERATIONS);
        one_of_each(gpu)(list);
        list.wait();
        assert_eq!(p.flush(), code::SUCCESS);
        let mut used: Vec<_> = buffers::take_deliveries().iter().map(|full| full.used).collect();
        used.retain(|used| *used > 0);
        assert_eq!(used, [168, 136, 136, 168]);
    });
}

#[cfg(unix)]
#[test]
fn a_collective_has_56_bytes() {
    use harness::itt::{Domain, ONECCL, UNSIGNED_64};
    // A user of 0.17 names the library to oneCCL himself.
    let case = case().old(LAST_RELEASE).env("INTEL_LIBITTNOTIFY64", "libpti_view.so.0");
    case.compare(|p| {
        let ccl = Domain::new(p, ONECCL).connect();
        p.start(&[view::COMMUNICATION]);
        for name in [c"allreduce", c"broadcast"] {
            ccl.task(name, || {
                for (key, value) in [(c"send_size", 10), (c"recv_size", 20), (c"comm_id", 30)] {
                    ccl.add(key, UNSIGNED_64, &[value]);
                }
            });
        }
        assert_eq!(p.flush(), code::SUCCESS);
        let [delivery] = &buffers::take_deliveries()[..] else { panic!("one buffer is enough") };
        let records = Records(delivery.records.clone());
        let last = records.communications()[1];
        let found = (delivery.used, last.name, last.sent_bytes, last.communicator);
        assert_eq!(found, (2 * 56, "broadcast", 10, 30));
        p.note_records(&records);
    });
}

#[test]
fn the_classes_of_driver_calls_have_one_more_member() {
    compare_old(|p| {
        let gpu = Gpu::open();
        let (list, queue, append) = (gpu.immediate_list(), gpu.queue(), one_of_each(gpu));
        for class in [class::GPU_OPERATIONS, class::HOST_SYNCHRONIZATION] {
            p.observe(&[view::DRIVER_API], || {
                p.filter_driver_class(1, class, group::LEVEL_ZERO);
                append(list);
                list.barrier();
                list.wait();
            });
        }
        let records = p.trace(&[view::DRIVER_API], || {
            p.filter_driver_class(1, class::GPU_OPERATIONS, group::LEVEL_ZERO);
            queue.run(gpu.closed_list(|_| {}));
        });
        assert_eq!(records.calls().len(), p.either(Difference::WiderClass, 1, 0));
    });
}

#[test]
fn a_wait_for_a_queue_names_its_context() {
    compare_old(|p| {
        let gpu = Gpu::open();
        let records = p.trace(&[view::SYNCHRONIZATION], || {
            gpu.queue().run(gpu.closed_list(|list| list.barrier()));
        });
        let wait = records.synchronizations().into_iter().find(|wait| !wait.is_barrier()).unwrap();
        let context = gpu.context.raw().addr();
        assert_eq!(wait.context, p.either(Difference::QueueWaitContext, context, 0));
    });
}
