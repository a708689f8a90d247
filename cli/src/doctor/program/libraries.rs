//! Judges each libpti that a file would load, and says how to load ours instead.

use super::identity::{self, Identity};
use super::linker::{self, Found, Reason};
use crate::child_check::Limit;
use crate::doctor::finding::{Finding, Verdict};
use crate::installation;
use anyhow::Result;
use std::path::Path;

/// The names of the library. Programs link one of the first two. Triton's Proton opens the last.
const NAMES: [&str; 3] = ["libpti_view.so.1", "libpti_view.so.0", "libpti_view.so"];

/// Judges each libpti that the dynamic linker loads along with the file.
pub fn linked(file: &Path, limit: Limit) -> Result<Vec<Finding>> {
    let describe = |(name, found): (String, Option<Found>)| match found {
        Some(found) => describe(&name, &found, true, limit),
        None => Finding::fail(
            &name,
            "it is needed and not found, so the program does not start",
            switch(&name, None),
        ),
    };
    Ok(linker::list(file, None, limit)?.into_iter().map(describe).collect())
}

/// Judges each libpti that the file would get from `dlopen`.
pub fn by_name(file: &Path, limit: Limit) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for name in NAMES {
        let all = linker::list(file, Some(name), limit)?;
        if let Some((_, Some(found))) = all.iter().find(|(listed, _)| listed == name) {
            findings.push(describe(name, found, false, limit));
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
    let (folder, file) = (library.parent().unwrap_or(&library), library.with_file_name(name));
    let quoted = |path: &Path| {
        let special = |c: char| if "\\\"$`".contains(c) { format!("\\{c}") } else { c.to_string() };
        path.to_string_lossy().chars().map(special).collect::<String>()
    };
    let command = match rival {
        Some(Reason::Preload | Reason::Rpath) if file.to_string_lossy().contains([' ', ':']) => {
            return format!(
                "Only LD_PRELOAD outranks that, and it takes no path with a space or a colon. \
                 Make a symbolic link to {} that has none, and preload {name} through it.",
                folder.display()
            );
        }
        Some(Reason::Preload | Reason::Rpath) => format!("LD_PRELOAD=\"{}\"", quoted(&file)),
        _ => {
            format!("LD_LIBRARY_PATH=\"{}${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}\"", quoted(folder))
        }
    };
    format!("To use pti-rs:\n$ export {command}")
}
