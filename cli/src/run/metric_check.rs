//! Refuses wrong metric groups before the program runs. That takes the library and the driver, so
//! a process of its own does it.

use super::{OWN_FAILURE, Options};
use crate::installation;
use anyhow::{Context, Result, bail};
use pti_sys::Pti;
use pti_trace_request::groups::{self, Error};
use std::env;
use std::process::{Command, ExitCode, Stdio};

pub fn in_another_process(options: &Options) -> Result<()> {
    if options.metrics.is_empty() {
        return Ok(());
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
    Ok(())
}

/// Having no driver is no failure: the command may set it up, or run on other hosts.
pub fn main(options: &Options) -> Result<ExitCode> {
    let check = || {
        // SAFETY: it is our library, and this process has one thread.
        let pti = unsafe { Pti::open(installation::library()?) }?;
        match groups::select(&pti, &options.metrics) {
            Ok(_) | Err(Error::Unavailable(_)) => anyhow::Ok(ExitCode::SUCCESS),
            Err(error) => Err(error.into()),
        }
    };
    check().inspect_err(|error| println!("\n{error:#}"))
}
