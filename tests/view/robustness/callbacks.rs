//! Clients whose callbacks are slow, stuck, or call back in.

use super::checked_work;
use harness::prelude::*;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

/// The library's stated budget for records that wait for the client.
const BACKLOG_BUDGET: u64 = 256 << 20;

#[test]
fn a_slow_consumer_loses_nothing() {
    ours(|p| {
        let gpu = Gpu::open();
        buffers::on_delivery(|| std::thread::sleep(Duration::from_millis(10)));
        let records =
            p.trace(&[view::DRIVER_API], || (0..50_000).for_each(|_| _ = gpu.device.properties()));
        assert_eq!((records.calls().len(), p.losses()), (50_000, vec![]));
        assert!(records.calls().is_sorted_by_key(|call| call.start));
    });
}

#[test]
fn behind_a_stalled_consumer_memory_is_bounded_and_losses_are_counted() {
    case().timeout(300).ours(|p| {
        static STALLED: AtomicBool = AtomicBool::new(true);
        let gpu = Gpu::open();
        buffers::only_count();
        buffers::on_delivery(|| host::wait_until(|| !STALLED.load(SeqCst)));
        p.start(&[view::DRIVER_API]);
        let (before, mut calls, mut version) = (host::resident_bytes(), 0, 0);
        while p.lost(loss::BACKLOG) < 200_000 {
            (0..100_000).for_each(|_| ze_ok!(zeDriverGetApiVersion(gpu.driver(), &mut version)));
            calls += 100_000;
            let growth = host::resident_bytes().saturating_sub(before);
            assert!(growth < BACKLOG_BUDGET + (16 << 20), "{growth} bytes after {calls} calls");
        }
        STALLED.store(false, SeqCst);
        p.flush();
        let delivered = buffers::count(view::DRIVER_API);
        assert_eq!(p.losses(), [(loss::BACKLOG, calls - delivered)]);

        gpu.device.properties();
        p.flush();
        assert_eq!(buffers::count(view::DRIVER_API), delivered + 1);
    });
}

#[test]
fn with_no_usable_buffer_every_record_is_counted() {
    for offer in [Offer::Null(0), Offer::Null(1 << 20), Offer::Bytes(0), Offer::Bytes(100)] {
        ours(|p| {
            p.begin();
            p.take();
            buffers::offer(offer);
            checked_work(Gpu::open());
            assert!(p.take().0.is_empty());
            assert_eq!((p.losses(), buffers::lent()), (vec![(loss::NO_BUFFER, 4)], 0));
        });
    }
}

#[test]
fn a_callback_may_call_the_library_and_the_driver() {
    type Hook = Box<dyn Fn() + Send + Sync>;
    let installers: [fn(Hook); 2] = [buffers::on_request, buffers::on_delivery];
    for install in installers {
        ours(|p| {
            let (gpu, pti) = (Gpu::open(), **p);
            let idle_list = gpu.immediate_list();
            buffers::offer(Offer::Bytes(400));
            p.begin();
            install(Box::new(move || {
                assert_eq!(pti.flush(), code::SUCCESS);
                pti.enable_all(&[view::EXTERNAL]);
                pti.disable_all(&[view::EXTERNAL]);
                assert!(pti.timestamp() > 0 && pti.lost(loss::ALL) == 0);
                idle_list.wait();
            }));
            (0..20).for_each(|_| checked_work(gpu));
            p.verify(80);
        });
    }
}

#[test]
fn a_callback_may_stop_the_tracing() {
    ours(|p| {
        let (gpu, pti) = (Gpu::open(), **p);
        static STOPPED: AtomicBool = AtomicBool::new(false);
        buffers::offer(Offer::Bytes(400));
        p.begin();
        buffers::on_delivery(move || {
            pti.disable_all(view::OPERATIONS);
            STOPPED.store(true, SeqCst);
        });
        while !STOPPED.load(SeqCst) {
            checked_work(gpu);
        }
        assert!(!p.take().0.is_empty());
        checked_work(gpu);
        assert!(p.take().0.is_empty());
    });
}
