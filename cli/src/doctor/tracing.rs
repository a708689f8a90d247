//! Whether our library, the loader's tracing layer and the driver work together.

use super::client::Client;
use super::finding::{Finding, Verdict};
use super::report::Report;
use super::system::{advice::LOADER_PACKAGE, shell};
use crate::child_check::{self, ChildCheck, Limit};
use crate::{devices, installation};
use anyhow::{Result, ensure};
use pti_abi::{Failure, pti_view_kind::PTI_VIEW_DRIVER_API};

/// Checks the installed files and one traced call, and tells whether it all works.
pub fn check(report: &mut Report, has_devices: bool, limit: Limit) -> bool {
    let remedy = "Install pti-rs again.";
    let files = [("library", installation::library()), ("agent of `run`", installation::agent())];
    let has_library = files[0].1.is_ok();
    report.add_all(files.map(|(subject, file)| match file {
        Ok(file) => Finding::pass(subject, file.display()),
        Err(error) => Finding::fail(subject, error, remedy),
    }));
    if !has_devices || !has_library {
        let missing = if has_library { "device" } else { "library" };
        report.add(Finding::skip("tracing", format!("there is no {missing}")));
        return false;
    }
    let mut outcome = ChildCheck::Tracing.run::<Finding>(limit);
    if let Some(trouble) = outcome.explanation() {
        let remedy = "Please report this, with what PTILOG_LEVEL=debug adds here.";
        outcome.answers.push(Finding::fail("tracing", trouble, remedy));
    }
    let works = outcome.answers.iter().all(|finding| finding.verdict != Verdict::Fail);
    report.add_all(outcome.answers);
    works
}

pub fn in_child() -> Result<()> {
    let client = Client::start()?;
    let update = format!("update the loader ({LOADER_PACKAGE})");
    if let Err(error) = client.switch(&[PTI_VIEW_DRIVER_API], true) {
        child_check::answer(match level_zero::loader().zelEnableTracingLayer {
            None => Finding::fail(
                "tracing",
                "this loader is too old to switch its tracing layer on in a running program",
                format!("Either {update}, or:\n{}", shell::set("ZE_ENABLE_TRACING_LAYER", "1")),
            ),
            Some(_) => Finding::fail(
                "tracing",
                error.downcast::<Failure>()?,
                "Take the loader and its tracing layer from one package.",
            ),
        });
        return Ok(());
    }
    child_check::doing("making a traced call");
    devices::all()?;
    client.switch(&[PTI_VIEW_DRIVER_API], false)?;
    let is_seen = client.take()?.calls.iter().any(|call| call.name == "zeDeviceGet");
    child_check::answer(match std::env::var_os("PTI_VIEW_DRIVER_API") {
        Some(_) if !is_seen => Finding::skip("tracing", "PTI_VIEW_DRIVER_API stops the records"),
        _ => {
            ensure!(is_seen, "the library started, but a Level Zero call gave no record");
            Finding::pass("tracing", "a Level Zero call gave its record")
        }
    });
    child_check::answer(match client.can_start_late() {
        true => Finding::pass("late start", "tracing can begin in a running program"),
        false => Finding::warn(
            "late start",
            "this loader or driver traces only from the start of a program; PyTorch needs more",
            format!("Update the driver, and {update}."),
        ),
    });
    Ok(())
}
