//! Queries and hooks are given up once the device is done with them.

use super::*;

#[test]
fn a_list_that_outlives_the_collection_may_end_as_soon_as_its_kernel_has() {
    case().env(settings::ENGINE, "on_sync").ours(|p| {
        let gpu = Gpu::open();
        let (scope, done) = (Scope::start(p, &NAMES), gpu.event(EventKind::Plain));
        let list = gpu.closed_list(|list| list.signalling(done).launch(gpu.kernel("Square")));
        scope.disable();
        gpu.queue().execute(&[list]);
        done.wait();
        list.destroy();
        assert_nothing_is_left(p);
    });
}

/// A case in which no hook stays once nothing needs it.
fn unwatched() -> harness::Case {
    case().env("PTIX_WATCH", "0")
}

/// Waits for the library to free the counters and to remove its hooks.
fn assert_all_is_let_go(p: &Probe, gpu: Gpu) {
    p.disable_all(&[view::KERNEL]);
    host::wait_until(|| !gpu.is_hooked());
    assert_nothing_is_left(p);
}

#[test]
fn the_hooks_go_with_the_last_list_that_outlives_the_collection() {
    unwatched().ours(|p| {
        let gpu = Gpu::open();
        let scope = Scope::start(p, &NAMES);
        let list = gpu.closed_list(|list| list.launch(gpu.kernel("Square")));
        scope.disable();
        p.disable_all(&[view::KERNEL]);
        gpu.queue().run(list);
        assert!(gpu.is_hooked());
        list.destroy();
        assert_all_is_let_go(p, gpu);
    });
}

#[test]
fn the_counters_are_freed_once_a_kernel_that_outlasts_the_stop_has_ended() {
    unwatched().ours(|p| {
        let gpu = Gpu::open();
        let (scope, list, gate) = (Scope::start(p, &NAMES), gpu.immediate_list(), gpu.gate());
        list.after(gate).launch(gpu.kernel("Square"));
        scope.disable();
        assert_eq!(p.device().live_objects().queries, 1);
        gate.signal();
        assert_all_is_let_go(p, gpu);
    });
}

#[test]
fn queries_outlive_a_list_that_is_destroyed_with_work_in_flight() {
    // The kernel outlasts the second for which the library holds up the destruction.
    unwatched().env(settings::KERNEL_NS, "2500000000").ours(|p| {
        let gpu = Gpu::open();
        let (scope, list) = (Scope::start(p, &NAMES), gpu.immediate_list());
        list.launch(gpu.kernel("Square"));
        std::thread::scope(|threads| {
            let destroying = threads.spawn(|| list.destroy());
            host::wait_until(|| scope.status()._lost_unfinished == 1 || destroying.is_finished());
            scope.disable();
        });
        assert_all_is_let_go(p, gpu);
    });
}

#[test]
fn a_query_whose_end_was_refused_lasts_as_long_as_its_list() {
    unwatched().ours(|p| {
        let gpu = Gpu::open();
        let scope = Scope::start(p, &NAMES);
        p.device().fail(
            "zetCommandListAppendMetricQueryEnd",
            When::Always,
            ZE_RESULT_ERROR_UNKNOWN,
        );
        let list = gpu.closed_list(|list| list.launch(gpu.kernel("Square")));
        assert_eq!(scope.status()._lost_to_driver_errors, 1);
        scope.disable();
        gpu.queue().run(list);
        list.destroy();
        assert_all_is_let_go(p, gpu);
    });
}

#[test]
fn the_queries_of_an_overlapped_list_are_freed_after_it() {
    unwatched().ours(|p| {
        let gpu = Gpu::open();
        let (scope, queue, gate) = (Scope::start(p, &NAMES), gpu.queue(), gpu.gate());
        let list = gpu.closed_list(|list| list.after(gate).launch(gpu.kernel("Square")));
        scope.disable();
        (0..2).for_each(|_| queue.execute(&[list]));
        gate.signal();
        queue.wait();
        list.destroy();
        assert_all_is_let_go(p, gpu);
    });
}

#[test]
fn a_refused_execution_costs_the_next_no_record() {
    unwatched().ours(|p| {
        let gpu = Gpu::open();
        let (scope, queue) = (Scope::start(p, &NAMES), gpu.queue());
        let kernel = gpu.kernel("Square");
        let list = gpu.closed_list(|list| list.launch_by(Launch::Plain, kernel, [3, 1, 1]));
        p.device().fail("zeCommandQueueExecuteCommandLists", When::Always, ZE_RESULT_ERROR_UNKNOWN);
        let no_fence = std::ptr::null_mut();
        let result =
            ze!(zeCommandQueueExecuteCommandLists(queue.raw(), 1, &mut list.raw(), no_fence));
        assert_eq!(result, ZE_RESULT_ERROR_UNKNOWN);
        p.device().clear_failures();
        queue.run(list);
        assert_eq!((scope.stop_for_sizes(), scope.status()._lost_unfinished), (vec![3], 0));
        scope.disable();
        list.destroy();
        assert_all_is_let_go(p, gpu);
    });
}
