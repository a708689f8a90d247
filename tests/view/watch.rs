//! Graphs that were built while the library was started and no view was on.

use crate::devices::*;
use crate::old_work::{GRAPH, verify_wholes, verify_wholes_losing};
use crate::transparent::Forked;
use harness::prelude::*;

/// Builds a graph at rest, lets `meanwhile` happen, and starts a profile.
fn watched(p: &Probe, meanwhile: impl FnOnce(Gpu, Forked)) -> (Forked, ExecutableGraph) {
    p.start(&[]);
    let gpu = Gpu::open();
    let parts = Forked::capture(gpu);
    let graph = parts.source.instantiate();
    parts.run(graph);
    meanwhile(gpu, parts);
    p.begin();
    (parts, graph)
}

#[test]
fn each_kernel_has_a_record_in_each_profile() {
    on_each_device(|p| {
        let (parts, graph) = watched(p, |_, _| ());
        for _ in 0..3 {
            (0..2).for_each(|_| parts.run(graph));
            assert_eq!(p.verify(6).names(), ["Square"; 6]);
            p.disable_all(view::OPERATIONS);
            parts.run(graph);
            p.begin();
        }
    });
}

#[test]
fn what_is_known_outlasts_a_profile_without_a_replay() {
    on_each_device(|p| {
        let (parts, graph) = watched(p, |_, parts| {
            p.begin();
            parts.list.launch(parts.kernel);
            parts.list.wait();
            p.verify(1);
            p.disable_all(view::OPERATIONS);
        });
        parts.run(graph);
        p.verify(3);
    });
}

#[test]
fn other_objects_and_the_graphs_internal_events_may_be_gone() {
    on_each_device(|p| {
        let (parts, graph) = watched(p, |gpu, parts| {
            gpu.kernel("Other").destroy();
            EventKind::ALL.into_iter().for_each(|kind| gpu.event(kind).destroy());
            [parts.fork, parts.join].into_iter().for_each(Event::destroy);
            // These are likely to get the same handles.
            (0..4).for_each(|_| _ = gpu.event(EventKind::Timestamp));
        });
        parts.run(graph);
        p.verify(3);
    });
}

#[test]
fn without_its_kernel_or_source_a_replay_gives_one_record() {
    let endings: [fn(Forked); 3] = [
        |parts| parts.kernel.destroy(),
        |parts| parts.source.destroy(),
        |parts| {
            parts.source.destroy();
            parts.list.capture(|| parts.list.barrier());
        },
    ];
    for end in endings {
        on_each_device(|p| {
            let (parts, graph) = watched(p, |_, parts| end(parts));
            parts.run(graph);
            verify_wholes_losing(p, &[GRAPH], 3, 3);
        });
    }
}

#[test]
fn an_event_that_the_graph_signals_for_the_program_is_still_signalled() {
    on_each_device(|p| {
        p.start(&[]);
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        let external =
            gpu.counter_event_by_name(ANY_LIST | ZE_EVENT_COUNTER_BASED_FLAG_GRAPH_EXTERNAL);
        let graphs = [gpu.event(EventKind::Plain), external].map(|done| {
            (list.capture(|| list.signalling(done).launch(kernel)).instantiate(), done)
        });
        let run = |(graph, done): (ExecutableGraph, Event)| {
            p.device().pause();
            list.replay(graph);
            assert_eq!(done.wait_for(0), ZE_RESULT_NOT_READY);
            p.device().resume();
            done.wait();
            list.wait();
            if done != external {
                done.reset();
            }
        };
        for _ in 0..2 {
            graphs.into_iter().for_each(run);
            p.begin();
            graphs.into_iter().for_each(run);
            p.verify(2);
            p.disable_all(view::OPERATIONS);
        }
    });
}

/// A copy would wait for whatever the event is being used for when the copy is made.
#[test]
fn a_graph_that_waits_for_an_outside_event_is_not_copied_late() {
    on_each_device(|p| {
        p.start(&[]);
        let gpu = Gpu::open();
        let (list, kernel, ready) = (gpu.immediate_list(), gpu.kernel("Square"), gpu.gate());
        ready.signal();
        let graph = list.capture(|| list.after(ready).launch(kernel)).instantiate();
        p.begin();
        list.replay(graph);
        list.wait();
        verify_wholes(p, &[GRAPH], 1);
    });
}

#[test]
fn a_copy_of_an_image_has_its_size() {
    ours(|p| {
        p.start(&[]);
        let gpu = Gpu::open();
        let (list, [from, to]) =
            (gpu.immediate_list(), [(); 2].map(|()| gpu.image(ZE_IMAGE_FORMAT_LAYOUT_16, 16, 8)));
        let records = p.trace(&[view::COPY], || {
            list.copy_image(to, from);
            list.wait();
        });
        assert_eq!(records.operations()[0].bytes, 256);
    });
}

/// The library's thread makes the records of such a graph, and must be done before its parts end.
#[test]
fn a_large_graph_gives_all_its_records_whatever_ends_after_the_wait() {
    const KERNELS: usize = 100;
    on_each_device(|p| {
        p.start(&[]);
        let gpu = Gpu::open().in_new_context();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        let source = list.capture(|| (0..KERNELS).for_each(|_| list.launch(kernel)));
        let graph = source.instantiate();
        p.begin();
        for is_last in [false, false, true] {
            (0..3).for_each(|_| list.replay(graph));
            list.wait();
            if is_last {
                graph.destroy();
                source.destroy();
                list.destroy();
                kernel.destroy();
                gpu.context.destroy();
            }
            p.verify(3 * KERNELS);
        }
    });
}

#[test]
fn one_variable_switches_it_off() {
    case().env("PTIX_WATCH", "0").ours(|p| {
        let (parts, graph) = watched(p, |gpu, _| assert!(!gpu.is_hooked()));
        parts.run(graph);
        verify_wholes(p, &[GRAPH], 3);
    });
}

/// That call takes the wrappers out of the loader's table.
#[test]
fn a_kernel_that_ends_unseen_after_a_first_zes_init_does_no_harm() {
    case().env("PTI_SYSMAN_ZESINIT", "0").ours(|p| {
        let (parts, graph) = watched(p, |_, parts| {
            ze!(zesInit(0));
            parts.kernel.destroy();
        });
        parts.run(graph);
        verify_wholes(p, &[GRAPH], 3);
    });
}
