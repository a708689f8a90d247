//! Judges each libpti that a file would load, and says how to load ours instead.

use super::identity::{self, Identity};
use crate::child_check::Limit;
use crate::doctor::finding::{Finding, Verdict};
use crate::doctor::system::search::{self, Found, Reason};
use crate::installation;
use anyhow::Result;
use std::path::{Path, PathBuf};

/// Judges each libpti that is loaded along with the file. `pythons` are the prefixes of the Python in
/// which it runs.
pub fn linked(file: &Path, pythons: &[PathBuf], limit: Limit) -> Result<Vec<Finding>> {
    let describe = |(name, found): (String, Option<Found>)| match found {
        Some(found) => describe(&name, &found, true, limit),
        None => Finding::fail(
            &name,
            "it is needed and not found, so the program does not start",
            switch(&name, None),
        ),
    };
    Ok(search::needed(file, pythons, limit)?.into_iter().map(describe).collect())
}

/// Judges each libpti that the file, or else any program, would get if it opened one by name.
pub fn by_name(file: Option<&Path>, pythons: &[PathBuf], limit: Limit) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for name in search::NAMES {
        if let Some(found) = search::opened(name, file, pythons, limit)? {
            findings.push(describe(name, &found, false, limit));
        }
    }
    if findings.is_empty() {
        let detail = "none is on the search path; `pti-trace run` needs none there";
        findings.push(Finding::note("libpti_view", detail));
    }
    Ok(findings)
}

fn describe(name: &str, found: &Found, is_needed: bool, limit: Limit) -> Finding {
    let place = format!("{}\nfound by {}", found.file.display(), found.reason);
    let remedy = switch(name, Some(found.reason));
    match identity::of(&found.file, limit) {
        Identity::Ours(version) => Finding::pass(name, format!("pti-rs {version}, {place}")),
        Identity::Intel { version, trouble: None } => {
            Finding::warn(name, format!("Intel's {version}, {place}"), remedy)
        }
        Identity::Intel { version, trouble: Some(trouble) } => {
            let verdict = if is_needed { Verdict::Fail } else { Verdict::Warn };
            let detail = format!("Intel's {version}, {place}\n{trouble}");
            Finding { verdict, ..Finding::warn(name, detail, remedy) }
        }
        Identity::Unusable(trouble) => Finding::fail(name, format!("{place}\n{trouble}"), remedy),
    }
}

/// The remedy that outranks the way in which another library was found.
fn switch(name: &str, rival: Option<Reason>) -> String {
    let Ok(library) = installation::library() else { return "Install pti-rs again.".into() };
    search::outrank(&library.with_file_name(name), rival)
}
