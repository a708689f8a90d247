//! Every workload, with its target.

use crate::Tracer;
use anyhow::{Context, Result};
use harness::client::view;
use harness::level_zero::EventKind;
use workbench::runtimes::Runtime;

/// How long a kernel takes on the emulated GPU.
pub const KERNEL_NS: u64 = 2_000;
pub const GRAPH_KERNELS: u64 = 1_000;

#[derive(Clone, Debug)]
pub struct Workload {
    pub name: String,
    pub title: String,
    pub device: Device,
    pub work: Work,
    pub views: Views,
    /// Operations before the clock starts.
    pub warm_up: u64,
    /// In each turn.
    pub operations: u64,
    pub goal: Goal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Device {
    /// Intel's driver on an emulated Arc B580.
    Emulated,
    Software,
}

#[derive(Clone, Copy, Debug)]
pub enum Work {
    Launches(Launches),
    /// A driver call that does next to nothing.
    CheapCalls,
    /// Calls of several functions that say nothing about a kernel's execution.
    Queries,
    Sycl(Submits),
    /// Launches on a regular list, which is closed, executed, waited for and reset after each batch.
    RegularList,
    /// Replays of a native graph of [`GRAPH_KERNELS`] kernels, with a wait after each batch.
    Replays,
    /// The sweeps of [`crate::dpnp`].
    Dpnp,
}

/// A batch of submits to a queue on SYCL's second adapter, then a wait for the queue.
#[derive(Clone, Copy, Debug)]
pub struct Submits {
    pub runtime: Runtime,
    pub is_in_order: bool,
    pub has_profiling: bool,
}

const SUBMITS: Submits =
    Submits { runtime: Runtime::Sycl, is_in_order: true, has_profiling: false };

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
    /// How many arguments are set before each launch.
    pub arguments: u32,
}

pub const PLAIN: Launches = Launches {
    in_flight: 100,
    lists: 1,
    threads: 1,
    event: None,
    waits_one_by_one: false,
    arguments: 0,
};

/// What the client asks of the library.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Views {
    Kernel,
    Driver,
    /// Kernels and driver calls, with an external id pushed and popped around each launch.
    PyTorch,
    /// The same, with the other views that PyTorch turns on for a SYCL program.
    PyTorchOnSycl,
    /// The same, in several profiles. The first is the warm-up, and each turn is a whole later one.
    SecondProfile,
    NeverEnabled,
    /// The kernel view, during the warm-up only.
    DisabledAgain,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Goal {
    /// Intel's added time over ours is at least this.
    Ratio(f64, Option<Limit>),
    /// No target: the time under each tracer over the untraced time.
    Slowdown,
    NoCost,
    /// A point on the curve of this name, which should be level.
    Flat(&'static str, u64),
    FlatMemory,
    QuickEnable,
    /// Not timed: the tests count its instructions.
    Counted,
}

/// The most of something that our library may add to an operation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Limit {
    Submissions(f64),
    OverheadRecords(f64),
}

impl Views {
    pub fn kinds(self) -> &'static [u32] {
        match self {
            Self::Kernel | Self::DisabledAgain => &[view::KERNEL],
            Self::Driver => &[view::DRIVER_API],
            Self::PyTorch => &[view::KERNEL, view::DRIVER_API, view::EXTERNAL],
            Self::PyTorchOnSycl | Self::SecondProfile => &[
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
            Self::Replays => 10,
            Self::Dpnp => 1,
            _ => 100,
        }
    }
}

impl Workload {
    fn new(name: &str, title: &str, work: Work, goal: Goal) -> Self {
        let (name, title, views) = (name.to_owned(), title.to_owned(), Views::Kernel);
        let device = Device::Emulated;
        Self { name, title, device, work, views, warm_up: 0, operations: 0, goal }
            .sized(2_000, 10_000)
    }

    pub fn on_software_device(self) -> Self {
        Self { device: Device::Software, ..self }
    }

    /// Rounds both up to whole batches.
    pub fn sized(self, warm_up: u64, operations: u64) -> Self {
        let whole = |count: u64| count.next_multiple_of(self.work.batch());
        Self { warm_up: whole(warm_up), operations: whole(operations), ..self }
    }

