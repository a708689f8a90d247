//! Whether hardware counters and engines can be read. Tracing needs neither, so nothing here fails.

use super::finding::Finding;
use super::report::Report;
use super::system::{machine::Machine, shell};
use crate::child_check::Limit;
use crate::counters::{engines, groups};
use std::time::Duration;

/// Tells whether the driver gives counters only with `ZET_ENABLE_METRICS=1`.
pub fn check(report: &mut Report, machine: &Machine, has_devices: bool, limit: Limit) -> bool {
    report.add_all(machine.permission_findings());
    if !has_devices {
        report.add(Finding::skip("counters", "there is no device"));
        return false;
    }
    let listing = groups::read(limit);
    match &listing {
        Ok(listing) => {
            let counts = each(listing.devices.iter().map(|device| device.groups.len()));
            report.add(match listing.needs_variable {
                false => Finding::pass("counters", format!("{counts} groups")),
                true => Finding::warn(
                    "counters",
                    format!("{counts} groups, but this loader or driver cannot switch them on at run time"),
                    format!(
                        "Update both, or for a program that reads counters:\n{}",
                        shell::set("ZET_ENABLE_METRICS", "1")
                    ),
                ),
            })
        }
        Err(trouble) => report.add(Finding::warn("counters", trouble, machine.counter_remedy())),
    }
    let engines = engines::read(Duration::ZERO, limit)
        .and_then(|devices| devices.into_iter().map(|device| device.engines).collect());
    report.add(match engines {
        Ok::<Vec<_>, _>(all) => {
            Finding::pass("engines", format!("{} can be read", each(all.iter().map(Vec::len))))
        }
        Err(trouble) => Finding::warn("engines", trouble, machine.engine_remedy()),
    });
    listing.is_ok_and(|listing| listing.needs_variable)
}

/// A number for each device.
fn each(counts: impl Iterator<Item = usize>) -> String {
    counts.map(|count| count.to_string()).collect::<Vec<_>>().join(" + ")
}
