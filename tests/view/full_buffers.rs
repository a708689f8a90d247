//! Clients that read their full buffers without a flush.

use harness::prelude::*;
use harness::{Case, Outcome};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

const KERNEL_RECORD: usize = 184;
const ONE_RECORD: Offer = Offer::Bytes(192);

/// Nothing but a wait finds an operation, and the periodic sweep is as rare as it can be.
fn unhurried() -> Case {
    case().env(settings::ENGINE, "on_sync").env("PTI_CONV_CLOCK_SYNC_TIME_NS", "1000000000")
}

fn delivered() -> usize {
    buffers::take_records().operations().len()
}

fn gave_up(outcome: &Outcome) -> usize {
    outcome.stderr.matches("a buffer callback is blocked").count()
}

#[test]
fn every_kind_of_wait_hands_over_the_small_buffers_that_it_filled() {
    unhurried().ours(|p| {
        let gpu = Gpu::open();
        let (list, queue, kernel) = (gpu.immediate_list(), gpu.queue(), gpu.kernel("Square"));
        buffers::offer(ONE_RECORD);
        buffers::on_delivery(|| std::thread::sleep(Duration::from_millis(2)));
        p.start(&[view::KERNEL]);
        let regular = gpu.closed_list(|list| list.launch(kernel));
        let waits: [&dyn Fn(); 4] = [
            &|| {
                list.launch(kernel);
                list.wait();
            },
            &|| {
                let event = gpu.event(EventKind::Plain);
                list.signalling(event).launch(kernel);
                event.wait();
            },
            &|| {
                list.launch(kernel);
                gpu.device.wait();
            },
            &|| queue.run(regular),
        ];
        for wait in waits.iter().cycle().take(20) {
            wait();
            assert_eq!(delivered(), 1);
        }
    });
}

#[test]
fn a_disable_hands_over_every_full_buffer() {
    const PER_BUFFER: usize = 200;
    unhurried().ours(|p| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        buffers::offer(Offer::Bytes(PER_BUFFER * KERNEL_RECORD));
        buffers::on_delivery(|| std::thread::sleep(Duration::from_millis(20)));
        // With another view left on, and with none.
        for (other, extra) in [(&[view::FILL][..], 0), (&[], 0), (&[], 7)] {
            p.start(&[view::KERNEL]);
            p.enable_all(other);
            (0..2 * PER_BUFFER + extra).for_each(|_| list.launch(kernel));
            list.wait();
            p.disable_all(&[view::KERNEL]);
            assert_eq!((delivered(), buffers::lent()), (2 * PER_BUFFER, 1));
            p.disable_all(other);
            assert_eq!(p.take().operations().len(), extra);
        }
    });
}

#[test]
fn a_wait_does_not_wait_for_a_client_with_large_buffers() {
    static HELD: Mutex<()> = Mutex::new(());
    static DELIVERIES: AtomicUsize = AtomicUsize::new(0);
    let outcome = case().log("warn").ours(|p| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        buffers::on_delivery(|| {
            DELIVERIES.fetch_add(1, SeqCst);
            drop(HELD.lock());
        });
        let records = p.trace(&[view::KERNEL], || {
            let _held = HELD.lock();
            (0..1000).for_each(|_| list.launch(kernel));
            list.wait();
            host::wait_until(|| DELIVERIES.load(SeqCst) > 0);
            list.wait();
        });
        assert_eq!(records.operations().len(), 1000);
    });
    assert_eq!(gave_up(&outcome), 0);
}

#[test]
fn a_callback_that_needs_the_callers_lock_delays_it_once() {
    static HELD: Mutex<()> = Mutex::new(());
    let outcome = unhurried().log("warn").ours(|p| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        let work = || {
            list.launch(kernel);
            list.wait();
        };
        buffers::offer(ONE_RECORD);
        buffers::on_delivery(|| drop(HELD.lock()));
        p.start(&[view::KERNEL]);
        for _ in 0..100 {
            let _held = HELD.lock();
            work();
        }
        let held = HELD.lock();
        work();
        p.disable_all(&[view::KERNEL]);
        drop(held);
        assert_eq!(p.take().operations().len(), 101);

        p.enable_all(&[view::KERNEL]);
        work();
        assert_eq!(delivered(), 1);
    });
    assert_eq!(gave_up(&outcome), 1);
}

#[test]
fn a_callback_may_call_the_library_and_the_driver_while_threads_wait_for_it() {
    let outcome = case().env(settings::KERNEL_NS, "0").log("warn").ours(|p| {
        let (gpu, pti) = (Gpu::open(), **p);
        let lists = [(); 3].map(|()| gpu.immediate_list());
        let kernel = gpu.kernel("Square");
        buffers::offer(ONE_RECORD);
        buffers::on_delivery(move || {
            pti.flush();
            pti.enable_all(&[view::EXTERNAL]);
            pti.disable_all(&[view::EXTERNAL]);
            gpu.device.wait();
        });
        p.start(&[view::KERNEL]);
        std::thread::scope(|scope| {
            for list in lists {
                scope.spawn(move || {
                    for _ in 0..50 {
                        list.launch(kernel);
                        list.wait();
                    }
                });
            }
        });
        assert_eq!(delivered(), 150);

        buffers::on_delivery(move || pti.disable_all(&[view::KERNEL]));
        lists[0].launch(kernel);
        lists[0].wait();
        assert_eq!(delivered(), 1);
    });
    assert_eq!(gave_up(&outcome), 0);
}
