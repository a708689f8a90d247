//! What tracing adds to the GPU's own work, counted on the emulated GPU.

use super::gpu_work;
use crate::devices::*;
use crate::kernel_times::Way;
use harness::Outcome;
use harness::prelude::*;

/// A launch: its event, and how it is submitted.
type Launched = (Option<EventKind>, Way);

const LAUNCHES: u32 = 100;

/// Each kind of launch, by its signal event and its list.
fn launches() -> Vec<(Option<EventKind>, Way)> {
    let ways = [Way::InOrder, Way::Unordered, Way::Queue, Way::UnorderedQueue];
    let kinds = EventKind::ALL.map(Some).into_iter().chain([None]);
    let pairs = kinds.flat_map(|kind| ways.map(|way| (kind, way)));
    pairs.filter(|(kind, way)| kind.is_none_or(|kind| way.can_signal(kind))).collect()
}

/// Notes the commands of many launches of each kind.
fn note_commands(p: &Probe, is_traced: bool) {
    let gpu = Gpu::open();
    let kernel = gpu.kernel("Square");
    if is_traced {
        p.start(&[view::KERNEL]);
    }
    for (kind, way) in launches() {
        let events = Vec::from_iter((0..LAUNCHES).map(|_| kind.map(|kind| gpu.event(kind))));
        let append = |list: List| events.iter().for_each(|&it| list.signalling(it).launch(kernel));
        p.note("commands", gpu_work(p, || way.submit(gpu, append)).0);
    }
}

/// The kinds of launch that take over two commands more in `ours`, with both numbers.
fn excess(ours: Outcome, other: Outcome) -> Vec<(Launched, (u64, u64))> {
    // Rounding drops what a list takes only once.
    let per_launch = |note: &String| {
        let commands: f64 = note.split_once(": ").unwrap().1.parse().unwrap();
        (commands / f64::from(LAUNCHES)).round() as u64
    };
    let counts = ours.notes.iter().map(per_launch).zip(other.notes.iter().map(per_launch));
    assert_eq!(counts.len(), launches().len());
    launches().into_iter().zip(counts).filter(|(_, (ours, other))| *ours > other + 2).collect()
}

#[test]
fn a_launch_takes_at_most_two_more_than_under_intels_library() {
    for case in each_emulated_gpu() {
        let body = |p: &Probe| note_commands(p, true);
        assert_eq!(excess(case.ours(body), case.intel(body)), [], "{case}");
    }
}

#[test]
fn a_timestamp_pool_event_adds_at_most_two() {
    for case in each_emulated_gpu() {
        let run = |is_traced| case.ours(|p| note_commands(p, is_traced));
        let mut excess = excess(run(true), run(false));
        excess.retain(|((kind, _), _)| *kind == Some(EventKind::Timestamp));
        assert_eq!(excess, [], "{case}");
    }
}

#[test]
fn a_replay_adds_at_most_three_submissions_however_many_kernels_it_has() {
    const REPLAYS: u64 = 10;
    const KERNELS: u64 = 200;
    on(each_emulated_gpu(), |p| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        let submissions = || {
            let graph = list.capture(|| (0..KERNELS).for_each(|_| list.launch(kernel)));
            let (graph, gate) = (graph.instantiate(), gpu.gate());
            let replay = || {
                list.wait_on_event(gate);
                (0..REPLAYS).for_each(|_| list.replay(graph));
                gate.signal();
                list.wait();
            };
            gpu_work(p, replay).1
        };
        let untraced = submissions();
        p.begin();
        let traced = submissions();
        assert!(traced <= untraced + 3 * REPLAYS, "{traced} submissions, untraced {untraced}");
        p.verify((KERNELS * REPLAYS) as usize);
    });
}
