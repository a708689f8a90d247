//! Every workload, with its target.

use crate::Tracer;
use anyhow::{Context, Result};
use harness::client::view;
use harness::level_zero::EventKind;
use workbench::runtimes::Adapter;

#[derive(Clone, Debug)]
pub struct Workload {
    pub name: String,
    pub title: String,
    pub work: Work,
    pub views: Views,
    /// Operations before the clock starts.
    pub warm_up: u64,
    pub operations: u64,
    pub goal: Goal,
}

#[derive(Clone, Copy, Debug)]
pub enum Work {
    Launches(Launches),
    /// A driver call that does next to nothing.
    CheapCalls,
    /// Calls of several functions that say nothing about a kernel's execution.
    Queries,
    /// Submits to an in-order SYCL queue, with a wait after each batch.
    Sycl(Adapter),
    /// Launches on Intel's driver without hardware, where nothing finishes.
    OfflineImmediate,
    OfflineRegular,
}

/// Each thread launches a batch of kernels over its in-order immediate lists, waits, and repeats.
#[derive(Clone, Copy, Debug)]
pub struct Launches {
    pub in_flight: u64,
    pub lists: u64,
    pub threads: u64,
    /// What each launch signals. An event that is not counter-based is reset after each use.
    pub event: Option<EventKind>,
    /// Waits for every event in turn, not for the lists.
    pub waits_one_by_one: bool,
}

pub const PLAIN: Launches =
    Launches { in_flight: 100, lists: 1, threads: 1, event: None, waits_one_by_one: false };

/// What the client asks of the library.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Views {
    Kernel,
    Driver,
    /// Kernels and driver calls, with an external id pushed and popped around each launch.
    PyTorch,
    /// The same, with the other views that PyTorch turns on for a SYCL program.
    PyTorchOnSycl,
    NeverEnabled,
    /// The kernel view, during the warm-up only.
    DisabledAgain,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Goal {
    /// Intel's added wall time over ours is at least this.
    Ratio(f64),
    NoCost,
    /// A point on the curve of this name, which should be level.
    Flat(&'static str, u64),
    FlatMemory,
    QuickEnable,
    /// Not timed: the tests count its instructions.
    Counted,
}

impl Views {
    pub fn kinds(self) -> &'static [u32] {
        match self {
            Self::Kernel | Self::DisabledAgain => &[view::KERNEL],
            Self::Driver => &[view::DRIVER_API],
            Self::PyTorch => &[view::KERNEL, view::DRIVER_API, view::EXTERNAL],
            Self::PyTorchOnSycl => &[
                view::KERNEL,
                view::COPY,
                view::FILL,
                view::RUNTIME_API,
                view::DRIVER_API,
                view::EXTERNAL,
                view::OVERHEAD,
            ],
            Self::NeverEnabled => &[],
        }
    }
}

impl Work {
    /// Operations come in multiples of this.
    pub fn batch(self) -> u64 {
        match self {
            Self::Launches(launches) => launches.in_flight * launches.threads,
            _ => 100,
        }
    }

    pub fn is_offline(self) -> bool {
        matches!(self, Self::OfflineImmediate | Self::OfflineRegular)
    }

    pub fn launches_kernels(self) -> bool {
        !matches!(self, Self::CheapCalls | Self::Queries)
    }
}

impl Workload {
    fn new(name: &str, title: &str, work: Work, goal: Goal) -> Self {
        let (name, title, views) = (name.to_owned(), title.to_owned(), Views::Kernel);
        Self { name, title, work, views, warm_up: 0, operations: 0, goal }.sized(10_000, 200_000)
    }

    /// Rounds both up to whole batches.
    pub fn sized(self, warm_up: u64, operations: u64) -> Self {
        let whole = |count: u64| count.next_multiple_of(self.work.batch());
        Self { warm_up: whole(warm_up), operations: whole(operations), ..self }
    }

    pub fn tracers(&self) -> &'static [Tracer] {
        use Tracer::{Bare, Empty, Intel, None, Ours};
        match (self.goal, self.work) {
            (Goal::Ratio(_), Work::Sycl(_)) => &[None, Empty, Intel, Ours],
            (Goal::Ratio(_), _) => &Tracer::ALL,
            (Goal::NoCost, _) => &[None, Intel, Ours],
            (Goal::Flat(..), _) => &[None, Bare, Ours],
            (Goal::FlatMemory, _) => &[Ours],
            (Goal::QuickEnable, _) => &[Intel, Ours],
            (Goal::Counted, _) => &[],
        }
    }

    fn with(self, views: Views) -> Self {
        Self { views, ..self }
    }
}

