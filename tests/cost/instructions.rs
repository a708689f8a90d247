//! The guard of the hot paths. Counts of instructions hardly vary with the machine or its load.

use crate::callgrind::Instructions;
use anyhow::{Result, ensure};
use bench::Tracer;

const LIBRARY: &str = "libpti_view";
const LAYER: &str = "libze_tracing_layer";
const DEVICE: &str = "libsoft_device";

/// Holds our instructions for each operation, above an empty tracer's, against a budget.
/// The software device's own are left out, so that a change to it moves no budget.
fn assert_within(budget: f64, workload: &str) -> Result<()> {
    let is_release = std::env::var("WORKBENCH_PROFILE").map_or(true, |name| name == "release");
    ensure!(is_release, "the budgets are for a release build: unset WORKBENCH_PROFILE");
    let count = |tracer| Instructions::count(workload, tracer);
    let (ours, floor) = (count(Tracer::Ours)?, count(Tracer::Empty)?);
    ensure!(ours.has_call(LAYER, LIBRARY), "the library's hooks were not seen");
    ensure!(floor.within(LAYER) > 10.0, "the empty tracer was not at work");
    let added = ours.outside(DEVICE) - floor.outside(DEVICE);
    println!("{workload}: {added:.0} instructions above the empty tracer, of {budget}");
    ensure!(added <= budget, "over budget; the profiles are in target/workbench/callgrind");
    Ok(())
}

#[test]
fn a_launch() -> Result<()> {
    assert_within(2_150.0, "launch-no-event")
}

#[test]
fn a_launch_with_an_event() -> Result<()> {
    assert_within(2_450.0, "launch-counter-event")?;
    assert_within(2_750.0, "launch-pool-event")
}

#[test]
fn a_launch_as_pytorch_traces_it() -> Result<()> {
    assert_within(3_250.0, "pytorch")
}

#[test]
fn an_api_record() -> Result<()> {
    assert_within(740.0, "driver-call")
}

#[test]
fn the_kernel_view_hooks_no_call_that_it_does_not_need() -> Result<()> {
    let ours = Instructions::count("unneeded-calls", Tracer::Ours)?;
    ensure!(ours.within(LAYER) > 10.0, "the kernel view was not on");
    ensure!(!ours.has_call(LAYER, LIBRARY), "one of the workload's functions is hooked");
    Ok(())
}
