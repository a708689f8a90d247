//! Refuses wrong metric groups before the program runs. That takes the library and the driver, so
//! a process of its own does it.

use super::{options::Options, status::OWN_FAILURE};
use crate::{installation, terminal::say};
use anyhow::{Context, Result, bail};
use pti_abi::Pti;
use pti_trace_request::groups::{self, Error};
use std::env;
use std::process::{Command, ExitCode, Stdio};

/// The status of a check that found no counters at all.
const UNAVAILABLE: u8 = 3;

/// Says whether the command can have `ZET_ENABLE_METRICS=1`. Older drivers need that, but without
/// permission for counters it makes the program's `zeInit` fail.
pub fn in_another_process(options: &Options) -> Result<bool> {
    if options.metrics.is_empty() {
        return Ok(false);
    }
    let mut check = Command::new(env::current_exe()?);
    check.args(["run", "--check-metrics", &format!("--metrics={}", options.metrics.join(","))]);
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

pub fn main(options: &Options) -> Result<ExitCode> {
    let check = || {
        // SAFETY: it is our library, and this process has one thread.
        let pti = unsafe { Pti::open(installation::library()?) }?;
        match groups::select(&pti, &options.metrics) {
            Ok(_) => anyhow::Ok(ExitCode::SUCCESS),
            Err(Error::Unavailable(_)) => Ok(ExitCode::from(UNAVAILABLE)),
            Err(error) => Err(error.into()),
        }
    };
    check().inspect_err(|error| println!("\n{error:#}"))
}
