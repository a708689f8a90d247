//! `pti-trace metrics`.

use crate::doctor::Said;
use crate::pti_trace;
use anyhow::Result;
use workbench::Driver;

fn metrics(arguments: &[&str], variables: &[(&str, &str)]) -> Result<Said> {
    let mut command = pti_trace(Driver::SoftwareEmptyKernels)?;
    Said::by(command.arg("metrics").args(arguments).envs(variables.iter().copied()))
}

const WIDE: (&str, &str) = ("COLUMNS", "300");

#[test]
fn groups_and_engines_are_listed() -> Result<()> {
    let said = metrics(&["--interval", "0.01"], &[WIDE])?;
    said.ends_with(0).has("ComputeBasic over time, per kernel").has("KernelTrace as a trace");
    assert_eq!(said.stdout.matches("Groups of device 0").count(), 1);
    assert_eq!(said.stdout.matches("EuStallSampling").count(), 1, "equal devices share a table");
    said.has("Engines of device 1").has("compute 0.0% 0.0% 0.0%");
    Ok(())
}

#[test]
fn the_engines_of_one_device_are_shown_by_tile() -> Result<()> {
    let arguments = ["--engines", "--device", "1", "--interval", "0.01"];
    let said = metrics(&arguments, &[("SOFT_DEVICE_PROFILE", "pvc")])?;
    said.ends_with(0).has("copy, tile 1 0.0%").lacks("device 0").lacks("Groups");
    metrics(&["--device", "2"], &[])?.ends_with(1).has("there is no device 2; the last one is 1");
    Ok(())
}

#[test]
fn a_group_is_named_in_any_case() -> Result<()> {
    let said = metrics(&["ComputeBasic"], &[WIDE])?;
    said.ends_with(0).has("Counter Unit Type Description").has("GpuTime ns event, uint64");
    said.has("GPU_BUSY percent duration, float32").lacks("(null)").lacks("MemoryProfile");
    assert_eq!(metrics(&[" computeBASIC "], &[WIDE])?.stdout, said.stdout);
    metrics(&["--all"], &[])?.ends_with(0).has("GPU_BUSY").has("MemoryProfile of").has("SendStall");
    Ok(())
}

#[test]
fn a_near_miss_gets_a_suggestion() -> Result<()> {
    for (typed, words) in [
        ("compute_basci", "did you mean ComputeBasic?"),
        ("memory", "did you mean MemoryProfile?"),
        ("sendstall", "that is a counter of EuStallSampling"),
        ("zzz", "`pti-trace metrics` lists the groups"),
    ] {
        let said = metrics(&[typed], &[])?;
        said.ends_with(1).has(&format!("no group is named \"{typed}\"; {words}"));
        assert_eq!(said.stdout, "");
    }
    Ok(())
}

#[test]
fn tables_fit_the_terminal() -> Result<()> {
    for columns in [60, 80, 132] {
        for arguments in [&["--all"][..], &["--interval", "0.001"]] {
            let said = metrics(arguments, &[("COLUMNS", &columns.to_string())])?;
            let widest = said.ends_with(0).stdout.lines().map(|line| line.chars().count()).max();
            assert!(widest.is_some_and(|widest| widest <= columns), "{}", said.stdout);
        }
    }
    Ok(())
}

#[test]
fn an_old_driver_is_asked_again_with_its_variable() -> Result<()> {
    let said = metrics(&["ComputeBasic"], &[("SOFT_DEVICE_PROFILE", "old")])?;
    said.ends_with(0).has("GPU_BUSY").has("only with ZET_ENABLE_METRICS=1");
    Ok(())
}

#[test]
fn what_is_unavailable_has_a_remedy() -> Result<()> {
    let said = metrics(&["--interval", "0.01"], &[("SOFT_DEVICE_METRICS", "no_permission")])?;
    said.ends_with(1).has("the counters cannot be listed").has("observation_paranoid");
    said.has("the engines of device 0 cannot be read").has("perf_event_paranoid").has("Remedy:");

    let refusal = ("SOFT_DEVICE_FAIL", "zetDeviceEnableMetricsExp:0:0x70020000");
    let said = metrics(&["--interval", "0.01"], &[refusal])?;
    said.ends_with(1).has("the counters cannot be listed").has("Engines of device 0");

    for arguments in [&[][..], &["ComputeBasic"]] {
        let said = Said::by(pti_trace(Driver::None)?.arg("metrics").args(arguments))?;
        said.ends_with(1).has("`pti-trace doctor`");
    }
    Ok(())
}
