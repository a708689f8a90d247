//! The hidden subcommand that runs one [`ChildCheck`].

use crate::child_check::{self, ChildCheck};
use crate::{counters, doctor, system};
use anyhow::Result;
use std::process::ExitCode;

/// How `doctor` and `metrics` start their children. It can change in any release.
#[derive(clap::Args)]
pub struct Options {
    request: String,
}

pub fn main(options: Options) -> Result<ExitCode> {
    system::crash_unattended();
    let request = serde_json::from_str(&options.request)?;
    let outcome = level_zero::catch(|| match request {
        ChildCheck::Stack => doctor::stack::in_child(),
        ChildCheck::Tracing => doctor::tracing::in_child(),
        ChildCheck::Xpti => doctor::xpti::in_child(),
        ChildCheck::Identify(file) => doctor::program::identity::in_child(&file),
        ChildCheck::Groups => counters::groups::in_child(),
        ChildCheck::Engines { interval } => counters::engines::in_child(interval),
        ChildCheck::SelfTest { check, device, traced } => {
            doctor::self_test::in_child(&check, device, traced)
        }
    });
    child_check::conclude(outcome.unwrap_or_else(|refusal| Err(refusal.into())));
    Ok(ExitCode::SUCCESS)
}
