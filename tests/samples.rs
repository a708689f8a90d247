//! Runs the samples, and the demo as a user would.

use anyhow::Result;
use std::process::Output;
use workbench::process::{cargo, stdout_of};
use workbench::samples::{self, SAMPLES};
use workbench::{Driver, Pti, Setup};

/// The lines that start with `prefix`, without their durations.
fn timed_lines<'a>(output: &'a str, prefix: &str) -> Vec<(&'a str, u64)> {
    let split = |line: &'a str| {
        let (what, duration) = line.strip_suffix(" ns")?.rsplit_once(", Duration: ")?;
        Some((what, duration.parse().ok()?))
    };
    let lines = output.lines().filter(|line| line.starts_with(prefix));
    lines.map(|line| split(line).unwrap_or_else(|| panic!("malformed: {line}"))).collect()
}

fn assert_complete_vec_sqadd_trace(output: &str) {
    let kernels = timed_lines(output, "Kernel: ");
    let copies = timed_lines(output, "Memory Copy: ");
    let (operations, durations): (Vec<_>, Vec<_>) = kernels.into_iter().chain(copies).unzip();
    let expected = [
        "Kernel: VecSq",
        "Kernel: VecAdd",
        "Memory Copy: Host->Device, Size: 20000 bytes",
        "Memory Copy: Host->Device, Size: 20000 bytes",
        "Memory Copy: Device->Host, Size: 20000 bytes",
    ];
    assert_eq!(operations, expected, "{output}");
    assert!(durations.iter().all(|ns| (1..60_000_000_000).contains(ns)), "{output}");
    for (call, count) in
        [("AppendLaunchKernel", 2), ("AppendMemoryCopy", 3), ("HostSynchronize", 1)]
    {
        let calls = timed_lines(output, &format!("Driver Call: zeCommandList{call},"));
        assert_eq!(calls.len(), count, "{call} in {output}");
    }
    assert!(output.lines().any(|line| line.starts_with("Device: ")), "{output}");
    assert!(output.ends_with("Results are correct\n"), "{output}");
}

fn assert_fails_saying(output: &Output, message: &str) {
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(1), "{stderr}");
    assert!(stderr.contains(message), "{stderr}");
}

#[test]
fn every_level_zero_sample_runs_on_both_libraries() -> Result<()> {
    // The others run in `tests/runtime`.
    for sample in SAMPLES.iter().filter(|sample| matches!(sample.kind, samples::Kind::LevelZero)) {
        let program = sample.build()?;
        for pti in [Pti::Intel, Pti::Ours] {
            let output =
                stdout_of(&mut Setup::new(pti.clone(), Driver::Software).command(&program)?)?;
            for text in sample.prints {
                assert!(
                    output.contains(text),
                    "{} on {pti:?} lacks `{text}`:\n{output}",
                    sample.name
                );
            }
        }
    }
    Ok(())
}

#[test]
fn every_sample_folder_is_in_the_table() -> Result<()> {
    for entry in workbench::root().join("samples").read_dir()? {
        let entry = entry?;
        if entry.path().is_dir() {
            samples::find(&entry.file_name().to_string_lossy())?;
        }
    }
    Ok(())
}

#[test]
fn vec_sqadd_reports_the_same_operations_and_calls_on_both_libraries() -> Result<()> {
    let program = samples::find("vec_sqadd")?.build()?;
    let run = |pti| stdout_of(&mut Setup::new(pti, Driver::Software).command(&program)?);
    let outputs = [run(Pti::Intel)?, run(Pti::Ours)?];
    let [intels, ours] = outputs.each_ref().map(|output| {
        assert_complete_vec_sqadd_trace(output);
        timed_lines(output, "Driver Call: ").into_iter().map(|(call, _)| call).collect::<Vec<_>>()
    });
    assert_eq!(ours, intels);
    Ok(())
}

#[test]
fn vec_sqadd_notices_wrong_numbers_and_a_missing_driver() -> Result<()> {
    let program = samples::find("vec_sqadd")?.build()?;
    for (driver, message) in
        [(Driver::SoftwareEmptyKernels, "Element 0 is"), (Driver::None, "zeInit")]
    {
        assert_fails_saying(&Setup::new(Pti::Ours, driver).command(&program)?.output()?, message);
    }
    Ok(())
}

#[test]
fn the_demo_says_where_it_runs_and_prints_the_trace() -> Result<()> {
    let output = stdout_of(cargo().args(["xtask", "demo"]))?;
    let places = ["the software device (", "this machine's Intel GPU\n"];
    assert!(
        places.iter().any(|place| output.starts_with(&format!("Running vec_sqadd on {place}"))),
        "{output}"
    );
    assert_complete_vec_sqadd_trace(&output);
    Ok(())
}

#[test]
fn the_demo_passes_on_arguments_and_the_exit_status() -> Result<()> {
    let output = cargo().args(["xtask", "demo", "vec_sqadd", "surplus"]).output()?;
    assert_fails_saying(&output, "Usage, with no arguments");
    Ok(())
}

#[test]
fn the_demo_lists_the_samples_when_given_an_unknown_one() -> Result<()> {
    let output = cargo().args(["xtask", "demo", "absent"]).output()?;
    assert_fails_saying(&output, "there is no sample `absent`; choose one of: vec_sqadd");
    Ok(())
}

#[cfg(feature = "all-suites")]
#[test]
fn vec_sqadd_builds_unchanged_against_the_real_level_zero_headers() -> Result<()> {
    let include = workbench::packages::level_zero_headers()?;
    let sample = samples::find("vec_sqadd")?;
    let program = sample.build_as("vec_sqadd-real-headers", |p| p.flag("-I").flag(include))?;
    let mut command = Setup::new(Pti::Ours, Driver::Software).command(program)?;
    assert_complete_vec_sqadd_trace(&stdout_of(&mut command)?);
    Ok(())
}

/// No command runs without hardware, so the sample gets as far as checking its numbers.
#[cfg(feature = "all-suites")]
#[test]
fn intels_driver_accepts_the_kernels_and_every_call_of_vec_sqadd() -> Result<()> {
    let program = samples::find("vec_sqadd")?.build()?;
    for product in ["dg2", "pvc"] {
        let output = Setup::new(Pti::Ours, Driver::Offline(product)).command(&program)?.output()?;
        assert_fails_saying(&output, "Element 0 is");
        let stdout = String::from_utf8(output.stdout)?;
        let launches = timed_lines(&stdout, "Driver Call: zeCommandListAppendLaunchKernel,");
        assert_eq!(launches.len(), 2, "on {product}: {stdout}");
    }
    Ok(())
}
