//! The measured program: one workload under one tracer.

mod meter;
mod program;
mod records;
mod sycl;

pub use meter::end_wait;
pub use program::{ExternalIds, Program};
pub use sycl::SYCL_LIBRARY;

use crate::workloads::{GRAPH_KERNELS, Views, Work, Workload};
use crate::{Sample, Tracer};
use anyhow::{Result, ensure};
use harness::client::{Pti, class, code, group, loss, view};
use harness::level_zero::{Gpu, TestGpu};
use meter::Reading;
use std::cell::Cell;
use std::thread;
use std::time::{Duration, Instant};

/// The symbol of the function that holds all that is timed, for a profiler to select.
pub const TIMED_FUNCTION: &str = "bench_timed";

/// Time for a disabled library to take its hooks away, and to give back what it holds.
const SETTLING: Duration = Duration::from_millis(600);

pub struct Client {
    workload: Workload,
    program: Program,
    /// The library, if it is to give records.
    recording: Option<Pti>,
    enable_ns: f64,
    /// For a workload that disables its views.
    disabled_at: Cell<Instant>,
}

impl Client {
    pub fn warmed_up(workload: Workload, tracer: Tracer) -> Result<Self> {
        // A second thread makes the C library's locks and allocator dearer, so every run has one.
        thread::spawn(|| {
            loop {
                thread::park();
            }
        });
        let Workload { work, views, warm_up, .. } = workload;
        let is_ours = matches!(tracer, Tracer::Ours | Tracer::Unwatched);
        let pti = (is_ours || tracer == Tracer::Intel).then(|| Pti::open("libpti_view.so.1"));
        ensure!(pti.is_none_or(|pti| pti.is_ours() == is_ours), "the wrong library");
        let gpu = Gpu::open();
        let sycl = match work {
            Work::Sycl(submits) => Some(sycl::SyclQueue::open(submits)?),
            _ => None,
        };

        let mut recording = pti.filter(|_| views != Views::NeverEnabled);
        let enable_started = Instant::now();
        if let Some(pti) = recording {
            records::count_from(pti);
            enable(pti, views);
        }
        let enable_ns = enable_started.elapsed().as_nanos() as f64;

        let ids = pti.filter(|_| views.kinds().contains(&view::EXTERNAL)).map(ExternalIds::of);
        let program = Program::prepare(gpu, work, ids).with_sycl(sycl);
        program.run(warm_up);
        if matches!(views, Views::DisabledAgain | Views::SecondProfile) {
            recording.inspect(|pti| pti.disable_all(views.kinds()));
        }
        flush(recording);
        recording.take_if(|_| views == Views::DisabledAgain);
        Ok(Self { workload, program, recording, enable_ns, disabled_at: Cell::new(Instant::now()) })
    }

    /// Times the workload's operations and the flush after them, and checks their records.
    pub fn take_turn(&self) -> Result<Sample> {
        let Workload { views, operations, .. } = self.workload;
        if matches!(views, Views::DisabledAgain | Views::SecondProfile) {
            thread::sleep(SETTLING.saturating_sub(self.disabled_at.get().elapsed()));
        }
        records::forget();
        let start = Reading::start();
        bench_timed(&self.program, &self.workload, self.recording);
        let sample = start.stop(if views == Views::SecondProfile { 1 } else { operations });
        if views == Views::SecondProfile {
            self.disabled_at.set(Instant::now());
        }

        if let Some(pti) = self.recording {
            check_records(&self.workload)?;
            if pti.is_ours() {
                ensure!(pti.lost(loss::ALL) == 0, "lost: {:?}", pti.losses());
                let mistimed = if meter::is_emulated() { records::mistimed() } else { 0 };
                ensure!(mistimed == 0, "{mistimed} kernels have a wrong length");
            }
        }
        let overhead_records = records::count(view::OVERHEAD) as f64;
        Ok(Sample { enable_ns: self.enable_ns, overhead_records, ..sample })
    }
}

#[unsafe(no_mangle)]
#[inline(never)]
fn bench_timed(program: &Program, workload: &Workload, pti: Option<Pti>) {
    let whole_profile = pti.filter(|_| workload.views == Views::SecondProfile);
    whole_profile.inspect(|&pti| enable(pti, workload.views));
    program.run(workload.operations);
    whole_profile.inspect(|pti| pti.disable_all(workload.views.kinds()));
    flush(pti);
}

fn enable(pti: Pti, views: Views) {
    pti.enable_all(views.kinds());
    if views.kinds().contains(&view::RUNTIME_API) {
        assert_eq!(pti.filter_runtime_class(1, class::GPU_OPERATIONS, group::ALL), code::SUCCESS);
    }
}

fn flush(pti: Option<Pti>) {
    assert_eq!(pti.map_or(code::SUCCESS, Pti::flush), code::SUCCESS, "ptiFlushAllViews");
}

fn check_records(&Workload { work, views, operations, .. }: &Workload) -> Result<()> {
    let expected: &[(u32, u64)] = match (work, views) {
        (Work::Launches(_), Views::PyTorch) => &[
            (view::KERNEL, operations),
            (view::EXTERNAL, operations),
            (view::DRIVER_API, operations + operations / work.batch()),
        ],
        (Work::Launches(_) | Work::RegularList, _) => &[(view::KERNEL, operations)],
        (Work::Replays, _) => &[(view::KERNEL, operations * GRAPH_KERNELS)],
        (Work::Sycl(_), _) => &[(view::KERNEL, operations), (view::RUNTIME_API, operations)],
        (_, Views::Driver) => &[(view::DRIVER_API, operations)],
        _ => &[(view::KERNEL, 0)],
    };
    for &(kind, expected) in expected {
        let count = records::count(kind);
        // A kernel in a later buffer than its call has its external id once more.
        let repeats = if kind == view::EXTERNAL { operations } else { 0 };
        ensure!(
            (expected..=expected + repeats).contains(&count),
            "{count} records of view {kind} came, not {expected}"
        );
    }
    Ok(())
}
