//! The program cannot tell that it is traced. Most cases run twice, untraced and traced, so what
//! they assert is known to be the device's own behaviour.

mod blocking;
mod captures;
mod events;
#[cfg(feature = "all-suites")]
mod gpu_commands;
mod graphs;
mod lifetimes;
mod memory;
mod own_times;
mod refusals;

pub use own_times::assert_same_length;

use harness::prelude::*;
use harness::{Case, Outcome, truth};

/// A profiler that is either present or absent.
#[derive(Clone, Copy)]
pub struct Profiler<'a> {
    pub p: &'a Probe,
    pub is_present: bool,
}

impl Profiler<'_> {
    pub fn start(self) {
        if self.is_present {
            self.p.begin();
        } else {
            self.p.device().take_ground_truth();
            self.p.device().log_ground_truth(true);
        }
    }

    pub fn stop(self) {
        if self.is_present {
            self.p.disable_all(view::OPERATIONS);
            self.p.flush();
        }
    }

    /// [`Probe::verify`], which for an absent profiler is only the count.
    #[track_caller]
    pub fn verify(self, count: usize) {
        if self.is_present {
            self.p.verify(count);
        } else {
            assert_eq!(truth::operations(self.p.device().take_ground_truth()).len(), count);
        }
    }
}

/// Runs `body` without a profiler and with one. Both runs must pass, with the same notes. Gives
/// the traced runs.
pub fn untraced_and_traced(cases: Vec<Case>, body: impl Fn(&Probe, Profiler)) -> Vec<Outcome> {
    let run_twice = |case: Case| {
        let [untraced, traced] = [false, true].map(|is_present| {
            // This shows only if the test fails.
            println!("traced: {is_present}");
            case.ours(|p| body(p, Profiler { p, is_present }))
        });
        let mut pairs = untraced.notes.iter().zip(&traced.notes).enumerate();
        if let Some((index, (untraced, seen))) = pairs.find(|(_, (one, other))| one != other) {
            let before = &traced.notes[index.saturating_sub(12)..index];
            panic!("{case}untraced, {untraced}; traced, {seen}; after {before:#?}");
        }
        assert_eq!(untraced.notes.len(), traced.notes.len());
        traced
    };
    cases.into_iter().map(run_twice).collect()
}

/// The commands and the submissions that `work` causes on the emulated GPU.
fn gpu_work(p: &Probe, work: impl FnOnce()) -> (u64, u64) {
    assert!(p.device().wait_idle());
    let before = p.emulator().counts();
    work();
    assert!(p.device().wait_idle());
    let added = p.emulator().counts() - before;
    (added.commands(), added.submissions)
}

/// One event of each kind, and two whose creation the loader does not see.
pub fn each_event(gpu: Gpu) -> Vec<(EventKind, Event)> {
    let timed = ANY_LIST | ZE_EVENT_COUNTER_BASED_FLAG_DEVICE_TIMESTAMP;
    let unseen = [(EventKind::Counter, ANY_LIST), (EventKind::CounterTimestamp, timed)];
    let unseen = unseen.map(|(kind, flags)| (kind, gpu.counter_event_by_name(flags)));
    let seen = EventKind::ALL.map(|kind| (kind, gpu.event(kind)));
    [&seen[..], &unseen].concat()
}

/// The parts of a graph of three kernels, the second of which is on a branch.
#[derive(Clone, Copy)]
pub struct Forked {
    pub list: List,
    pub kernel: Kernel,
    pub fork: Event,
    pub join: Event,
    pub source: Graph,
}

impl Forked {
    /// With the events that SYCL would use.
    pub fn capture(gpu: Gpu) -> Self {
        let (list, side, kernel) =
            (gpu.immediate_list(), gpu.immediate_list(), gpu.kernel("Square"));
        let [fork, join] = [(); 2].map(|()| gpu.counter_event_by_name(ANY_LIST));
        let launch = Launch::WithArguments([1; 3]);
        let source = list.capture(|| {
            for list in [list.signalling(fork), side.after(fork).signalling(join), list.after(join)]
            {
                list.launch_by(launch, kernel, [1; 3]);
            }
        });
        Self { list, kernel, fork, join, source }
    }

    pub fn run(self, graph: ExecutableGraph) {
        self.list.replay(graph);
        self.list.wait();
    }
}
