//! `--kernel-metrics` and `--stalls`.

use super::recorded::{Recorded, all};
use super::sandbox::{Sandbox, Start, eventually};
use anyhow::Result;
use itertools::Itertools;
use std::collections::HashMap;

/// The software device takes a sample for about each 100 microseconds of it.
const KERNEL_NS: u64 = 10_000_000;

fn record(profile: &str, options: &str, steps: &str) -> Result<Recorded> {
    let sandbox = Sandbox::new()?;
    let mut command = sandbox.steps(&format!("--captures kept {options}"), steps)?;
    command.env("SOFT_DEVICE_PROFILE", profile).env("SOFT_DEVICE_KERNEL_NS", KERNEL_NS.to_string());
    command.end()?.clean();
    Recorded::of(&sandbox)
}

/// Each measured kernel, with its value of one counter.
fn counter<'a>(recorded: &'a Recorded, name: &str) -> Vec<(&'a str, f64)> {
    let set = all!(recorded, CounterSet).exactly_one().ok().unwrap();
    let column = set.counters.iter().position(|counter| counter.name == name).unwrap();
    let samples = all!(recorded, KernelSample).inspect(|sample| {
        assert_eq!((sample.set, sample.values.len()), (set.id, set.counters.len()))
    });
    let values = samples.map(|sample| (recorded.name(sample.name), sample.values[column]));
    values.sorted_by_key(|(name, _)| *name).collect()
}

fn stall_samples(recorded: &Recorded) -> HashMap<&str, u64> {
    let sums = all!(recorded, Stalls).map(|it| (recorded.name(it.name), it.counts.iter().sum()));
    sums.into_grouping_map().sum()
}

#[test]
fn each_kernel_gets_its_counters() -> Result<()> {
    for profile in ["bmg", "pvc", "old"] {
        let steps = "open increment 2 transfer record replay replay";
        let recorded = record(profile, "--kernel-metrics computebasic", steps)?;
        let kernels = ["Increment", "Increment", "Scramble", "Scramble"];
        assert_eq!(
            counter(&recorded, "GPGPU_THREADGROUP_COUNT"),
            kernels.map(|name| (name, 1024.0))
        );
        assert_eq!(all!(recorded, CounterSet).next().unwrap().group, "ComputeBasic");
        assert!(!all!(recorded, Call).any(|call| recorded.name(call.name).starts_with("zet")));
    }
    Ok(())
}

#[test]
fn more_kernels_than_one_read_takes_are_all_measured() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let options = "--captures kept --kernel-metrics MemoryProfile";
    sandbox.steps(options, "open increment 1000")?.end()?.clean();
    let recorded = Recorded::of(&sandbox)?;
    assert_eq!(all!(recorded, KernelSample).count(), 1000);
    Ok(())
}

#[test]
fn stalls_name_their_kernel_instruction_and_reason() -> Result<()> {
    for (profile, beside) in [("bmg", "--metrics ComputeBasic"), ("pvc", "")] {
        let recorded =
            record(profile, &format!("--stalls {beside}"), "open increment 3 scramble 1")?;
        let samples = stall_samples(&recorded);
        assert!(samples["Increment"] >= 290 && samples["Scramble"] >= 95, "{samples:?}");
        let device = all!(recorded, Queue).next().unwrap().device;
        assert!(all!(recorded, Stalls).all(|it| it.device == device));
        assert!(all!(recorded, Stalls).all(|it| it.reasons.len() == it.counts.len()));
        assert_eq!(all!(recorded, Stalls).map(|it| it.offset).unique().count(), 4);
        let reasons = all!(recorded, Stalls).flat_map(|it| &it.reasons);
        assert!(reasons.map(|&reason| recorded.name(reason)).contains(&"Active"));
    }
    Ok(())
}

#[test]
fn stalls_are_written_during_the_run_and_each_counts_once() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let mut command =
        sandbox.steps("--captures kept --stalls", "open increment 1 await scramble 1")?;
    let mut running = command.env("SOFT_DEVICE_KERNEL_NS", KERNEL_NS.to_string()).start()?;
    running.printed("waiting")?;
    let has_stalls = |it: Recorded| all!(it, Stalls).next().is_some();
    eventually("stalls", || Recorded::of(&sandbox).is_ok_and(has_stalls))?;
    running.end()?.clean();
    let recorded = Recorded::of(&sandbox)?;
    for kernel in all!(recorded, Operation) {
        let samples = stall_samples(&recorded)[recorded.name(kernel.name)];
        assert!(
            (80_000..110_000).contains(&(kernel.duration / samples)),
            "{samples} in {kernel:?}"
        );
    }
    Ok(())
}

#[test]
fn a_fatal_signal_does_not_lose_counters_silently() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let outcome = sandbox.steps("--stalls", "open increment 1 raise 15")?.end()?;
    outcome.says("before its last hardware counters were read");
    Ok(())
}

#[test]
fn the_kernel_filter_applies_to_counters_and_stalls() -> Result<()> {
    let options = "--kernel-metrics ComputeBasic --stalls --kernel cram";
    let recorded = record("bmg", options, "open increment 1 scramble 1")?;
    assert_eq!(counter(&recorded, "GPGPU_THREADGROUP_COUNT"), [("Scramble", 1024.0)]);
    assert_eq!(stall_samples(&recorded).into_keys().collect_vec(), ["Scramble"]);
    Ok(())
}

#[test]
fn what_the_hardware_cannot_serve_is_refused_before_the_command_runs() -> Result<()> {
    let sandbox = Sandbox::new()?;
    for (options, cause) in [
        ("--kernel-metrics Absent", "for each kernel; choose from: ComputeBasic"),
        ("--kernel-metrics EuStallSampling", "for each kernel; choose from: ComputeBasic"),
        ("--kernel-metrics ComputeBasic,MemoryProfile", "use a run for each"),
        ("--kernel-metrics ComputeBasic --metrics ComputeBasic", "either over time or for each"),
        ("--stalls --metrics eustallsampling", "leave it out of --metrics"),
        ("--stalls --views memory", "add `kernels` to --views"),
        ("--kernel-metrics ComputeBasic --views driver", "add `kernels` to --views"),
    ] {
        sandbox.script(options, "touch ran")?.end()?.code(125).says(cause);
    }
    let mut command = sandbox.script("--stalls", "touch ran")?;
    command.env("SOFT_DEVICE_PROFILE", "traps_dg2").end()?.code(125).says("can sample stalls");
    assert_eq!(sandbox.files()?, [""; 0]);
    Ok(())
}

#[test]
fn counters_that_are_not_permitted_leave_the_rest_of_the_trace() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let mut command =
        sandbox.steps("--kernel-metrics ComputeBasic --stalls", "open increment 3")?;
    let outcome = command.env("SOFT_DEVICE_METRICS", "no_permission").end()?.ok();
    outcome.says("3 kernels").says("no counters for each kernel").says("no stall samples");
    Ok(())
}
