//! Holds what the samples on hardware counters print against the work that they do.

use anyhow::Result;
use soft_device_control::settings;
use std::process::Output;
use workbench::samples;
use workbench::{Driver, Pti, Setup};

const BOTH: [Pti; 2] = [Pti::Intel, Pti::Ours];
/// Of each kernel and each copy in `samples/workload.h`.
const WORK_GROUPS: f64 = 1024.0;
const COPIED_BYTES: f64 = WORK_GROUPS * 64.0 * 4.0;

fn attempt(name: &str, pti: Pti, arguments: &[&str], variables: &[(&str, &str)]) -> Result<Output> {
    let sample = samples::find(name)?;
    let mut command = sample.command(Setup::new(pti, Driver::Software), &sample.build()?)?;
    Ok(command.args(arguments).envs(variables.iter().copied()).output()?)
}

fn run(name: &str, pti: Pti, variables: &[(&str, &str)]) -> Result<String> {
    let output = attempt(name, pti.clone(), &[], variables)?;
    assert!(output.status.success(), "{name} on {pti:?}: {output:?}");
    let text = String::from_utf8(output.stdout)?;
    for wanted in samples::find(name)?.prints {
        assert!(text.contains(wanted), "{name} on {pti:?} lacks `{wanted}`:\n{text}");
    }
    Ok(text)
}

/// The number after each `label`.
fn numbers(text: &str, label: &str) -> Vec<f64> {
    let number = |rest: &str| rest.split([' ', ',', '%', '\n']).next()?.parse().ok();
    text.split(label).skip(1).map(|rest| number(rest).expect(text)).collect()
}

#[test]
fn metrics_scope_has_a_record_for_each_kernel() -> Result<()> {
    for pti in BOTH {
        let text = run("metrics_scope", pti, &[])?;
        let kernels =
            text.lines().filter_map(|line| line.strip_prefix("Kernel: ")?.split(',').next());
        assert_eq!(kernels.collect::<Vec<_>>(), ["Increment", "Scramble"].repeat(2), "{text}");
        assert_eq!(numbers(&text, "GPGPU_THREADGROUP_COUNT: "), [WORK_GROUPS; 4], "{text}");
    }
    Ok(())
}

#[test]
fn metrics_perf_sums_up_to_the_work() -> Result<()> {
    // Intel's library aborts on tiles.
    for (pti, profile) in [(Pti::Intel, "bmg"), (Pti::Ours, "bmg"), (Pti::Ours, "pvc")] {
        let text = run("metrics_perf", pti, &[(settings::PROFILE, profile)])?;
        let totals = ["KERNEL_COUNT: ", "THREADGROUP_COUNT: ", "BYTE_READ: "]
            .map(|label| numbers(&text, label));
        assert_eq!(totals, [[6.0], [6.0 * WORK_GROUPS], [6.0 * COPIED_BYTES]], "{text}");
    }
    Ok(())
}

#[test]
fn metrics_perf_lists_the_same_metrics_on_both_libraries() -> Result<()> {
    let [intels, ours] = BOTH.map(|pti| attempt("metrics_perf", pti, &["--list-metrics"], &[]));
    let ours = String::from_utf8(ours?.stdout)?;
    assert_eq!(ours.matches("Group: EuStallSampling, time-based (Simulated").count(), 2, "{ours}");
    assert!(ours.contains("    GPU_BUSY [percent] Simulated"), "{ours}");
    // Intel's library writes its log to the same stream.
    let intels = String::from_utf8(intels?.stdout)?;
    let listed: String =
        intels.split_inclusive('\n').filter(|line| !line.starts_with('[')).collect();
    assert_eq!(ours, listed);
    Ok(())
}

#[test]
fn pc_sampling_accounts_for_the_kernels_time() -> Result<()> {
    for pti in BOTH {
        let text = run("pc_sampling", pti, &[(settings::KERNEL_NS, "10000000")])?;
        assert_eq!(text.matches("  Offset 0x").count(), 2 * 4, "{text}");
        let (kernels, _) = text.split_once("Samples: ").expect(&text);
        let offsets: String =
            kernels.split_inclusive('\n').filter(|line| line.starts_with("  ")).collect();
        let samples: f64 = numbers(&offsets, ": ").iter().sum();
        assert_eq!(numbers(&text, "Samples: "), [samples], "{text}");
        assert!(samples >= 200.0, "two kernels of 10 ms at 100 µs or less: {text}");
    }
    Ok(())
}

#[test]
fn engine_activity_shows_the_virtual_functions_with_and_without_the_extension() -> Result<()> {
    for level in ["full", "today"] {
        let text = run("engine_activity", Pti::Ours, &[(settings::METRICS, level)])?;
        let [all, compute, copy] = numbers(&text, "Busy: ")[..] else { panic!("{text}") };
        assert!(0.0 < compute && copy < all && all <= 100.0, "{text}");
        assert_eq!(numbers(&text, "Virtual function 2: "), [0.0; 3], "{text}");
    }
    Ok(())
}

#[test]
fn the_samples_say_why_they_cannot_measure() -> Result<()> {
    for (name, arguments, level, reason) in [
        ("metrics_perf", &["Absent"][..], "full", "no such group: Absent"),
        ("metrics_scope", &["Absent"], "full", "METRIC_NOT_FOUND"),
        ("metrics_perf", &[], "no_permission", "docs/metrics.md"),
        ("engine_activity", &[], "no_permission", "Cannot read an engine"),
    ] {
        let output = attempt(name, Pti::Ours, arguments, &[(settings::METRICS, level)])?;
        assert_eq!(output.status.code(), Some(1), "{output:?}");
        assert!(String::from_utf8_lossy(&output.stderr).contains(reason), "{output:?}");
    }
    Ok(())
}

#[test]
fn the_stencil_is_sampled_whole() -> Result<()> {
    let text = run("metrics_iso3dfd_dpcpp", Pti::Ours, &[])?;
    let (steps, groups_per_step) = (20.0, 32.0 * 8.0);
    assert_eq!(numbers(&text, "KERNEL_COUNT: "), [steps], "{text}");
    assert_eq!(numbers(&text, "THREADGROUP_COUNT: "), [steps * groups_per_step], "{text}");
    Ok(())
}

#[test]
fn the_benchmark_accounts_for_a_million_kernels_past_the_memory_limit() -> Result<()> {
    let table = bench::counters::table("counters-kernels-limited")?.expect("it exists").to_string();
    assert_eq!(numbers(&table, "MiB; ")[0] + numbers(&table, "delivered, ")[0], 1e6, "{table}");
    assert!(table.contains("dropped with `PTI_ERROR_METRICS_SCOPE_OUT_OF_MEMORY`"), "{table}");
    Ok(())
}