pub fn named(name: &str) -> Result<Workload> {
    let names = || all().into_iter().map(|workload| workload.name).collect::<Vec<_>>().join(", ");
    let found = all().into_iter().find(|workload| workload.name == name);
    found.with_context(|| format!("there is no workload `{name}`; choose one of {}", names()))
}

pub fn all() -> Vec<Workload> {
    [against_intel(), at_rest(), scaling()].concat()
}

fn launch(name: &str, title: &str, launches: Launches, goal: Goal) -> Workload {
    Workload::new(name, title, Work::Launches(launches), goal)
}

fn against_intel() -> Vec<Workload> {
    use Goal::Ratio;
    let counter = Launches { event: Some(EventKind::CounterFromPool), ..PLAIN };
    let pool = Launches { event: Some(EventKind::Plain), ..PLAIN };
    let threads = Launches { threads: 2, ..PLAIN };
    let backlog = Launches { in_flight: 10_000, waits_one_by_one: true, ..counter };
    let offline = |name, title, work, ratio| {
        Workload::new(name, &format!("Intel's driver: {title}"), work, ratio).sized(200, 5_000)
    };
    let sycl = |name, title, adapter| {
        Workload::new(name, &format!("SYCL submit, {title}"), Work::Sycl(adapter), Ratio(2.0))
            .with(Views::PyTorchOnSycl)
            .sized(2_000, 20_000)
    };
    vec![
        launch("launch-no-event", "Launch, no event", PLAIN, Ratio(5.0)),
        launch("launch-counter-event", "Launch, counter-based event", counter, Ratio(5.0)),
        launch("launch-pool-event", "Launch, pool event and its reset", pool, Ratio(4.0)),
        launch("launch-two-threads", "Launch from two threads", threads, Ratio(10.0)),
        launch("one-by-one", "10,000 in flight, waited on one by one", backlog, Ratio(100.0))
            .sized(10_000, 10_000),
        launch("pytorch", "Launch as PyTorch traces it", PLAIN, Ratio(4.0)).with(Views::PyTorch),
        Workload::new("driver-call", "Cheap driver call", Work::CheapCalls, Ratio(1.5))
            .with(Views::Driver)
            .sized(50_000, 500_000),
        sycl("sycl-v1", "first adapter", Adapter::V1),
        sycl("sycl-v1-queues", "first adapter with queues", Adapter::V1Queues),
        sycl("sycl-v2", "second adapter", Adapter::V2),
        offline("offline-immediate", "immediate list", Work::OfflineImmediate, Ratio(4.0)),
        offline("offline-regular", "regular list", Work::OfflineRegular, Ratio(20.0)),
    ]
}

fn at_rest() -> Vec<Workload> {
    vec![
        launch("idle-never-enabled", "Loaded, never enabled", PLAIN, Goal::NoCost)
            .with(Views::NeverEnabled),
        launch("idle-disabled-again", "Disabled again", PLAIN, Goal::NoCost)
            .with(Views::DisabledAgain),
        launch("first-enable", "First enable", PLAIN, Goal::QuickEnable).sized(100, 100),
        Workload::new("unneeded-calls", "Calls that no view needs", Work::Queries, Goal::Counted),
    ]
}

fn scaling() -> Vec<Workload> {
    let in_flight = [1, 10, 100, 1_000, 10_000, 100_000].map(|in_flight| {
        let goal = Goal::Flat("Kernels in flight", in_flight);
        launch(&format!("flat-in-flight-{in_flight}"), "", Launches { in_flight, ..PLAIN }, goal)
    });
    // Ten kernels to a list throughout, so that each point waits equally often.
    let lists = [1, 10, 100, 1_000].map(|lists| {
        let launches = Launches { lists, in_flight: 10 * lists, ..PLAIN };
        launch(&format!("flat-lists-{lists}"), "", launches, Goal::Flat("Lists", lists))
    });
    let memory = launch("memory", "From 1 to 10 million kernels", PLAIN, Goal::FlatMemory);
    [&in_flight[..], &lists, &[memory.sized(1_000_000, 9_000_000)]].concat()
}
