//! What commands do, and in which order.

use crate::*;
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

#[test]
fn copies_fills_and_images_move_the_right_bytes() {
    on_each_engine(|gpu, device| {
        let list = gpu.immediate_list();
        let [numbers, filled, boxed, pixels] = [(); 4].map(|()| gpu.host_memory(16));
        let [image, other] = [(); 2].map(|()| gpu.image(ZE_IMAGE_FORMAT_LAYOUT_16, 4, 2));
        numbers.write(&(1..=16).collect::<Vec<_>>());
        list.fill(filled.first(14), &[7, 8]);
        list.copy_with_parameters(filled, numbers.first(3));
        list.copy_region(boxed, numbers, [1, 2, 2], 4);
        list.write_image(image, numbers, [4, 2]);
        list.copy_image_region(other, image, [1, 2]);
        list.read_image(pixels, other, [2, 2]);
        list.wait();
        assert_eq!(filled.read(), [1, 2, 3, 8, 7, 8, 7, 8, 7, 8, 7, 8, 7, 8, 0, 0]);
        assert_eq!(boxed.read(), [1, 0, 0, 0, 5, 0, 0, 0, 9, 0, 0, 0, 13, 0, 0, 0]);
        assert_eq!(pixels.first(8).read(), [1, 2, 0, 0, 9, 10, 0, 0]);
        use CommandKind::*;
        let truth: Vec<_> = device.take_ground_truth().iter().map(|c| (c.kind, c.bytes)).collect();
        let images = [16, 4, 8].map(|bytes| (ImageCopy, bytes));
        assert_eq!(truth, [[(Fill, 14), (Copy, 3), (CopyRegion, 4)], images].concat());
    });
}

#[test]
fn a_wait_holds_back_all_that_follows_on_its_list_and_nothing_else() {
    on_each_engine(|gpu, device| {
        let (held, free) = (gpu.unordered_immediate_list(), gpu.on_device(1).immediate_list());
        let (gate, done) = (gpu.gate(), gpu.gate());
        held.wait_on_event(gate);
        held.signalling(done).launch(gpu.kernel("Held"));
        free.launch(gpu.kernel("Free"));
        assert!(!device.wait_idle());
        assert_eq!(
            (finished(device), done.wait_for(1_000_000)),
            (vec!["Free"], ZE_RESULT_NOT_READY)
        );
        std::thread::scope(|scope| {
            scope.spawn(|| done.wait());
            free.signal_event(gate);
        });
        assert_eq!(finished(device), ["Held"]);
    });
}

#[test]
fn only_lists_that_are_not_in_order_finish_out_of_order() {
    on_each_engine(|gpu, device| {
        let [a, b, c] = ["A", "B", "C"].map(|name| gpu.kernel(name));
        for (flags, order) in
            [(ZE_COMMAND_LIST_FLAG_IN_ORDER, ["A", "B", "C"]), (0, ["A", "C", "B"])]
        {
            gpu.queue().run(gpu.regular_list(flags).build(|list| {
                list.launch(a);
                list.barrier();
                list.launch(b);
                list.launch(c);
            }));
            assert_eq!(finished(device), order);
        }
    });
}

#[test]
fn on_sync_runs_no_more_than_is_waited_for() {
    with(&[ON_SYNC], |gpu, device| {
        let (list, first, second) = (gpu.immediate_list(), gpu.gate(), gpu.gate());
        list.signalling(first).launch(gpu.kernel("First"));
        list.signalling(second).launch(gpu.kernel("Second"));
        assert_eq!([first.status(), first.wait_for(0)], [ZE_RESULT_NOT_READY; 2]);
        first.wait();
        assert_eq!(finished(device), ["First"]);
        gpu.device.wait();
        assert_eq!(finished(device), ["Second"]);
    });
}

#[test]
fn a_regular_list_runs_at_each_execution() {
    on_each_engine(|gpu, device| {
        let (queue, immediate, kernel) = (gpu.queue(), gpu.immediate_list(), gpu.kernel("Square"));
        let (list, fence, done) =
            (gpu.closed_list(|list| list.launch(kernel)), queue.fence(), gpu.gate());
        queue.execute_with_fence(&[list, list], fence);
        fence.wait();
        fence.reset();
        assert_eq!(ze!(zeFenceQueryStatus(fence.raw())), ZE_RESULT_NOT_READY);
        immediate.signalling(done).execute(list);
        done.wait();
        let truth: Vec<_> = device.take_ground_truth().iter().map(|c| (c.list, c.queue)).collect();
        assert_eq!(
            truth,
            [queue.handle(), queue.handle(), immediate.handle()].map(|ran| (list.handle(), ran))
        );
        list.reset();
        list.close();
        queue.run(list);
        assert_eq!(device.take_ground_truth(), []);
    });
}

