//! `pti/ptix.h` and the log.

use harness::prelude::*;
use std::collections::BTreeSet;

#[test]
fn the_projects_version() {
    ours(|p| assert_eq!(p.string("ptixVersionString"), env!("CARGO_PKG_VERSION")));
}

#[test]
fn the_last_error_belongs_to_the_calling_thread() {
    ours(|p| {
        assert_eq!(p.last_error(), "");
        assert_eq!(p.enable(view::KERNEL), code::NO_CALLBACKS);
        assert!(p.last_error().contains("ptiViewSetCallbacks"), "{}", p.last_error());
        assert_eq!(host::on_new_thread(|| p.last_error()), "");
        assert_eq!(p.enable(99), code::BAD_ARGUMENT);
        assert!(p.last_error().contains("view kind"), "{}", p.last_error());
        buffers::offer(Offer::Bytes(100));
        assert_eq!(buffers::install(**p), code::BAD_ARGUMENT);
        assert!(p.last_error().contains("192"), "{}", p.last_error());
    });
}

#[test]
fn each_reason_for_a_loss_has_a_count_and_a_sentence() {
    ours(|p| {
        let sentence = |reason| p.value_name("ptixLossReasonToString", reason);
        let sentences = BTreeSet::from_iter(loss::REASONS.chain([77]).map(sentence));
        assert_eq!(sentences.len(), loss::REASONS.count() + 1);
        assert_eq!(p.get_lost_records(77, Some(&mut 0)), code::BAD_ARGUMENT);
        assert_eq!(p.get_lost_records(loss::ALL, None), code::BAD_ARGUMENT);

        let gpu = Gpu::open();
        let (queue, kernel) = (gpu.queue(), gpu.kernel("Square"));
        let old_list = gpu.closed_list(|list| list.launch(kernel));
        p.trace(&[view::KERNEL], || queue.run(old_list));
        p.start(&[view::DRIVER_API]);
        p.take();
        buffers::offer(Offer::Null(0));
        (0..5).for_each(|_| _ = gpu.device.properties());
        p.take();
        assert_eq!(p.losses(), [(loss::NO_BUFFER, 5), (loss::BUILT_BEFORE_TRACING, 1)]);
        assert_eq!(p.lost(loss::ALL), 6);
    });
}

#[test]
fn operations_in_flight_are_counted_until_their_records_come() {
    ours(|p| {
        let unfinished = || {
            let mut count = u64::MAX;
            assert_eq!(p.get_unfinished(Some(&mut count)), code::SUCCESS);
            count
        };
        assert_eq!((unfinished(), p.get_unfinished(None)), (0, code::BAD_ARGUMENT));

        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        p.start(&[view::KERNEL]);
        let regular = [(); 2].map(|()| gpu.closed_list(|l| (0..3).for_each(|_| l.launch(kernel))));
        p.device().pause();
        list.launch(kernel);
        list.fill(gpu.device_memory(64), &[1]);
        regular.into_iter().for_each(|regular| list.execute(regular));
        assert_eq!((p.take().operations().len(), unfinished()), (0, 7));
        p.device().resume();
        list.wait();
        assert_eq!((p.take().operations().len(), unfinished()), (7, 0));
    });
}

#[test]
fn launch_geometry_is_off_until_asked_for_and_joins_by_kernel_id() {
    ours(|p| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        kernel.set_group_size([2, 2, 2]);
        p.begin();
        let launches = || {
            kernel.set_group_size([8, 4, 2]);
            list.launch_by(Launch::Plain, kernel, [5, 6, 7]);
            let regular =
                gpu.closed_list(|list| list.launch_by(Launch::Cooperative, kernel, [2, 1, 1]));
            list.launch_by(Launch::WithArguments([16, 1, 1]), kernel, [3, 1, 1]);
            kernel.set_group_size([1, 1, 1]);
            list.execute(regular);
            list.wait();
            p.verify(3)
        };
        assert!(launches().geometries().is_empty());

        assert_eq!(p.enable_launch_geometry(1), code::SUCCESS);
        let mut shapes = Vec::new();
        for pair in launches().0.chunks(2) {
            let [Record::Geometry(geometry), Record::Operation(kernel)] = pair else {
                panic!("{pair:?}")
            };
            assert_eq!((geometry.kernel_id, geometry.local_memory), (kernel.id, 0));
            shapes.push((kernel.start, [geometry.group_count, geometry.group_size]));
        }
        shapes.sort();
        let shapes = Vec::from_iter(shapes.into_iter().map(|(_, shape)| shape));
        assert_eq!(
            shapes,
            [[[5, 6, 7], [8, 4, 2]], [[3, 1, 1], [16, 1, 1]], [[2, 1, 1], [8, 4, 2]]]
        );

        assert_eq!(p.enable_launch_geometry(0), code::SUCCESS);
        assert!(launches().geometries().is_empty());
    });
}

#[test]
fn the_log_names_a_refused_driver_call_on_stderr() {
    for (level, is_logged) in [("trace", true), ("warn", true), ("critical", false), ("off", false)]
    {
        let outcome = case().log(level).ours(|p| {
            let gpu = Gpu::open();
            p.begin();
            p.device().fail("zeEventPoolCreate", When::Always, ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY);
            gpu.immediate_list().launch(gpu.kernel("Square"));
            gpu.device.wait();
            assert_eq!((p.take().0, p.losses()), (vec![], vec![(loss::DRIVER_ERROR, 1)]));
        });
        assert_eq!(
            outcome.stderr.contains("zeEventPoolCreate failed"),
            is_logged,
            "{level}: {outcome}"
        );
    }
}

#[test]
fn records_left_at_exit_are_logged() {
    let outcome = case().log("warn").ours(|p| {
        let gpu = Gpu::open();
        p.start(&[view::DRIVER_API]);
        gpu.device.properties();
    });
    assert!(outcome.stderr.contains("ptiFlushAllViews"), "{outcome}");
}
