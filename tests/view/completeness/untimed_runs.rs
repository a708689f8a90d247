//! Executions that are not timed, and calls that are refused, must not spoil what follows.

use harness::prelude::*;

#[test]
fn a_list_whose_reset_or_destroy_was_refused_is_still_timed() {
    ours(|p| {
        let gpu = Gpu::open();
        p.begin();
        let (queue, list) =
            (gpu.queue(), gpu.closed_list(|list| list.launch(gpu.kernel("Square"))));
        for function in ["zeCommandListReset", "zeCommandListDestroy"] {
            p.device().fail(function, When::Nth(1), ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY);
        }
        assert_ne!(ze!(zeCommandListReset(list.raw())), ZE_RESULT_SUCCESS);
        assert_ne!(ze!(zeCommandListDestroy(list.raw())), ZE_RESULT_SUCCESS);
        p.disable_all(view::OPERATIONS);
        p.enable_all(view::OPERATIONS);
        queue.run(list);
        p.verify(1);
    });
}

#[test]
fn a_run_during_a_capture_leaves_no_times_for_the_next() {
    ours(|p| {
        let gpu = Gpu::open();
        let (immediate, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        p.begin();
        let list = gpu.closed_list(|list| list.launch(kernel));
        immediate.capture(|| immediate.execute(list));
        immediate.wait();
        p.device().take_ground_truth();
        p.device().pause();
        immediate.execute(list);
        assert_eq!(p.take().0.len(), 0, "a kernel was reported before it ran");
        p.device().resume();
        immediate.wait();
        assert_eq!(
            (p.take().names(), p.losses()),
            (vec!["Square"], vec![(loss::UNSUPPORTED_OPERATION, 1)])
        );
    });
}

#[test]
fn a_list_costs_nothing_once_its_last_traced_run_is_out_of_the_way() {
    ours(|p| {
        let gpu = Gpu::open();
        p.begin();
        let (queue, list) =
            (gpu.queue(), gpu.closed_list(|list| list.launch(gpu.kernel("Square"))));
        queue.execute(&[list]);
        p.disable_all(view::OPERATIONS);
        queue.wait();
        p.verify(1);
        let before = p.device().call_count("zeCommandListCreate");
        (0..20).for_each(|_| queue.run(list));
        assert_eq!(p.device().call_count("zeCommandListCreate"), before);
        assert_eq!((p.take().0, p.losses()), (vec![], vec![]));
    });
}

#[test]
fn short_lived_threads_share_their_rings() {
    ours(|p| {
        let gpu = Gpu::open();
        p.start(&[view::DRIVER_API]);
        buffers::offer(Offer::Bytes(4096));
        buffers::on_delivery(|| std::thread::sleep(std::time::Duration::from_millis(20)));
        (0..3000).for_each(|_| {
            host::on_new_thread(|| ze_ok!(zeDriverGetApiVersion(gpu.driver(), &mut 0)))
        });
        assert_eq!((p.take().calls().len(), p.losses()), (3000, vec![]));
    });
}