#[test]
fn a_wait_on_a_counter_based_event_is_bound_at_its_append() {
    on_each_engine(|gpu, device| {
        let [first, second, waiter] = [(); 3].map(|()| gpu.immediate_list());
        let (event, early, never) = (gpu.event(EventKind::Counter), gpu.gate(), gpu.gate());
        assert_eq!(event.status(), ZE_RESULT_SUCCESS);
        first.after(early).signalling(event).launch(gpu.kernel("First"));
        waiter.after(event).launch(gpu.kernel("Waiter"));
        second.after(never).signalling(event).launch(gpu.kernel("Second"));
        early.signal();
        waiter.wait();
        assert_eq!(
            (finished(device), event.status()),
            (vec!["First", "Waiter"], ZE_RESULT_NOT_READY)
        );
        event.destroy();
    });
}

#[test]
fn each_execution_makes_a_counter_based_event_pending_again() {
    on_each_engine(|gpu, device| {
        let (queue, event) = (gpu.queue(), gpu.event(EventKind::CounterFromPool));
        let list = gpu.closed_list(|list| {
            list.signalling(event).launch(gpu.kernel("Square"));
            list.wait_on_event(event);
        });
        for _ in 0..2 {
            device.pause();
            queue.execute(&[list, list]);
            assert_eq!(event.status(), ZE_RESULT_NOT_READY);
            device.resume();
            event.wait();
            assert_eq!(finished(device), ["Square"; 2]);
        }
    });
}

#[test]
fn host_functions_and_device_resets_take_their_turn() {
    static CALLS: AtomicU32 = AtomicU32::new(0);
    extern "C" fn count(_: *mut std::ffi::c_void) {
        CALLS.fetch_add(1, SeqCst);
    }
    on_each_engine(|gpu, _| {
        let (list, gate, none) = (gpu.immediate_list(), gpu.gate(), null_mut());
        let waits = &mut gate.raw();
        ze_ok!(zeCommandListAppendHostFunction(
            list.raw(),
            Some(count),
            null_mut(),
            null(),
            none,
            1,
            waits
        ));
        list.reset_event(gate);
        assert_eq!(CALLS.load(SeqCst), 0);
        gate.signal();
        list.wait();
        assert_eq!((CALLS.load(SeqCst), gate.status()), (1, ZE_RESULT_NOT_READY));
    });
}

#[test]
fn destroying_an_immediate_list_finishes_what_can_finish() {
    on_each_engine(|gpu, device| {
        let (list, never) = (gpu.immediate_list(), gpu.gate());
        list.launch(gpu.kernel("Runs"));
        list.after(never).launch(gpu.kernel("Never"));
        list.destroy();
        never.destroy();
        assert!(device.wait_idle());
        assert_eq!(finished(device), ["Runs"]);
    });
}

#[test]
fn a_hundred_thousand_launches_chained_over_a_thousand_lists() {
    on_each_engine(|gpu, device| {
        let (kernel, gate, link) =
            (gpu.kernel("Square"), gpu.gate(), gpu.event(EventKind::Counter));
        let lists: Vec<_> = (0..1000).map(|_| gpu.immediate_list()).collect();
        lists[0].after(gate).signalling(link).barrier();
        let order: Vec<_> = lists.iter().cycle().take(100_000).collect();
        order.iter().for_each(|list| list.after(link).signalling(link).launch(kernel));
        gate.signal();
        link.wait();
        let truth = device.take_ground_truth();
        assert!(truth[1..].iter().map(|ran| ran.list).eq(order.iter().map(|list| list.handle())));
    });
}

#[test]
fn threads_that_wait_on_each_other_lose_no_wake_up() {
    on_each_engine(|gpu, device| {
        let (kernel, pool, rounds) =
            (gpu.kernel("Square"), gpu.event_pool(EventKind::Plain, 4001), 1000);
        let batons: Vec<_> = (0..=4 * rounds).map(|index| pool.event(index)).collect();
        let run = |thread| {
            let list = gpu.immediate_list();
            for pair in batons.windows(2).skip(thread).step_by(4) {
                list.after(pair[0]).signalling(pair[1]).launch(kernel);
                if thread % 2 == 0 { list.wait() } else { pair[1].wait() }
            }
        };
        std::thread::scope(|scope| {
            (0..4).for_each(|thread| drop(scope.spawn(move || run(thread))));
            batons[0].signal();
        });
        assert_eq!(finished(device).len(), 4 * rounds as usize);
    });
}

#[test]
fn the_resets_that_begin_a_list_are_not_overtaken_by_a_later_submission() {
    with(&[ON_SYNC], |gpu, device| {
        let (event, waiter, kernel) = (gpu.gate(), gpu.immediate_list(), gpu.kernel("First"));
        event.signal();
        gpu.queue().execute(&[gpu.closed_list(|list| {
            list.reset_event(event);
            list.signalling(event).launch(kernel);
        })]);
        waiter.after(event).launch(gpu.kernel("Second"));
        waiter.wait();
        assert_eq!(finished(device), ["First", "Second"]);
    });
}
