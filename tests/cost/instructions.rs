//! The guard of the hot paths. Counts of instructions hardly vary with the machine or its load.

use crate::callgrind::Instructions;
use anyhow::{Result, ensure};
use bench::Tracer;

const LIBRARY: &str = "libpti_view";
const LOADER: &str = "libze_loader";
const LAYER: &str = "libze_tracing_layer";
const DEVICE: &str = "libsoft_device";

/// Atomic instructions: one takes the list's spare event, and two take and release its lock.
const LIST: f64 = 3.0;
/// The program's event is locked at the append and at the collection, and has a count of references.
const EVENT: f64 = 6.0;
/// Its reset locks it once more, and the pool that takes our event back.
const RESET: f64 = 4.0;

/// Holds our instructions for each operation, above the untraced program's, against a budget.
/// The software device's own are left out, so that a change to it moves no budget.
fn assert_within(budget: f64, atomics: f64, workload: &str) -> Result<()> {
    let is_release = std::env::var("WORKBENCH_PROFILE").map_or(true, |name| name == "release");
    ensure!(is_release, "the budgets are for a release build: unset WORKBENCH_PROFILE");
    let count = |tracer| Instructions::count(workload, tracer);
    let (ours, floor) = (count(Tracer::Ours)?, count(Tracer::None)?);
    ensure!(ours.has_call(LOADER, LIBRARY), "the library's hooks were not seen");
    ensure!(ours.within(LAYER) == 0.0, "the calls went through the tracing layer");
    let added = ours.outside(DEVICE) - floor.outside(DEVICE);
    println!("{workload}: {added:.0} instructions above the untraced program, of {budget}");
    assert_atomics(atomics, workload)?;
    ensure!(added <= budget, "over budget; the profiles are in target/workbench/callgrind");
    Ok(())
}

/// One more lock on the path, such as one for the whole process, would add two.
fn assert_atomics(budget: f64, workload: &str) -> Result<()> {
    let counted = Instructions::count_on_programs_thread(workload)?;
    ensure!(counted.atomic_within(DEVICE) > 0.0, "atomic instructions were not counted");
    let atomics = counted.atomic_within(LIBRARY);
    println!("{workload}: {atomics:.2} atomic instructions, of {budget}");
    // The fraction is from what many operations share, such as a wait.
    ensure!(atomics.floor() <= budget, "the path has a new lock or shared counter");
    Ok(())
}

#[test]
fn a_launch() -> Result<()> {
    assert_within(1_950.0, LIST, "launch-no-event")
}

#[test]
fn a_launch_with_a_counter_based_event() -> Result<()> {
    assert_within(2_400.0, LIST + EVENT, "launch-counter-event")
}

#[test]
fn a_launch_with_a_pool_event() -> Result<()> {
    assert_within(2_950.0, LIST + EVENT + RESET, "launch-pool-event")
}

#[test]
fn a_launch_as_pytorch_traces_it() -> Result<()> {
    assert_within(3_150.0, LIST, "pytorch")
}

/// It includes what the runtime spends on telling us of its calls.
#[test]
fn a_sycl_submit_as_pytorch_traces_it() -> Result<()> {
    assert_within(10_500.0, LIST + EVENT, "sycl-2025-in-order")
}

#[test]
fn an_api_record() -> Result<()> {
    assert_within(625.0, 0.0, "driver-call")
}

/// A walk over the backlog or the lists would multiply it. The margin is for the final flush, which
/// encodes on this thread whatever the drain has not.
#[test]
fn the_work_for_a_kernel_does_not_grow_with_the_load() -> Result<()> {
    let ours = |name| Instructions::count_on_programs_thread(name).map(|it| it.within(LIBRARY));
    for (light, heavy) in
        [("flat-in-flight-100", "flat-in-flight-10000"), ("flat-lists-10", "flat-lists-1000")]
    {
        let growth = ours(heavy)? / ours(light)?;
        println!("{heavy}: {growth:.2} times the instructions of {light}");
        ensure!(growth <= 2.0, "{heavy} takes more work for each kernel than {light}");
    }
    Ok(())
}

#[test]
fn the_kernel_view_hooks_no_call_that_it_does_not_need() -> Result<()> {
    let count = |tracer| Instructions::count("unneeded-calls", tracer);
    let (ours, untraced) = (count(Tracer::Ours)?, count(Tracer::None)?);
    ensure!(ours.within(LIBRARY) > 0.0, "the library was not at work");
    ensure!(!ours.has_call(LOADER, LIBRARY), "one of the workload's functions is hooked");
    // The fraction is from the final flush, and from the rounds of the library's thread.
    let added = ours.outside(DEVICE) - untraced.outside(DEVICE);
    println!("unneeded-calls: {added:.2} instructions above the untraced program");
    ensure!(added < 5.0, "a call with no hook has a cost");
    Ok(())
}
