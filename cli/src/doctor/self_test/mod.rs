//! `doctor --self-test`: holds the library to its promises on the devices that are there.

mod checks;
mod expected;
mod features;
mod fixture;
mod kernel;
mod work;

use super::finding::{Finding, Verdict};
use super::report::Report;
use crate::child_check::{self, ChildCheck, Limit, Outcome};
use anyhow::{Context, Result, bail};
use checks::{BASELINE, CHECKS};
use features::Lacks;
use fixture::{Fixture, Untraced};

/// The number of hangs in a row after which the device is left alone.
const MOST_HANGS: usize = 3;

/// The variables with which a user gives up a promise that is checked. An empty value counts as
/// unset.
const WAIVERS: [&str; 2] = ["PTI_VIEW_DRIVER_API", "PTIX_COPY_OLD_WORK"];

/// The names of some checks.
pub type Selection = Vec<&'static str>;

/// The checks that `--only` stands for: the one of that name, or those of that family.
pub fn select(typed: &str) -> Result<Selection> {
    let wanted = typed.trim().to_lowercase().replace('_', "-");
    let family = |name: &'static str| name.split('-').next().unwrap_or(name);
    let names = || CHECKS.iter().map(|check| check.name);
    let found: Vec<_> = names().filter(|&name| name == wanted || family(name) == wanted).collect();
    if found.is_empty() {
        bail!("there is no such check; there are {}", names().collect::<Vec<_>>().join(", "));
    }
    Ok(found)
}

pub struct Plan {
    /// The checks to run. All are run if it is empty.
    pub only: Selection,
    pub limit: Limit,
    pub counters_need_variable: bool,
}

impl Plan {
    pub fn run(&self, report: &mut Report, device: usize) {
        let chosen = |name: &&str| self.only.is_empty() || self.only.contains(name);
        let mut names = CHECKS.iter().map(|check| check.name).filter(chosen);
        let mut hangs = 0;
        while let Some(name) = names.next() {
            let (finding, timed_out) = self.run_one(name, device);
            hangs = if timed_out { hangs + 1 } else { 0 };
            let is_hopeless = name == BASELINE && finding.verdict == Verdict::Fail;
            report.add(finding);
            if is_hopeless || hangs == MOST_HANGS {
                let why = if is_hopeless { "fails without tracing" } else { "keeps hanging" };
                return report.skip(names.count(), &format!("the device {why}"));
            }
        }
    }

    /// Runs one check, and gives its finding and whether it hung.
    fn run_one(&self, name: &str, device: usize) -> (Finding, bool) {
        let mut outcome = self.attempt(name, device, true);
        let finding = match (outcome.explanation(), outcome.answers.pop()) {
            (None, Some(finding)) => finding,
            (trouble, _) => {
                let untraced =
                    (name != BASELINE).then(|| self.attempt(name, device, false).trouble);
                let remedy = match untraced {
                    Some(None) => {
                        "The same calls work without the library. Please report this.".into()
                    }
                    Some(too) if too == outcome.trouble => {
                        "Without the library it fails too, so suspect the driver.".into()
                    }
                    Some(Some(too)) => format!(
                        "Without the library it fails too, in another way ({too}). Please report this."
                    ),
                    None => {
                        "The library was not loaded, so suspect the driver or the device.".into()
                    }
                };
                Finding::fail(name, trouble.unwrap_or_default(), remedy)
            }
        };
        (finding, outcome.timed_out)
    }

    fn attempt(&self, name: &str, device: usize, traced: bool) -> Outcome<Finding> {
        let logging = std::env::var("PTILOG_LEVEL").unwrap_or("warn".into());
        let mut variables = WAIVERS.map(|name| (name, "")).to_vec();
        variables.push(("PTILOG_LEVEL", &logging));
        if self.counters_need_variable && name.starts_with("counters-") {
            variables.push(("ZET_ENABLE_METRICS", "1"));
        }
        ChildCheck::SelfTest { check: name.into(), device, traced }.run_with(self.limit, &variables)
    }
}

pub fn in_child(name: &str, device: usize, traced: bool) -> Result<()> {
    let check = CHECKS.iter().find(|check| check.name == name).context("there is no such check")?;
    child_check::doing("starting Level Zero");
    let found = crate::devices::all()?.get(device).copied();
    let fixture =
        Fixture::new(found.with_context(|| format!("there is no device {device}"))?, traced)?;
    child_check::doing("submitting work");
    let outcome = level_zero::catch(|| (check.run)(&fixture));
    match outcome.unwrap_or_else(|refusal| Err(features::judge(refusal))) {
        Ok(seen) => child_check::answer(Finding::pass(name, seen)),
        Err(error) if error.is::<Lacks>() => child_check::answer(Finding::skip(name, error)),
        Err(error) if error.is::<Untraced>() => {}
        Err(error) => return Err(error),
    }
    Ok(())
}
