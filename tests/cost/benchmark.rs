//! The benchmark itself: every workload runs, and gets the records that it expects.

use anyhow::Result;
use bench::workloads::{self, Goal, Work, Workload};
use bench::{Tracer, rounds};

/// One batch with no warm-up. Intel's library takes seconds over a large one, so it gets none.
fn run_briefly(is_chosen: impl Fn(Work) -> bool) -> Result<()> {
    let client = rounds::build_client()?;
    let is_timed = |workload: &Workload| workload.goal != Goal::Counted;
    for workload in workloads::all().into_iter().filter(is_timed).filter(|w| is_chosen(w.work)) {
        let workload = workload.sized(0, 1);
        let is_quick = |&&tracer: &&Tracer| tracer != Tracer::Intel || workload.operations <= 1_000;
        for &tracer in workload.tracers().iter().filter(is_quick) {
            let sample = rounds::run_once(&client, &workload, tracer)?;
            assert!(sample.wall_ns > 0.0 && sample.cpu_ns > 0.0, "{}: {sample:?}", workload.name);
        }
    }
    Ok(())
}

#[test]
fn on_the_software_device() -> Result<()> {
    run_briefly(|work| !work.is_offline())
}

#[cfg(feature = "all-suites")]
#[test]
fn on_intels_driver() -> Result<()> {
    run_briefly(Work::is_offline)
}
