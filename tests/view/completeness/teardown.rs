//! Objects and threads that end with results unread.

use crate::devices::*;
use harness::prelude::*;

#[test]
fn a_list_a_queue_or_a_context_is_destroyed() {
    let endings: [fn(Gpu, List, List, Queue); 5] = [
        |_, immediate, _, _| immediate.destroy(),
        |_, _, regular, _| regular.destroy(),
        |_, _, regular, _| regular.reset(),
        |_, _, _, queue| queue.destroy(),
        |gpu, immediate, regular, queue| {
            immediate.destroy();
            regular.destroy();
            queue.destroy();
            gpu.context.destroy();
        },
    ];
    on_each_device(|p| {
        let first = Gpu::open();
        p.begin();
        for end in endings {
            let gpu = first.in_new_context();
            let (immediate, queue, kernel) =
                (gpu.immediate_list(), gpu.queue(), gpu.kernel("Square"));
            let regular = gpu.closed_list(|list| list.launch(kernel));
            immediate.launch(kernel);
            queue.execute(&[regular]);
            assert!(p.device().wait_idle());
            kernel.destroy();
            end(gpu, immediate, regular, queue);
            p.verify(2);
        }
    });
}

#[test]
fn a_destroyed_context_takes_the_librarys_objects_with_it() {
    on(each_profile(), |p| {
        let first = Gpu::open();
        p.begin();
        let before = p.device().live_objects();
        let gpu = first.in_new_context();
        let (queue, kernel) = (gpu.queue(), gpu.kernel("Square"));
        let list = gpu.closed_list(|list| list.launch(kernel));
        p.device().pause();
        queue.execute(&[list]);
        queue.execute(&[list]);
        p.device().resume();
        queue.wait();
        list.destroy();
        queue.destroy();
        kernel.destroy();
        gpu.context.destroy();
        assert_eq!(p.device().live_objects(), before);
        p.verify_or_lost(2, loss::OVERWRITTEN);
    });
}

#[test]
fn the_appending_thread_exits() {
    on_each_device(|p| {
        let gpu = Gpu::open();
        let (list, gate, kernel) = (gpu.immediate_list(), gpu.gate(), gpu.kernel("Square"));
        p.begin();
        p.enable_all(&[view::DRIVER_API]);
        let launch = || {
            list.after(gate).launch(kernel);
            host::thread_id()
        };
        let threads: Vec<_> = (0..50).map(|_| host::on_new_thread(launch)).collect();
        gate.signal();
        list.wait();
        let records = p.verify(50);
        assert_eq!(
            Vec::from_iter(records.operations().iter().map(|kernel| kernel.thread)),
            threads
        );
        assert_eq!(records.calls().len(), 52);
    });
}

#[test]
fn handles_are_reused_between_two_profiles() {
    on(each_profile(), |p| {
        let first = Gpu::open();
        for round in 0..12 {
            // Each object is likely to get the handle of one that was of another sort.
            let gpu = first.on_device(round % 2).in_new_context();
            let name = format!("Round{round}");
            let (kernel, queue) = (gpu.kernel(&name), gpu.queue());
            let pool = gpu.event_pool([EventKind::Plain, EventKind::Timestamp][round / 2 % 2], 1);
            let is_immediate = round % 3 == 0;
            let list = if is_immediate { gpu.immediate_list() } else { gpu.regular_list(0) };
            let event = pool.event(0);
            p.begin();
            list.signalling(event).launch(kernel);
            if !is_immediate {
                list.close();
                queue.execute(&[list]);
            }
            assert!(p.device().wait_idle());
            p.disable_all(view::OPERATIONS);
            let records = p.verify(1);
            let kernel_record = records.operations()[0];
            assert_eq!(
                (kernel_record.name, kernel_record.device.handle),
                (&*name, gpu.device.handle())
            );
            list.destroy();
            queue.destroy();
            event.destroy();
            pool.destroy();
            kernel.destroy();
            gpu.context.destroy();
        }
    });
}
