//! Runs the installed `pti-trace` as a user does. Each subcommand has a module.

mod doctor;
mod metrics;
mod report;
mod run;

use anyhow::Result;
use std::process::Command;
use workbench::{Driver, Pti, Setup, prefix, process::stdout_of};

/// `pti-trace`, ready for its arguments. No PTI library is on the search path: it finds its own.
fn pti_trace(driver: Driver) -> Result<Command> {
    Setup::new(Pti::None, driver).command(prefix::pti_trace()?)
}

#[test]
fn the_version_is_the_projects() -> Result<()> {
    let version = stdout_of(pti_trace(Driver::None)?.arg("--version"))?;
    assert_eq!(version.trim(), concat!("pti-trace ", env!("CARGO_PKG_VERSION")));
    Ok(())
}

#[test]
fn an_error_keeps_its_status_when_nobody_reads_it() -> Result<()> {
    for arguments in [&["report", "absent"][..], &["metrics", "--interval", "10ms"]] {
        let (_, unread) = std::io::pipe()?;
        let status = pti_trace(Driver::None)?.args(arguments).stderr(unread).status()?;
        assert_eq!(status.code(), Some(1), "{arguments:?}");
    }
    Ok(())
}
