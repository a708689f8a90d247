//! When buffers are requested and returned, and what they hold.

use harness::prelude::*;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::SeqCst};

const LARGEST_RECORD: usize = 192;
const API_RECORD: usize = 48;

/// Makes `count` driver calls that do no work.
fn calls(gpu: Gpu, count: usize) {
    for _ in 0..count {
        gpu.device.properties();
    }
}

/// The size and the used bytes of each buffer returned since the last look.
fn returned() -> Vec<(usize, usize)> {
    buffers::take_deliveries().iter().map(|delivery| (delivery.size, delivery.used)).collect()
}

#[test]
fn set_callbacks_takes_one_buffer_at_once_on_the_calling_thread() {
    compare(|p| {
        static REQUESTER: AtomicU32 = AtomicU32::new(0);
        buffers::on_request(|| REQUESTER.store(host::thread_id(), SeqCst));
        for _ in 0..2 {
            p.note("result", buffers::install(**p));
            p.note("accounts", (buffers::requests(), buffers::lent(), returned()));
            assert_eq!(REQUESTER.swap(0, SeqCst), host::thread_id());
        }
    });
}

#[test]
fn a_bad_first_buffer_goes_straight_back() {
    for offer in [Offer::Null(0), Offer::Null(4096), Offer::Bytes(191), Offer::Bytes(192)] {
        compare(|p| {
            buffers::offer(offer);
            p.note("result", buffers::install(**p));
            p.note("accounts", (buffers::requests(), buffers::lent(), returned()));
        });
    }
}

#[test]
fn a_failed_set_callbacks_changes_nothing() {
    compare(|p| {
        let gpu = Gpu::open();
        buffers::offer(Offer::Bytes(8));
        assert_eq!(buffers::install(**p), code::BAD_ARGUMENT);
        let expected = p.either(Difference::FailedSetCallbacks, code::NO_CALLBACKS, code::SUCCESS);
        assert_eq!(p.enable(view::DRIVER_API), expected);
        calls(gpu, 1);
        buffers::offer(Offer::Bytes(4096));
        assert_eq!(buffers::install(**p), code::SUCCESS);
        let got_a_stranger = buffers::take_deliveries().iter().any(|buffer| !buffer.was_offered);
        assert_eq!(got_a_stranger, p.either(Difference::FailedSetCallbacks, false, true));
    });
}

#[test]
fn a_buffer_returns_to_the_client_that_lent_it() {
    static SECOND_CLIENT_GOT: AtomicUsize = AtomicUsize::new(0);
    extern "C" fn complete(buffer: *mut u8, size: usize, used: usize) {
        SECOND_CLIENT_GOT.fetch_add(used, SeqCst);
        buffers::complete(buffer, size, used);
    }
    compare(|p| {
        let gpu = Gpu::open();
        p.start(&[view::DRIVER_API]);
        calls(gpu, 2);
        assert_eq!(p.set_callbacks(Some(buffers::request), Some(complete)), code::SUCCESS);
        calls(gpu, 1);
        assert_eq!(p.take().calls().len(), 3);
        let expected = p.either(Difference::SecondSetCallbacks, 1, 3);
        assert_eq!(SECOND_CLIENT_GOT.load(SeqCst), expected * API_RECORD);
    });
}

#[test]
fn flush_returns_even_an_empty_buffer_and_asks_for_none() {
    compare(|p| {
        let gpu = Gpu::open();
        p.start(&[view::DRIVER_API]);
        for count in [0, 0, 3, 0, 1] {
            calls(gpu, count);
            p.flush();
            p.note("accounts", (count, buffers::requests(), buffers::lent(), returned()));
        }
    });
}

#[test]
fn small_buffers_lose_nothing_and_keep_the_order() {
    for size in [LARGEST_RECORD, 200, 1000] {
        compare(|p| {
            let gpu = Gpu::open();
            let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
            buffers::offer(Offer::Bytes(size));
            p.observe(&[view::DRIVER_API, view::KERNEL], || {
                (0..50).for_each(|_| list.launch(kernel));
                list.wait();
            });
            assert_eq!(buffers::lent(), 0);
        });
    }
}

#[test]
fn records_are_packed_from_the_first_byte() {
    compare(|p| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        let (near, far) = (gpu.device_memory(64), gpu.on_device(1).device_memory(64));
        p.start(&[1, 3, 7, 8, 9, 10, 11]);
        p.push_external_id(2, 1);
        list.launch(kernel);
        list.fill(near, &[1]);
        list.copy(far, near);
        list.copy(near, Memory::unregistered(64));
        list.wait();
        p.flush();
        p.note("bytes", returned().iter().map(|buffer| buffer.1).sum::<usize>());
    });
}

