//! The program's events mean what they meant.

use super::*;
use crate::devices::*;

/// Uses the graph's fork event for a copy that is held back, as a runtime's cache of events would,
/// and runs `meanwhile`. The event must go on standing for the copy.
fn reuse_for_a_held_copy(gpu: Gpu, event: Event, meanwhile: impl FnOnce()) {
    let (copier, gate) = (gpu.on_copy_engine().immediate_list(), gpu.gate());
    let [from, to] = [(); 2].map(|()| gpu.host_memory(4096));
    from.write(&[42]);
    to.write(&[0]);
    copier.after(gate).signalling(event).copy(to, from);
    meanwhile();
    assert_eq!([event.status(), event.wait_for(1_000_000)], [ZE_RESULT_NOT_READY; 2]);
    gate.signal();
    event.wait();
    assert_eq!(to.read()[0], 42);
}

#[test]
fn an_old_graph_leaves_a_reused_event_alone() {
    for cases in [each_device(), copying_old_work(each_device())] {
        untraced_and_traced(cases, |_, profiler| {
            let gpu = Gpu::open();
            let parts = Forked::capture(gpu);
            let graph = parts.source.instantiate();
            parts.run(graph);
            profiler.start();
            reuse_for_a_held_copy(gpu, parts.fork, || parts.run(graph));
            reuse_for_a_held_copy(gpu, parts.join, || parts.run(graph));
        });
    }
}

#[test]
fn a_traced_graph_leaves_a_reused_event_alone() {
    untraced_and_traced(each_device(), |_, profiler| {
        let gpu = Gpu::open();
        profiler.start();
        let parts = Forked::capture(gpu);
        let graph = parts.source.instantiate();
        reuse_for_a_held_copy(gpu, parts.fork, || (0..3).for_each(|_| parts.run(graph)));
        profiler.verify(10);
        reuse_for_a_held_copy(gpu, parts.join, || {
            profiler.stop();
            parts.run(graph);
            profiler.start();
            parts.run(graph);
            graph.destroy();
        });
    });
}

#[test]
fn each_replay_signals_the_events_that_are_meant_for_outside() {
    for (cases, is_old) in
        [(each_device(), false), (each_device(), true), (copying_old_work(each_device()), true)]
    {
        untraced_and_traced(cases, |_, profiler| {
            let gpu = Gpu::open();
            let (list, kernel, gate) = (gpu.immediate_list(), gpu.kernel("Square"), gpu.gate());
            if !is_old {
                profiler.start();
            }
            let pooled = [EventKind::Plain, EventKind::Timestamp].map(|kind| gpu.event(kind));
            let external = gpu.counter_event(ANY_LIST | ZE_EVENT_COUNTER_BASED_FLAG_GRAPH_EXTERNAL);
            let events = [pooled[0], pooled[1], external];
            let graph = list.capture(|| {
                list.wait_on_event(gate);
                events.iter().for_each(|&event| list.signalling(event).launch(kernel));
            });
            let graph = graph.instantiate();
            profiler.start();
            for _ in 0..3 {
                list.replay(graph);
                assert_eq!(events.map(|event| event.wait_for(0)), [ZE_RESULT_NOT_READY; 3]);
                gate.signal();
                events.into_iter().for_each(Event::wait);
                list.wait();
                pooled.into_iter().chain([gate]).for_each(Event::reset);
            }
        });
    }
}

/// Copying such a wait with the visit's default operation crashes Intel's drivers after 26.31.
#[test]
fn a_graph_may_wait_on_an_external_event() {
    untraced_and_traced(each_device(), |_, profiler| {
        let gpu = Gpu::open();
        let ([list, producer], kernel) =
            ([(); 2].map(|()| gpu.immediate_list()), gpu.kernel("Square"));
        profiler.start();
        let external = gpu.counter_event(ANY_LIST | ZE_EVENT_COUNTER_BASED_FLAG_GRAPH_EXTERNAL);
        producer.signalling(external).launch(kernel);
        let graph = list.capture(|| {
            list.wait_on_event(external);
            list.after(external).barrier();
            list.launch(kernel);
        });
        list.replay(graph.instantiate());
        list.wait();
        profiler.verify(2);
    });
}

#[test]
fn a_mutable_copy_keeps_its_command_id() {
    untraced_and_traced(vec![software("bmg")], |p, profiler| {
        let gpu = Gpu::open();
        let (queue, memory) = (gpu.queue(), gpu.host_memory(64));
        profiler.start();
        for kind in [EventKind::Plain, EventKind::Timestamp] {
            let (list, [old, new], done) =
                (gpu.mutable_list(), [gpu.gate(), gpu.gate()], gpu.event(kind));
            let id = list.next_command_id(ZE_MUTABLE_COMMAND_EXP_FLAG_WAIT_EVENTS, &[]);
            list.after(old).signalling(done).copy(memory, gpu.host_memory(64));
            list.launch(gpu.kernel("Square"));
            list.close();
            ze_ok!(zeCommandListUpdateMutableCommandWaitEventsExp(
                list.raw(),
                id,
                1,
                &mut new.raw()
            ));
            list.close();
            queue.execute(&[list]);
            assert!(!p.device().wait_idle());
            profiler.verify(0);
            new.signal();
            assert!(p.device().wait_idle(), "the copy still waits for the old event");
            queue.wait();
            profiler.verify(2);
        }
    });
}

#[test]
fn printf_appears_at_the_wait_for_its_kernels_event() {
    untraced_and_traced(each_profile(), |p, profiler| {
        let gpu = Gpu::open();
        let (immediate, queue, kernel) =
            (gpu.immediate_list(), gpu.queue(), gpu.kernel("PrintfHello"));
        profiler.start();
        let mut lines = 0;
        let mut wait = |event: Event| {
            assert!(p.device().wait_idle());
            event.wait();
            lines += 1;
            assert_eq!(p.device().printed_lines(), lines);
        };
        for (kind, event) in each_event(gpu) {
            p.note("immediate", kind);
            immediate.signalling(event).launch(kernel);
            wait(event);
        }
        for (kind, event) in each_event(gpu) {
            p.note("regular", kind);
            queue.execute(&[gpu.closed_list(|list| list.signalling(event).launch(kernel))]);
            wait(event);
        }
        // The record is collected, and tracing ends, before the program waits.
        let event = gpu.gate();
        immediate.signalling(event).launch(kernel);
        assert!(p.device().wait_idle());
        profiler.stop();
        wait(event);
    });
}

#[test]
fn replays_that_are_held_leave_a_finished_event_alone() {
    for (cases, is_old) in
        [(each_device(), false), (each_device(), true), (copying_old_work(each_device()), true)]
    {
        untraced_and_traced(cases, |_, profiler| {
            let gpu = Gpu::open();
            if !is_old {
                profiler.start();
            }
            let (parts, other, gate) = (Forked::capture(gpu), gpu.immediate_list(), gpu.gate());
            let (graph, events) = (parts.source.instantiate(), [parts.fork, parts.join]);
            profiler.start();
            events.into_iter().for_each(|event| other.signalling(event).launch(parts.kernel));
            other.wait();
            (0..3).for_each(|_| parts.list.after(gate).replay(graph));
            assert_eq!(events.map(Event::status), [ZE_RESULT_SUCCESS; 2]);
            gate.signal();
            parts.list.wait();
        });
    }
}
