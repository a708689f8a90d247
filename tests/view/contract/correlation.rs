//! Correlation ids, external ids and the order of records.

use harness::prelude::*;

const VIEWS: &[u32] = &[view::KERNEL, view::DRIVER_API, view::EXTERNAL, view::SYNCHRONIZATION];

#[test]
fn external_ids_come_before_each_call_in_order_of_kind() {
    compare(|p| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        let records = p.observe(VIEWS, || {
            list.launch(kernel);
            for (kind, id) in [(5, 50), (2, 20), (2, 21), (99, 990), (0, 1)] {
                p.push_external_id(kind, id);
                list.launch(kernel);
            }
            for kind in [2, 0, 99] {
                p.pop_external_id(kind, None);
                list.barrier();
            }
            list.wait();
        });
        assert_eq!(records.externals().len(), 23);
    });
}

#[test]
fn external_ids_need_their_view_and_a_call_record() {
    compare(|p| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        p.push_external_id(2, 20);
        for views in [[view::KERNEL, view::EXTERNAL], [view::KERNEL, view::DRIVER_API]] {
            let records = p.observe(&views, || {
                list.launch(kernel);
                list.wait();
            });
            assert!(records.externals().is_empty());
        }
    });
}

#[test]
fn records_keep_the_thread_that_appended() {
    compare(|p| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        p.observe(VIEWS, || {
            p.push_external_id(2, 20);
            list.launch(kernel);
            for id in [30, 40] {
                host::on_new_thread(|| {
                    p.push_external_id(3, id);
                    list.launch(kernel);
                });
            }
            list.wait();
        });
    });
}

#[test]
fn device_records_follow_the_wait_that_found_them() {
    // The kernel runs inside the wait, so nothing else can find it first.
    case().env(settings::ENGINE, "on_sync").compare(|p| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        let records = p.trace(&[view::KERNEL, view::DRIVER_API], || {
            list.launch(kernel);
            list.wait();
        });
        let places = records.0.iter().map(|record| matches!(record, Record::Operation(_)));
        let (later, sooner) = (vec![false, false, true], vec![false, true, false]);
        let expected = p.either(Difference::DeviceRecordsComeLater, later, sooner);
        assert_eq!(places.collect::<Vec<_>>(), expected);
    });
}

#[test]
fn a_device_record_in_a_later_buffer_has_its_external_ids_again() {
    case().env(settings::ENGINE, "on_sync").compare(|p| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        p.start(&[view::KERNEL, view::DRIVER_API, view::EXTERNAL]);
        [2, 3].into_iter().for_each(|kind| _ = p.push_external_id(kind, kind.into()));
        list.launch(kernel);
        [2, 3].into_iter().for_each(|kind| _ = p.pop_external_id(kind, None));
        let first = p.take();
        list.wait();
        let second = p.take();
        assert_eq!((first.externals().len(), second.operations().len()), (2, 1));
        let expected = p.either(Difference::RepeatedExternalIds, first.externals(), vec![]);
        assert_eq!(second.externals(), expected);
    });
}
