//! Which libpti a program would load, and how to make that ours. The program is never run, unless
//! it is a Python, which is asked for its `sys.path`.

pub mod identity;
mod linker;
mod python;

use super::finding::{Finding, Verdict};
use crate::installation;
use crate::probe::Limit;
use anyhow::{Context, Result, ensure};
use identity::Identity;
use linker::{Found, Reason};
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::{env, fs};

/// Programs link one of the first two. Triton's Proton opens the last.
const NAMES: [&str; 3] = ["libpti_view.so.1", "libpti_view.so.0", "libpti_view.so"];

pub enum Program {
    Binary(PathBuf),
    Python(PathBuf),
    /// With its interpreter.
    Script(String),
}

impl Program {
    /// As a shell finds it, or else in the current folder.
    pub fn find(typed: &Path) -> Result<Self> {
        let file = on_path(typed).unwrap_or(Path::new(".").join(typed));
        let mut first_line = Vec::new();
        fs::File::open(&file)
            .and_then(|opened| BufReader::new(opened.take(4096)).read_until(b'\n', &mut first_line))
            .with_context(|| format!("cannot read the program {}", typed.display()))?;
        if is_python(&file) {
            return Ok(Self::Python(file));
        }
        if let Some(line) = first_line.strip_prefix(b"#!") {
            let line = String::from_utf8_lossy(line);
            let python = line.split_whitespace().map(Path::new).find(|word| is_python(word));
            return Ok(match python {
                Some(python) => Self::Python(on_path(python).unwrap_or(python.into())),
                None => Self::Script(line.trim().into()),
            });
        }
        ensure!(
            first_line.starts_with(b"\x7fELF"),
            "{} is no program or shared library; for a script, name its interpreter",
            typed.display()
        );
        // `$ORIGIN` in a run path means the folder of the file itself, not of a link to it.
        Ok(Self::Binary(fs::canonicalize(file)?))
    }
}

fn on_path(name: &Path) -> Option<PathBuf> {
    let folders = env::var_os("PATH").filter(|_| name.components().count() == 1)?;
    env::split_paths(&folders).map(|folder| folder.join(name)).find(|file| file.is_file())
}

fn is_python(file: &Path) -> bool {
    let version = file.file_name().and_then(|name| name.to_str()?.strip_prefix("python"));
    version.is_some_and(|rest| rest.is_empty() || rest.starts_with(|c: char| c.is_ascii_digit()))
}

pub fn check(program: Option<&Program>, limit: Limit) -> Vec<Finding> {
    // It has no run path, so it stands for any program.
    let any = || by_name(&env::current_exe()?, limit);
    let after = |first, rest: Result<Vec<_>>| Ok([first].into_iter().chain(rest?).collect());
    let findings = match program {
        None => any(),
        Some(Program::Python(python)) => python::check(python, limit),
        Some(Program::Script(interpreter)) => {
            let detail = format!("a script for {interpreter}; name the program that it starts");
            after(Finding::note("program", detail), any())
        }
        Some(Program::Binary(file)) => linked(file, limit).and_then(|linked| {
            if !linked.is_empty() {
                return after(Finding::note("program", file.display()), Ok(linked));
            }
            let detail = format!("{} links no libpti, but may open one", file.display());
            after(Finding::note("program", detail), by_name(file, limit))
        }),
    };
    findings.unwrap_or_else(|error| {
        vec![Finding::fail("program", format!("{error:#}"), "Name a program that runs here.")]
    })
}

/// What the dynamic linker loads along with the file.
fn linked(file: &Path, limit: Limit) -> Result<Vec<Finding>> {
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

/// What the file would get from `dlopen`.
fn by_name(file: &Path, limit: Limit) -> Result<Vec<Finding>> {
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
