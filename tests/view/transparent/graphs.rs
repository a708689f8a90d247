//! A graph runs as it did.

use super::*;
use crate::devices::*;

/// On Xe2, Intel's driver itself runs them in turn, and so do the `traps*` profiles.
#[test]
fn branches_run_side_by_side() {
    let devices = || vec![software("bmg"), software("pvc")];
    for (cases, is_old) in
        [(devices(), false), (devices(), true), (copying_old_work(devices()), true)]
    {
        untraced_and_traced(cases, |p, profiler| {
            let gpu = Gpu::open();
            let ([main, side], gate) = ([(); 2].map(|()| gpu.immediate_list()), gpu.gate());
            if !is_old {
                profiler.start();
            }
            let [fork, join] = [(); 2].map(|()| gpu.counter_event_by_name(ANY_LIST));
            let graph = main.capture(|| {
                main.signalling(fork).launch(gpu.kernel("Fork"));
                side.wait_on_event(fork);
                side.after(gate).signalling(join).launch(gpu.kernel("Held"));
                main.launch(gpu.kernel("Free"));
                main.after(join).launch(gpu.kernel("Join"));
            });
            let graph = graph.instantiate();
            profiler.start();
            let finished = || {
                p.device().wait_idle();
                let kernels = truth::operations(p.device().take_ground_truth());
                kernels.iter().map(|kernel| kernel.name).collect::<Vec<_>>()
            };
            for _ in 0..3 {
                main.replay(graph);
                assert_eq!(finished(), ["Fork", "Free"]);
                gate.signal();
                assert_eq!(finished(), ["Held", "Join"]);
                main.wait();
                gate.reset();
            }
        });
    }
}

#[test]
fn after_the_stop_nothing_is_added_to_a_replay() {
    for (cases, is_old) in [(each_device(), false), (copying_old_work(each_device()), true)] {
        untraced_and_traced(cases, |p, profiler| {
            let gpu = Gpu::open();
            if !is_old {
                profiler.start();
            }
            let parts = Forked::capture(gpu);
            let graph = parts.source.instantiate();
            profiler.start();
            (0..3).for_each(|_| parts.list.replay(graph));
            parts.list.wait();
            profiler.stop();
            parts.run(graph);
            // Now and then Intel's driver submits a command of its own.
            let commands = (0..10).map(|_| commands_of(p, || parts.run(graph))).min();
            p.note("commands", commands);
        });
    }
}

/// The commands that the device runs for `work`. The emulated GPU adds its submissions, and the
/// software device how many commands signal an event.
fn commands_of(p: &Probe, work: impl FnOnce()) -> (u64, u64) {
    if harness::device::is_emulated() {
        return super::gpu_work(p, work);
    }
    p.device().take_ground_truth();
    work();
    let commands = p.device().take_ground_truth();
    let signalling = commands.iter().filter(|command| command.signal_event != 0);
    (commands.len() as u64, signalling.count() as u64)
}
