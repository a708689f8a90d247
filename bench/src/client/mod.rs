//! The measured program: one workload under one tracer.

mod bare_timer;
mod empty_tracer;
mod program;
mod records;
mod sycl;

pub use empty_tracer::EmptyTracer;
pub use program::{ExternalIds, Program};
pub use sycl::SYCL_LIBRARY;

use crate::workloads::{Views, Work, Workload};
use crate::{Sample, Tracer};
use anyhow::{Result, ensure};
use harness::client::{Pti, class, code, group, loss, view};
use harness::host::resident_bytes;
use std::thread;
use std::time::{Duration, Instant};

/// The symbol of the function that holds all that is timed, for a profiler to select.
pub const TIMED_FUNCTION: &str = "bench_timed";

/// Time for a disabled library to take its hooks away.
const SETTLING: Duration = Duration::from_millis(100);

pub fn run(workload: &Workload, tracer: Tracer) -> Result<Sample> {
    // A second thread makes the C library's locks and allocator dearer, so every run has one.
    thread::spawn(|| {
        loop {
            thread::park();
        }
    });
    let &Workload { work, views, warm_up, operations, .. } = workload;
    let pti = matches!(tracer, Tracer::Intel | Tracer::Ours).then(|| Pti::open("libpti_view.so.1"));
    ensure!(pti.is_none_or(|pti| pti.is_ours() == (tracer == Tracer::Ours)), "the wrong library");
    let gpu = harness::level_zero::Gpu::open();
    let sycl = matches!(work, Work::Sycl(_)).then(sycl::SyclQueue::open).transpose()?;

    let _floor = match tracer {
        Tracer::Empty => Some(EmptyTracer::enable()),
        Tracer::Bare => Some(bare_timer::enable(gpu, views.kinds().contains(&view::DRIVER_API))),
        _ => None,
    };
    let mut enabled = pti.filter(|_| views != Views::NeverEnabled);
    let enable_started = Instant::now();
    if let Some(pti) = enabled {
        records::count_from(pti);
        pti.enable_all(views.kinds());
        if views == Views::PyTorchOnSycl {
            ensure!(
                pti.filter_runtime_class(1, class::GPU_OPERATIONS, group::ALL) == code::SUCCESS
            );
        }
    }
    let enable_ns = enable_started.elapsed().as_nanos() as f64;

    let ids = pti.filter(|_| views.kinds().contains(&view::EXTERNAL)).map(ExternalIds::of);
    let program = Program::prepare(gpu, work, ids).with_sycl(sycl);
    program.run(warm_up);
    flush(enabled);
    if views == Views::DisabledAgain {
        enabled.take().inspect(|pti| pti.disable_all(views.kinds()));
        thread::sleep(SETTLING);
    }

    records::forget();
    let resident = resident_bytes();
    let (cpu, wall) = (cpu_time(), Instant::now());
    bench_timed(&program, operations, enabled);
    let (wall, cpu) = (wall.elapsed(), cpu_time() - cpu);
    let growth_bytes = resident_bytes() as f64 - resident as f64;

    if let Some(pti) = enabled {
        check_records(workload)?;
        ensure!(!pti.is_ours() || pti.lost(loss::ALL) == 0, "lost: {:?}", pti.losses());
    }
    let each = |time: Duration| time.as_nanos() as f64 / operations as f64;
    Ok(Sample { wall_ns: each(wall), cpu_ns: each(cpu), enable_ns, growth_bytes })
}

#[unsafe(no_mangle)]
#[inline(never)]
fn bench_timed(program: &Program, operations: u64, pti: Option<Pti>) {
    program.run(operations);
    flush(pti);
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
        (Work::Launches(_), _) => &[(view::KERNEL, operations)],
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

fn cpu_time() -> Duration {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the output is valid.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut now) };
    Duration::new(now.tv_sec as u64, now.tv_nsec as u32)
}