    pub fn tracers(&self) -> &'static [Tracer] {
        use Tracer::{Intel, None, Ours, PtiTrace, Stacks, Unwatched};
        match self.goal {
            Goal::Ratio(..) => &[None, Intel, Ours],
            Goal::NoCost => &[None, Intel, Ours, Unwatched],
            Goal::Slowdown => &[None, Intel, Ours, PtiTrace, Stacks],
            Goal::Flat(..) => &[None, Ours],
            Goal::FlatMemory => &[Ours],
            Goal::QuickEnable => &[Intel, Ours],
            Goal::Counted => &[],
        }
    }

    /// How often each process is timed.
    pub fn turns(&self) -> usize {
        match self.goal {
            Goal::FlatMemory | Goal::QuickEnable => 1,
            // Intel's library takes seconds over each.
            _ if matches!(self.work, Work::Launches(it) if it.waits_one_by_one) => 1,
            // A turn is long, so that its flush has only a small share of the records.
            _ if matches!(self.work, Work::Replays) => 2,
            // The differences are small.
            Goal::NoCost => 15,
            _ => 7,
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
    [sycl(), level_zero(), under_load(), at_rest(), scaling(), counted()].concat()
}

fn ratio(target: f64) -> Goal {
    Goal::Ratio(target, None)
}

/// The software device's calls are so quick that it takes more of them.
fn software(name: &str, title: &str, launches: Launches, goal: Goal) -> Workload {
    let workload = Workload::new(name, title, Work::Launches(launches), goal);
    workload.on_software_device().sized(10_000, 50_000)
}

fn sycl() -> Vec<Workload> {
    let queues = [
        ("in-order", "in-order", true, false, 6.0),
        ("out-of-order", "out-of-order", false, false, 6.0),
        ("profiling-in-order", "in-order, `enable_profiling`", true, true, 3.0),
        ("profiling-out-of-order", "out-of-order, `enable_profiling`", false, true, 3.0),
    ];
    let mut all = Vec::new();
    for (runtime, release) in [(Runtime::Sycl, "2025.3"), (Runtime::Sycl2026, "2026.2")] {
        for (name, title, is_in_order, has_profiling, target) in queues {
            let work = Work::Sycl(Submits { runtime, is_in_order, has_profiling });
            let name = format!("sycl-{}-{name}", &release[..4]);
            let title = format!("SYCL {release} submit, {title}");
            all.push(Workload::new(&name, &title, work, ratio(target)).with(Views::PyTorchOnSycl));
        }
    }
    all.push(Workload::new("dpnp", "dpnp", Work::Dpnp, Goal::Slowdown).sized(20, 30));
    all
}

fn level_zero() -> Vec<Workload> {
    use EventKind::{CounterFromPool, CounterTimestamp, Plain, Timestamp};
    let launch = |name, title, launches, target| {
        let (name, title) = (format!("launch-{name}"), format!("Launch, {title}"));
        Workload::new(&name, &title, Work::Launches(launches), ratio(target))
    };
    let with = |kind| Launches { event: Some(kind), ..PLAIN };
    let replay = Goal::Ratio(100.0, Some(Limit::Submissions(3.0)));
    let profile = Goal::Ratio(1.0, Some(Limit::OverheadRecords(50.0)));
    let ten = Work::Launches(Launches { in_flight: 10, ..PLAIN });
    vec![
        launch("no-event", "no event", PLAIN, 4.0),
        launch("pool-event", "pool event", with(Plain), 4.0),
        launch("counter-event", "counter-based event", with(CounterFromPool), 4.0),
        launch("pool-timestamp", "timestamp pool event", with(Timestamp), 2.0),
        launch("counter-timestamp", "counter-based timestamp event", with(CounterTimestamp), 2.0),
        launch("arguments", "eight arguments set", Launches { arguments: 8, ..PLAIN }, 4.0),
        Workload::new("regular-list", "Launch on a regular list", Work::RegularList, ratio(25.0))
            .sized(500, 1_000),
        Workload::new("driver-call", "Cheap driver call", Work::CheapCalls, ratio(3.0))
            .with(Views::Driver)
            .sized(50_000, 200_000),
        Workload::new("graph-replay", "Replay of a graph of 1,000 kernels", Work::Replays, replay)
            .sized(20, 200),
        Workload::new("second-profile", "Second profile of ten launches", ten, profile)
            .with(Views::SecondProfile)
            .sized(10, 10),
    ]
}

fn under_load() -> Vec<Workload> {
    let event = Some(EventKind::CounterFromPool);
    let threads = Launches { threads: 2, ..PLAIN };
    let backlog = Launches { in_flight: 10_000, waits_one_by_one: true, event, ..PLAIN };
    vec![
        software("two-threads", "Launch from two threads", threads, ratio(10.0)),
        software("one-by-one", "10,000 in flight, waited on one by one", backlog, ratio(100.0))
            .sized(10_000, 10_000),
    ]
}

fn at_rest() -> Vec<Workload> {
    vec![
        Workload::new("idle-sycl", "SYCL submit, never enabled", Work::Sycl(SUBMITS), Goal::NoCost)
            .with(Views::NeverEnabled),
        software("idle-never-enabled", "Launch, never enabled", PLAIN, Goal::NoCost)
            .with(Views::NeverEnabled),
        software("idle-disabled-again", "Launch, disabled again", PLAIN, Goal::NoCost)
            .with(Views::DisabledAgain),
        software("first-enable", "First enable", PLAIN, Goal::QuickEnable).sized(100, 100),
    ]
}

fn counted() -> Vec<Workload> {
    vec![
        software("pytorch", "", PLAIN, Goal::Counted).with(Views::PyTorch),
        Workload::new("unneeded-calls", "", Work::Queries, Goal::Counted).on_software_device(),
    ]
}

fn scaling() -> Vec<Workload> {
    let in_flight = [1, 10, 100, 1_000, 10_000, 100_000].map(|in_flight| {
        let goal = Goal::Flat("Kernels in flight", in_flight);
        software(&format!("flat-in-flight-{in_flight}"), "", Launches { in_flight, ..PLAIN }, goal)
    });
    // Ten kernels to a list throughout, so that each point waits equally often.
    let lists = [1, 10, 100, 1_000].map(|lists| {
        let launches = Launches { lists, in_flight: 10 * lists, ..PLAIN };
        software(&format!("flat-lists-{lists}"), "", launches, Goal::Flat("Lists", lists))
    });
    let memory = [
        software("memory-launch", "From 1 to 10 million launches", PLAIN, Goal::FlatMemory),
        Workload::new(
            "memory-sycl",
            "From 1 to 10 million submits",
            Work::Sycl(SUBMITS),
            Goal::FlatMemory,
        )
        .on_software_device()
        .with(Views::PyTorchOnSycl),
    ];
    [&in_flight[..], &lists, &memory.map(|workload| workload.sized(1_000_000, 9_000_000))].concat()
}