#[test]
fn full_buffers_come_back_unasked_from_another_thread() {
    compare(|p| {
        static DELIVERER: AtomicU32 = AtomicU32::new(0);
        let gpu = Gpu::open();
        buffers::offer(Offer::Bytes(1000));
        buffers::on_delivery(|| DELIVERER.store(host::thread_id(), SeqCst));
        p.start(&[view::DRIVER_API]);
        calls(gpu, 100);
        host::wait_until(|| DELIVERER.load(SeqCst) != 0);
        assert_ne!(DELIVERER.load(SeqCst), host::thread_id());
    });
}

#[test]
fn a_buffer_stays_out_when_a_full_one_returns() {
    compare(|p| {
        static LENT_AT_FIRST_DELIVERY: AtomicUsize = AtomicUsize::new(0);
        let gpu = Gpu::open();
        buffers::offer(Offer::Bytes(LARGEST_RECORD));
        buffers::on_delivery(|| {
            let _ = LENT_AT_FIRST_DELIVERY.compare_exchange(0, buffers::lent(), SeqCst, SeqCst);
        });
        p.start(&[view::DRIVER_API]);
        // A single record fills a buffer of Intel's.
        calls(gpu, p.either(Difference::RequestBeforeReturn, LARGEST_RECORD / API_RECORD + 1, 1));
        host::wait_until(|| LENT_AT_FIRST_DELIVERY.load(SeqCst) != 0);
        let expected = p.either(Difference::RequestBeforeReturn, 2, 1);
        assert_eq!(LENT_AT_FIRST_DELIVERY.load(SeqCst), expected);
    });
}

#[test]
fn threads_share_a_buffer() {
    compare(|p| {
        let gpu = Gpu::open();
        p.start(&[view::DRIVER_API]);
        calls(gpu, 1);
        host::on_new_thread(|| calls(gpu, 1));
        p.flush();
        let used: Vec<_> = returned().iter().map(|buffer| buffer.1 / API_RECORD).collect();
        assert_eq!(used, p.either(Difference::SharedBuffer, vec![2], vec![1, 1]));
    });
}

#[test]
fn a_refused_request_drops_records_and_the_next_asks_again() {
    compare(|p| {
        let gpu = Gpu::open();
        p.start(&[view::DRIVER_API]);
        p.take();
        for offer in [Offer::Null(0), Offer::Bytes(8), Offer::Bytes(API_RECORD), Offer::Bytes(4096)]
        {
            buffers::offer(offer);
            calls(gpu, 3);
            p.note("records", (offer, p.take().calls().len()));
        }
    });
}

#[test]
fn a_null_buffer_with_a_size_is_a_refusal() {
    case().fatal_to_intel(Difference::NullBufferWithSize, End::Crash, |p| {
        let gpu = Gpu::open();
        p.start(&[view::DRIVER_API]);
        p.take();
        buffers::offer(Offer::Null(4096));
        calls(gpu, 3);
        assert!(p.take().0.is_empty());
        assert_eq!(p.losses(), [(loss::NO_BUFFER, 3)]);
    });
}

#[test]
fn a_flush_from_the_completion_callback_returns() {
    case().fatal_to_intel(Difference::FlushInCallback, End::Hang, |p| {
        let (gpu, pti) = (Gpu::open(), **p);
        buffers::offer(Offer::Bytes(1000));
        buffers::on_delivery(move || assert_eq!(pti.flush(), code::SUCCESS));
        assert_eq!(p.trace(&[view::DRIVER_API], || calls(gpu, 100)).calls().len(), 100);
    });
}

#[test]
fn names_outlive_the_buffer_and_the_kernel() {
    compare(|p| {
        let gpu = Gpu::open();
        let list = gpu.immediate_list();
        // Each kernel is likely to get the handle of the one before.
        let rounds = ["First", "Second", "Third"].map(|name| {
            p.trace(&[view::KERNEL], || {
                let kernel = gpu.kernel(name);
                list.launch(kernel);
                list.wait();
                kernel.destroy();
            })
        });
        assert_eq!(rounds.map(|records| records.names()), [["First"], ["Second"], ["Third"]]);
    });
}

#[test]
fn nothing_is_delivered_at_exit() {
    compare(|p| {
        let gpu = Gpu::open();
        p.start(&[view::DRIVER_API]);
        buffers::on_delivery(|| std::process::abort());
        calls(gpu, 3);
        host::on_new_thread(|| calls(gpu, 3));
    });
}
