//! Nothing of ours enters or disturbs a capture of the program's.

use super::Forked;
use crate::devices::*;
use harness::prelude::*;
use harness::truth;
use std::ptr::null;

/// Captures a graph with a fork, and runs `meanwhile` between the fork's signal and its wait.
fn capture_around(parts: Forked, side: List, meanwhile: impl FnOnce()) -> Graph {
    let Forked { list, kernel, fork, join, .. } = parts;
    list.capture(|| {
        list.signalling(fork).launch(kernel);
        meanwhile();
        side.after(fork).signalling(join).launch(kernel);
        list.after(join).launch(kernel);
    })
}

/// The graph must have its three kernels, and signal no event of ours, which are reused and freed.
fn verify_graph(p: &Probe, parts: Forked, side: List, source: Graph) {
    p.verify(0);
    let graph = source.instantiate();
    for _ in 0..3 {
        parts.run(graph);
        side.launch(parts.kernel);
        side.wait();
        p.verify(4);
    }
    p.disable_all(view::OPERATIONS);
    parts.run(graph);
    let commands = p.device().take_ground_truth();
    let events = [0, parts.fork.handle(), parts.join.handle()];
    assert!(commands.iter().all(|it| events.contains(&it.signal_event)), "{commands:#?}");
    assert_eq!(truth::operations(commands).len(), 3);
}

#[test]
fn a_profile_starts_between_a_fork_and_its_wait() {
    for mode in ["0", "1", "2"] {
        let cases = each_device().into_iter().map(|case| case.env("PTI_COLLECTION_MODE", mode));
        on(cases.collect(), |p| {
            p.start(&[]);
            let gpu = Gpu::open();
            let (parts, side) = (Forked::capture(gpu), gpu.immediate_list());
            let source = capture_around(parts, side, || p.begin());
            verify_graph(p, parts, side, source);
        });
    }
}

#[test]
fn another_capture_ends_during_one_that_began_before_the_profile() {
    on_each_device(|p| {
        p.start(&[]);
        let gpu = Gpu::open();
        let (parts, side, other) =
            (Forked::capture(gpu), gpu.immediate_list(), gpu.immediate_list());
        let Forked { list, kernel, fork, join, .. } = parts;
        ze_ok!(zeCommandListBeginGraphCaptureExt(list.raw(), null()));
        p.begin();
        list.signalling(fork).launch(kernel);
        other.capture(|| other.launch(kernel));
        side.after(fork).signalling(join).launch(kernel);
        list.after(join).launch(kernel);
        let source: ze_graph_handle_t =
            ze_get!(zeCommandListEndGraphCaptureExt(list.raw(), null()));
        // SAFETY: the driver has just made it.
        verify_graph(p, parts, side, unsafe { Graph::from_raw(source) });
    });
}

#[test]
fn a_graph_with_the_same_events_is_destroyed_during_a_capture() {
    on_each_device(|p| {
        p.begin();
        let gpu = Gpu::open();
        let (parts, side) = (Forked::capture(gpu), gpu.immediate_list());
        let earlier = parts.source.instantiate();
        let source = capture_around(parts, side, || earlier.destroy());
        verify_graph(p, parts, side, source);
    });
}

#[test]
fn a_copy_is_freed_whatever_the_order_in_which_its_parts_end() {
    on(each_profile(), |p| {
        p.begin();
        let gpu = Gpu::open();
        let (parts, done) = (Forked::capture(gpu), gpu.event(EventKind::Plain));
        let signals = parts.list.capture(|| parts.list.signalling(done).launch(parts.kernel));
        let graphs = [parts.source, signals].map(Graph::instantiate);
        graphs.into_iter().for_each(|graph| parts.list.replay(graph));
        assert!(p.device().wait_idle());
        [parts.source, signals].into_iter().for_each(Graph::destroy);
        [parts.fork, parts.join, done].into_iter().for_each(Event::destroy);
        graphs.into_iter().for_each(ExecutableGraph::destroy);
        p.verify(4);
        assert_eq!(p.device().live_objects().graphs, 0);
    });
}
