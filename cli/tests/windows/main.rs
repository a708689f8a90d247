//! Runs the installed `pti-trace.exe` under Wine. These tests themselves run on Linux.

#![cfg(feature = "all-suites")]

mod doctor;
mod report;
mod run;

#[allow(dead_code, reason = "some of it is for the tests on Linux")]
#[path = "../cli/report/captures.rs"]
mod captures;
#[path = "../cli/doctor/said.rs"]
mod said;
#[allow(dead_code, reason = "some of it is for the tests on Linux")]
#[path = "../cli/run/sandbox.rs"]
mod sandbox;

use anyhow::Result;
use std::process::Command;
use workbench::{Driver, Pti, Setup, prefix};

/// `pti-trace.exe`, ready for its arguments. No PTI library is on the search path: it finds its own.
fn pti_trace(driver: Driver) -> Result<Command> {
    Setup::new(Pti::None, driver).on_windows().command(prefix::windows()?.join("bin/pti-trace.exe"))
}
