//! Whatever the program does with its events.

use super::on_each_profile;
use harness::prelude::*;
use harness::truth;

/// A program's own timestamp event that is overwritten unread leaves only the times around it.
fn promise_when_overwritten(kind: EventKind) -> Timing {
    if kind.has_timestamps() { Timing::Enclosing } else { Timing::Exact }
}

/// Runs `body` for each kind of event, made before tracing began and after.
fn with_each_event(body: impl Fn(&Probe, Gpu, EventKind, Event)) {
    on_each_profile(|p| {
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
        let is_reset = !kind.is_counter_based();
        p.verify_timing(3, if is_reset { Timing::Exact } else { promise_when_overwritten(kind) });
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
        p.verify_timing(3, promise_when_overwritten(kind));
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
        p.verify_timing(1, promise_when_overwritten(kind));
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
    on_each_profile(|p| {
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

#[test]
fn the_program_still_reads_the_kernels_own_timestamps() {
    with_each_event(|p, gpu, kind, event| {
        if !kind.has_timestamps() {
            return;
        }
        let (kernel, properties) = (gpu.kernel("Square"), gpu.device.properties());
        p.device().set_kernel_ns(200_000);
        for is_immediate in [true, false] {
            if is_immediate {
                let list = gpu.immediate_list();
                list.signalling(event).launch(kernel);
                list.wait();
            } else {
                gpu.queue().run(gpu.closed_list(|list| list.signalling(event).launch(kernel)));
            }
            let ticks = event.ticks();
            let mask = u64::MAX >> (64 - properties.kernelTimestampValidBits);
            let elapsed = ticks.kernelEnd.wrapping_sub(ticks.kernelStart) & mask;
            let seen = elapsed * 1_000_000_000 / properties.timerResolution;
            let records = p.verify(1);
            let duration = records.operations()[0].end - records.operations()[0].start;
            let bound = truth::error_bound() + duration / 10_000;
            assert!(seen.abs_diff(duration) <= bound, "the program saw {seen} ns of {duration}");
            if !kind.is_counter_based() {
                event.reset();
            }
        }
    });
}

#[test]
fn the_device_can_still_query_the_programs_timestamps() {
    on_each_profile(|p| {
        let gpu = Gpu::open();
        let (list, event, result) =
            (gpu.immediate_list(), gpu.event(EventKind::Timestamp), gpu.host_memory(32));
        p.begin();
        list.signalling(event).launch(gpu.kernel("Square"));
        list.after(event).query_timestamps(result, event);
        list.wait();
        assert_eq!(result.read()[..8], event.ticks().kernelStart.to_ne_bytes());
        let kernel = truth::operations(p.device().take_ground_truth())[0];
        assert_eq!(kernel.signal_event, event.0);
    });
}
