//! Whatever the program does with its events.

use crate::devices::*;
use harness::prelude::*;

/// Runs `body` for each kind of event, made before tracing began and after.
fn with_each_event(body: impl Fn(&Probe, Gpu, EventKind, Event)) {
    on_each_device(|p| {
        let gpu = Gpu::open();
        let early = EventKind::ALL.map(|kind| (kind, gpu.event(kind)));
        p.begin();
        let late = EventKind::ALL.map(|kind| (kind, gpu.event(kind)));
        for (age, events) in [("early", early), ("late", late)] {
            for (kind, event) in events {
                p.note(age, kind);
                body(p, gpu, kind, event);
            }
        }
    });
}

#[test]
fn reused_after_a_host_reset() {
    with_each_event(|p, gpu, kind, event| {
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        for _ in 0..3 {
            list.signalling(event).launch(kernel);
            // The library sees no wait, only the reset.
            assert!(p.device().wait_idle());
            if !kind.is_counter_based() {
                event.reset();
            }
        }
        p.verify(3);
    });
}

#[test]
fn reused_in_flight() {
    with_each_event(|p, gpu, kind, event| {
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        p.device().pause();
        for _ in 0..3 {
            list.signalling(event).launch(kernel);
            if !kind.is_counter_based() {
                list.reset_event(event);
            }
        }
        p.device().resume();
        list.wait();
        p.verify(3);
    });
}

#[test]
fn reset_by_another_list() {
    with_each_event(|p, gpu, kind, event| {
        if kind.is_counter_based() {
            return;
        }
        let (list, other) = (gpu.unordered_immediate_list(), gpu.immediate_list());
        list.signalling(event).launch(gpu.kernel("Square"));
        other.wait_on_event(event);
        other.reset_event(event);
        assert!(p.device().wait_idle());
        assert_eq!(event.status(), ZE_RESULT_NOT_READY);
        p.verify(1);
    });
}

#[test]
fn destroyed_with_no_wait() {
    with_each_event(|p, gpu, _, event| {
        gpu.immediate_list().signalling(event).launch(gpu.kernel("Square"));
        assert!(p.device().wait_idle());
        event.destroy();
        p.verify(1);
    });
}

#[test]
fn destroyed_with_its_pool_straight_after_the_wait() {
    on_each_device(|p| {
        let gpu = Gpu::open();
        let (kernel, lists) =
            (gpu.kernel("Square"), [gpu.immediate_list(), gpu.unordered_immediate_list()]);
        p.begin();
        for round in 0..200 {
            let pool = gpu.event_pool([EventKind::Plain, EventKind::Timestamp][round % 2], 1);
            let event = pool.event(0);
            lists[round / 2 % 2].signalling(event).launch(kernel);
            event.wait();
            event.destroy();
            pool.destroy();
        }
        assert!(p.device().wait_idle());
        p.verify(200);
    });
}

#[test]
fn signalled_only_when_its_command_has_run() {
    with_each_event(|p, gpu, _, event| {
        let (list, follower, gate) = (gpu.immediate_list(), gpu.immediate_list(), gpu.gate());
        let [first, second] = [(); 2].map(|()| gpu.host_memory(8));
        first.write(&[0; 8]);
        list.after(gate).signalling(event).fill(first, &[9]);
        follower.after(event).copy(second, first);
        assert!(!p.device().wait_idle());
        assert_eq!(event.wait_for(0), ZE_RESULT_NOT_READY);
        gate.signal();
        event.wait();
        follower.wait();
        assert_eq!(second.read(), [9; 8]);
        p.verify(2);
    });
}
