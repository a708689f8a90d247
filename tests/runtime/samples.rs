//! The samples check their own numbers and records. Here they must also agree between libraries.

use anyhow::Result;
use harness::End;
use std::{process::Command, time::Duration};
use workbench::runtimes::Adapter;
use workbench::samples::{self, Kind, SAMPLES};
use workbench::{Driver, Pti, Setup};

/// What a program printed, in an order and without the figures that vary between runs.
pub fn lines_of(command: &mut Command) -> Vec<String> {
    let outcome = harness::run(command, Duration::from_secs(300));
    assert_eq!(outcome.end, End::Success, "{command:?}: {outcome}");
    assert_eq!(outcome.stderr, "", "{command:?}");
    // oneCCL and Intel's library log to stdout.
    let is_log = |line: &str| line.contains("|CCL_WARN|") || line.starts_with("PTI:[");
    let steady = |line: &str| match line.split_once("Duration: ") {
        Some((record, _)) => without_queue_id(record),
        None if line.starts_with("Overhead: ") => "Overhead: ".to_owned(),
        None => line.to_owned(),
    };
    let mut lines: Vec<_> =
        outcome.stdout.lines().filter(|line| !is_log(line)).map(steady).collect();
    lines.sort();
    lines
}

/// See `Difference::SyclIds`.
fn without_queue_id(record: &str) -> String {
    let Some((before, after)) = record.split_once("Queue: ") else { return record.to_owned() };
    format!("{before}Queue: {}", after.trim_start_matches(char::is_numeric))
}

fn compare(name: &str, adapters: &[Adapter]) -> Result<()> {
    let sample = samples::find(name)?;
    let program = sample.build()?;
    for adapter in adapters {
        let run = |pti| {
            let mut command = sample.command(Setup::new(pti, Driver::Software), &program)?;
            anyhow::Ok(lines_of(command.envs(adapter.variables())))
        };
        let ours = run(Pti::Ours)?;
        for text in sample.prints {
            assert!(ours.iter().any(|line| line.contains(text)), "no `{text}` in {ours:#?}");
        }
        assert_eq!(ours, run(Pti::Intel)?, "{name} with {adapter:?}");
    }
    Ok(())
}

macro_rules! compare_samples {
    ($($(#[$condition:meta])? $name:ident: $adapters:expr,)*) => {
        $($(#[$condition])?
        #[test]
        fn $name() -> Result<()> {
            compare(stringify!($name), &$adapters)
        })*

        #[test]
        fn every_sample_on_a_runtime_is_compared() {
            let on_runtimes = SAMPLES.iter().filter(|sample| matches!(sample.kind, Kind::On(_)));
            let mut names: Vec<_> = on_runtimes.map(|sample| sample.name).collect();
            // The samples of the counters have a suite of their own.
            names.retain(|name| !name.starts_with("metrics_"));
            assert_eq!(names, [$(stringify!($name)),*]);
        }
    };
}

compare_samples! {
    vector_sq_add: Adapter::ALL,
    dpc_gemm: Adapter::ALL,
    dpc_gemm_threaded: Adapter::ALL,
    omp_vec_add: [Adapter::V2],
    #[cfg(feature = "all-suites")]
    onemkl_gemm: Adapter::ALL,
    itt_ccl: [Adapter::V2],
    view_record_versioned: [Adapter::V2],
}

#[test]
fn a_sample_notices_wrong_numbers() -> Result<()> {
    let sample = samples::find("vector_sq_add")?;
    let setup = Setup::new(Pti::Ours, Driver::SoftwareEmptyKernels);
    let output = sample.command(setup, &sample.build()?)?.output()?;
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8(output.stderr)?.starts_with("Expected result[i] =="));
    Ok(())
}
