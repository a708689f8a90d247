//! Native graphs of SYCL 2026.2.

use super::calls::{ExecutableGraph, Graph, KERNEL, Kernel, Queue};
use super::{assert_flat, begin, cases, on_sycl_2026, run, stop};
use crate::sycl::{call_behind, check_times, external_id, verify};
use harness::prelude::*;
use harness::truth;
use workbench::runtimes::{Adapter, Runtime};

const KERNELS: usize = 3;

/// The second kernel is on a branch. The events of the fork and the join go back to the runtime.
fn forked(queue: Queue, side: Queue, kernel: &Kernel) -> (Graph, ExecutableGraph) {
    queue.capture(|| {
        let fork = queue.launch(kernel, None);
        let join = side.launch(kernel, Some(&fork));
        queue.launch(kernel, Some(&join));
    })
}

/// Replays a graph from before the profile. Each kernel must have a true record, or else each replay
/// a record of another name and a counted loss. Says whether the kernels had records.
#[track_caller]
fn replay_old(p: &Probe, queue: Queue, graph: ExecutableGraph) -> bool {
    const REPLAYS: usize = 4;
    begin(p);
    (0..REPLAYS).for_each(|_| drop(queue.replay(graph)));
    queue.wait();
    stop(p);
    let (records, ran) = (p.take(), truth::operations(p.device().take_ground_truth()));
    assert_eq!(ran.len(), REPLAYS * KERNELS);
    let has_kernels = records.names().contains(&KERNEL);
    if has_kernels {
        assert_eq!(p.losses(), []);
        check_times(&records, ran);
    } else {
        assert_eq!(records.operations().len(), REPLAYS);
        assert!(p.lost(loss::BUILT_BEFORE_TRACING) >= REPLAYS as u64, "{:?}", p.losses());
    }
    has_kernels
}

#[test]
fn a_graph_built_while_tracing_gives_each_kernel_of_each_replay() {
    on_sycl_2026(|p| {
        let [queue, side] = [(); 2].map(|()| Queue::in_order());
        let kernel = queue.kernel();
        begin(p);
        let (_source, graph) = forked(queue, side, &kernel);
        verify(p, 0);
        for replays in [1, 1, 5] {
            (0..replays).for_each(|_| drop(queue.replay(graph)));
            queue.wait();
            assert_eq!(verify(p, replays * KERNELS).names(), [KERNEL; KERNELS].repeat(replays));
        }
    });
}

#[test]
fn a_graph_built_before_the_first_call_of_a_client_gives_each_kernel() {
    for watches in [true, false] {
        let cases = cases(Runtime::Sycl2026, Adapter::V2);
        run(cases.map(|case| case.env("PTIX_WATCH", if watches { "1" } else { "0" })), |p| {
            let [queue, side] = [(); 2].map(|()| Queue::in_order());
            let kernel = queue.kernel();
            let (_source, graph) = forked(queue, side, &kernel);
            queue.replay(graph).wait();
            assert_eq!(replay_old(p, queue, graph), watches);
        });
    }
}

#[test]
fn a_replays_kernels_lead_to_its_call_and_queue() {
    on_sycl_2026(|p| {
        let [queue, side] = [(); 2].map(|()| Queue::in_order());
        let kernel = queue.kernel();
        let (_source, graph) = forked(queue, side, &kernel);
        begin(p);
        queue.launch(&kernel, None).wait();
        let own_queue = p.take().operations()[0].sycl_queue;
        for id in [7, 8] {
            p.push_external_id(3, id);
            queue.replay(graph).wait();
            p.pop_external_id(3, None);
            let records = p.take();
            assert_eq!(records.names(), [KERNEL; KERNELS]);
            for kernel in records.operations() {
                assert_eq!(
                    call_behind(p, &records, view::RUNTIME_API, kernel),
                    "urEnqueueGraphExp"
                );
                assert_eq!(
                    (kernel.sycl_queue, external_id(&records, kernel)),
                    (own_queue, Some(id))
                );
            }
        }
    });
}

#[test]
fn a_graph_outlives_its_source() {
    on_sycl_2026(|p| {
        let [queue, side] = [(); 2].map(|()| Queue::in_order());
        let kernel = queue.kernel();
        let (source, graph) = forked(queue, side, &kernel);
        drop(source);
        queue.replay(graph).wait();
        assert!(replay_old(p, queue, graph));
    });
}

#[test]
fn a_graph_outlives_its_kernel() {
    on_sycl_2026(|p| {
        let [queue, side] = [(); 2].map(|()| Queue::in_order());
        let (_source, graph) = forked(queue, side, &queue.kernel());
        queue.replay(graph).wait();
        [queue, side].into_iter().for_each(Queue::wait);
        replay_old(p, queue, graph);
    });
}

/// The runtime gives the events of a graph's fork and join to later work.
#[test]
fn a_replay_leaves_reused_events_alone() {
    on_sycl_2026(|p| {
        let [queue, side] = [(); 2].map(|()| Queue::in_order());
        let (kernel, [from, to]) = (queue.kernel(), [(); 2].map(|()| queue.host_memory(4096)));
        let (_source, graph) = forked(queue, side, &kernel);
        queue.replay(graph).wait();
        [queue, side].into_iter().for_each(Queue::wait);
        from.write(&[42; 4096]);
        to.write(&[0; 4096]);
        let finished = [queue, side].map(|queue| queue.launch(&kernel, None));
        finished.iter().for_each(|event| event.wait());

        begin(p);
        p.device().pause();
        let copies = [queue, side].map(|queue| [(); 4].map(|()| queue.copy(to, from)));
        let replayed = queue.replay(graph);
        assert!(finished.iter().all(|event| event.is_complete()));
        assert!(!copies.as_flattened().iter().any(|event| event.is_complete()));
        p.device().resume();
        for copy in copies.as_flattened() {
            copy.wait();
            assert_eq!(to.read(), [42; 4096]);
        }
        replayed.wait();

        side.wait();
        p.device().pause();
        let _replayed = queue.replay(graph);
        assert!(finished.iter().chain(copies.as_flattened()).all(|event| event.is_complete()));
        p.device().resume();
        queue.wait();
    });
}

/// A loop that stays one step ahead, as a language model's does.
#[test]
fn gpu_memory_is_flat_over_many_replays() {
    for is_old in [true, false] {
        on_sycl_2026(|p| {
            let [queue, side] = [(); 2].map(|()| Queue::in_order());
            let kernel = queue.kernel();
            if !is_old {
                begin(p);
            }
            let (_source, graph) = forked(queue, side, &kernel);
            begin(p);
            p.device().log_ground_truth(false);
            assert_flat(p, 100, 2000, || {
                (0..2).for_each(|_| drop(queue.replay(graph)));
                queue.wait();
                assert!(p.take().operations().len() >= 2);
            });
        });
    }
}

#[test]
fn after_the_stop_a_replay_has_nothing_added() {
    on_sycl_2026(|p| {
        let [queue, side] = [(); 2].map(|()| Queue::in_order());
        let kernel = queue.kernel();
        let (_source, graph) = forked(queue, side, &kernel);
        let gpu_work = || {
            let [before, after] = [(); 2].map(|()| {
                queue.replay(graph);
                queue.wait();
                assert!(p.device().wait_idle());
                p.emulator().counts()
            });
            ((after - before).commands(), (after - before).submissions)
        };
        let untraced = gpu_work();
        replay_old(p, queue, graph);
        assert_eq!(gpu_work(), untraced, "commands and submissions");
    });
}
