//! The benchmark itself: every workload runs, and gets the records that it expects.

use anyhow::Result;
use bench::Tracer;
use bench::rounds::{self, Measured};
use bench::workloads::{self, Goal, Work, Workload};
use workbench::runtimes::Runtime;

/// Two turns of one batch. Intel's library takes seconds over a large one, so it gets none.
fn run_briefly(workloads: impl Iterator<Item = Workload>) -> Result<()> {
    let client = rounds::build_client()?;
    for workload in workloads.filter(|workload| workload.goal != Goal::Counted) {
        let workload = workload.sized(1, 1);
        let mut tracers = workload.tracers().to_vec();
        tracers.retain(|&tracer| tracer != Tracer::Intel || workload.operations <= 1_000);
        let mut measured = Measured::new(workload);
        measured.add_round(&client, &tracers, 2)?;
        let Measured { workload: Workload { name, .. }, samples } = measured;
        for sample in samples.values().flatten() {
            assert!(sample.wall_ns > 0.0 && sample.thread_ns > 0.0, "{name}: {sample:?}");
        }
    }
    Ok(())
}

/// Also those that are timed on the emulated GPU, unless they need a download that CI does without.
#[test]
fn on_the_software_device() -> Result<()> {
    let is_possible = |workload: &Workload| match workload.work {
        Work::Sycl(submits) => submits.runtime == Runtime::Sycl,
        work => !matches!(work, Work::Dpnp),
    };
    run_briefly(workloads::all().into_iter().filter(is_possible).map(Workload::on_software_device))
}

#[cfg(feature = "all-suites")]
#[test]
fn on_the_emulated_gpu() -> Result<()> {
    run_briefly(workloads::all().into_iter().filter(|it| it.device == workloads::Device::Emulated))
}
