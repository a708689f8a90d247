//! Subscribing, unsubscribing, and the order of callbacks.

use harness::prelude::*;
use harness::subscriber::*;
use std::sync::Barrier;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

fn launch_one(gpu: Gpu) {
    let list = gpu.immediate_list();
    list.launch(gpu.kernel("Square"));
    list.wait();
}

#[test]
fn result_codes() {
    compare(|p| {
        p.start(&[view::KERNEL]);
        p.note(
            "null arguments",
            [(false, true), (true, false)].map(|(a, b)| Subscriber::try_new(p, a, b).err()),
        );
        let subscriber = Subscriber::new(p);
        for domain in
            [0, APPENDED, COMPLETED, KERNEL_CREATED, KERNEL_DESTROYED, 10, 1026, 0x7fff_ffff]
        {
            let before = subscriber.disable(domain);
            let enabled = [(0, 0), (1, 0), (0, 7)]
                .map(|(enter, exit)| subscriber.enable(domain, enter, exit));
            p.note(
                "domain",
                (domain, before, enabled, subscriber.disable(domain), subscriber.disable(domain)),
            );
        }
        p.note(
            "end",
            [subscriber.disable_all(), subscriber.unsubscribe(), subscriber.unsubscribe()],
        );
        p.note(
            "stale",
            [
                subscriber.enable(APPENDED, 1, 1),
                subscriber.disable(APPENDED),
                subscriber.disable_all(),
            ],
        );
    });
}

#[test]
fn no_view_is_needed() {
    compare(|p| {
        let gpu = Gpu::open();
        let subscriber = Subscriber::try_new(p, true, true);
        assert_eq!(subscriber.err(), p.either(Difference::SubscribeWithoutView, None, Some(8)));
        if let Ok(subscriber) = subscriber {
            subscriber.hearing(&[APPENDED, COMPLETED]);
            launch_one(gpu);
            let heard: Vec<_> = subscriber.take().iter().map(|it| (it.domain, it.phase)).collect();
            assert_eq!(heard, [(APPENDED, ENTER), (APPENDED, EXIT), (COMPLETED, EXIT)]);
            assert!(
                p.trace(&[view::KERNEL], || {}).0.is_empty(),
                "an operation was recorded with its view off"
            );
        }
    });
}

#[test]
fn exits_run_in_reverse_with_a_slot_for_each_call() {
    compare(|p| {
        let gpu = Gpu::open();
        p.start(&[view::KERNEL]);
        let [old, new] = [(); 2].map(|()| Subscriber::new(p).hearing(&[APPENDED]));
        launch_one(gpu);
        launch_one(gpu);
        let (old, new) = (old.take(), new.take());
        assert!(new[0].turn < old[0].turn);
        assert_eq!(
            old[1].turn < new[1].turn,
            p.either(Difference::CallbackOrderAndSlot, true, false)
        );
        assert_eq!((old[0].slot, old[1].slot), (0, old[0].turn));
        assert_eq!(old[2].slot, p.either(Difference::CallbackOrderAndSlot, 0, old[1].turn));
    });
}

#[test]
fn a_subscriber_may_leave_from_inside_its_callback() {
    case().fatal_to_intel(Difference::ChangeInsideCallback, End::Hang, |p| {
        let gpu = Gpu::open();
        p.start(&[view::KERNEL]);
        let quitter = Subscriber::new(p)
            .hearing(&[APPENDED])
            .reacting(|this, _| assert_eq!(this.unsubscribe(), 0));
        let pauser = Subscriber::new(p)
            .hearing(&[APPENDED])
            .reacting(|this, _| assert_eq!(this.disable_all(), 0));
        launch_one(gpu);
        launch_one(gpu);
        assert_eq!((quitter.count(), pauser.count()), (1, 2));
        assert_eq!(p.take().names(), ["Square"; 2]);
    });
}

#[test]
fn two_threads_may_unsubscribe_from_the_same_callback() {
    ours(|p| {
        static BOTH_INSIDE: Barrier = Barrier::new(2);
        let gpu = Gpu::open();
        let subscriber = Subscriber::new(p).hearing(&[APPENDED]).reacting(|this, _| {
            BOTH_INSIDE.wait();
            this.unsubscribe();
        });
        std::thread::scope(|threads| drop([(); 2].map(|()| threads.spawn(|| launch_one(gpu)))));
        assert_eq!(subscriber.count(), 2);
    });
}

#[test]
fn unsubscribing_waits_for_a_running_callback() {
    ours(|p| {
        static RETURNED: AtomicBool = AtomicBool::new(false);
        let gpu = Gpu::open();
        let subscriber = Subscriber::new(p).hearing(&[APPENDED]).reacting(|_, _| {
            std::thread::sleep(Duration::from_millis(100));
            RETURNED.store(true, SeqCst);
        });
        std::thread::scope(|threads| {
            threads.spawn(|| launch_one(gpu));
            host::wait_until(|| subscriber.count() > 0);
            assert_eq!(subscriber.unsubscribe(), code::SUCCESS);
            assert!(RETURNED.load(SeqCst));
        });
        assert_eq!(Subscriber::new(p).disable_all(), code::SUCCESS);
        assert_eq!(subscriber.disable_all(), code::BAD_ARGUMENT, "a handle was given out twice");
    });
}

#[test]
fn a_callback_may_wait_flush_and_switch_views() {
    ours(|p| {
        let gpu = Gpu::open();
        let (list, kernel, event) = (gpu.immediate_list(), gpu.kernel("Square"), gpu.gate());
        p.begin();
        Subscriber::new(p).hearing(&[APPENDED]).reacting(move |this, heard| {
            if heard.phase == EXIT {
                event.wait();
                assert_eq!(
                    [this.pti.flush(), this.pti.enable(view::DRIVER_API)],
                    [code::SUCCESS; 2]
                );
            }
        });
        list.signalling(event).launch(kernel);
        p.verify(1);
    });
}

#[test]
fn an_id_pushed_in_a_callback_reaches_the_calls_record() {
    compare(|p| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        p.start(&[view::DRIVER_API, view::EXTERNAL]);
        Subscriber::new(p).hearing(&[APPENDED]).reacting(|this, heard| {
            let pti = this.pti;
            assert_eq!(
                if heard.phase == ENTER {
                    pti.push_external_id(2, 77)
                } else {
                    pti.pop_external_id(2, None)
                },
                0
            );
        });
        let ids = || {
            list.launch(kernel);
            list.wait();
            p.take().externals().iter().map(|external| external.id).collect::<Vec<_>>()
        };
        assert_eq!(ids(), [77]);
        p.push_external_id(2, 5);
        assert_eq!(ids(), p.either(Difference::CallbackExternalId, [77, 5], [5, 5]));
    });
}
