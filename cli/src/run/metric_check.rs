//! Refuses wrong metric groups before the program runs. That takes the library and the driver, so
//! a process of its own does it.

use super::{options::Options, status::OWN_FAILURE};
use crate::{installation, terminal::say};
use anyhow::{Context, Result, bail, ensure};
use pti_abi::Pti;
use pti_trace_request::groups::{self, Error, Measure, STALL_GROUP};
use std::env;
use std::process::{Command, ExitCode, Stdio};

/// The status of a check that found no counters at all.
const UNAVAILABLE: u8 = 3;

/// Says whether the command can have `ZET_ENABLE_METRICS=1`. Older drivers need that, but without
/// permission for counters it makes the program's `zeInit` fail.
pub fn in_another_process(options: &Options) -> Result<bool> {
    if options.metrics.is_empty() && options.kernel_metrics.is_empty() && !options.stalls {
        return Ok(false);
    }
    refuse_conflicts(options)?;
    let mut check = Command::new(env::current_exe()?);
    check.args(["run", "--check-metrics"]).args(options.stalls.then_some("--stalls"));
    check.args(options.metrics.iter().map(|group| format!("--metrics={group}")));
    check.args(options.kernel_metrics.iter().map(|group| format!("--kernel-metrics={group}")));
    check.args(["--", "unused"]).env("ZET_ENABLE_METRICS", "1").stdin(Stdio::null());
    let output = check.output().context("cannot check the metric groups")?;
    if output.status.code() == Some(OWN_FAILURE.into()) {
        // The driver may have printed something before.
        let stdout = String::from_utf8_lossy(&output.stdout);
        bail!("{}", stdout.lines().last().unwrap_or("the metric groups cannot be checked"));
    }
    if !output.status.success() {
        // No failure: the command may set the driver up, or run on other hosts.
        say("warning: no counters can be read here; `pti-trace doctor` says why");
    }
    Ok(output.status.success())
}

/// Refuses what no device can serve.
fn refuse_conflicts(options: &Options) -> Result<()> {
    let Options { metrics, kernel_metrics, stalls, .. } = options;
    ensure!(
        metrics.is_empty() || kernel_metrics.is_empty(),
        "a device measures its counters either over time or for each kernel; use one run for \
         --metrics, and another for --kernel-metrics"
    );
    ensure!(
        !stalls || !metrics.iter().any(|group| group.eq_ignore_ascii_case(STALL_GROUP)),
        "--stalls reads the group {STALL_GROUP} itself; leave it out of --metrics"
    );
    ensure!(
        options.records_kernels() || (kernel_metrics.is_empty() && !stalls),
        "--kernel-metrics and --stalls need the kernels; add `kernels` to --views"
    );
    Ok(())
}

fn select_all(pti: &Pti, options: &Options) -> Result<(), Error> {
    groups::select(pti, &options.metrics, Measure::OverTime)?;
    groups::select(pti, &options.kernel_metrics, Measure::EachKernel)?;
    options.stalls.then(|| groups::devices_with_stalls(pti)).transpose().map(drop)
}

pub fn main(options: &Options) -> Result<ExitCode> {
    let check = || {
        // SAFETY: it is our library, and this process has one thread.
        let pti = unsafe { Pti::open(installation::library()?) }?;
        match select_all(&pti, options) {
            Ok(()) => anyhow::Ok(ExitCode::SUCCESS),
            Err(Error::Unavailable(_)) => Ok(ExitCode::from(UNAVAILABLE)),
            Err(error) => Err(error.into()),
        }
    };
    check().inspect_err(|error| println!("\n{error:#}"))
}
