//! A Python's packages: Intel's library, ours, and the PyTorch that loads one of them.

use super::super::finding::{Finding, Verdict};
use super::super::system::search;
use super::libraries::{by_name, linked};
use crate::child_check::{Ending, Limit, watch};
use anyhow::{Context, Result, bail};
use std::path::{Path, PathBuf};
use std::{fs, process::Command};

const ACTIVATE: &str = "import pti_rs; pti_rs.activate()";

/// Prints the fields of [`Python`].
const QUESTION: &str = "import site, sys
for p in sys.path: print('path=' + p)
for p in sys.exec_prefix, sys.base_exec_prefix, site.getuserbase(): print('prefix=' + p)
print('interpreter=' + sys.executable)";

#[derive(Default)]
struct Python {
    /// The interpreter behind a launcher such as pyenv's.
    interpreter: Option<PathBuf>,
    /// The folders of `sys.path`.
    folders: Vec<PathBuf>,
    /// The folders under which packages install their other files.
    prefixes: Vec<PathBuf>,
}

pub fn check(python: &Path, limit: Limit) -> Result<Vec<Finding>> {
    let Python { interpreter, folders, prefixes } = ask(python, limit)?;
    let interpreter = interpreter.with_context(|| format!("{} is no Python", python.display()))?;
    let ours = version_of("pti_rs", &folders);
    let install = if ours.is_some() { "" } else { "install its wheel in this Python, and " };
    let remedy = format!("To use pti-rs, {install}put this before other imports:\n> {ACTIVATE}");
    let mut findings = vec![Finding::note("program", python.display())];
    findings.push(Finding::note("package pti-rs", ours.as_deref().unwrap_or("not installed")));
    findings.push(match version_of("intel_pti", &folders) {
        Some(version) => Finding::warn(
            "package intel-pti",
            format!("{version}; PyTorch and Triton's Proton load its library by default"),
            &remedy,
        ),
        None => Finding::note("package intel-pti", "not installed"),
    });
    let advise = |library: Finding| match library.verdict {
        Verdict::Pass | Verdict::Note => library,
        _ => Finding { remedy: Some(remedy.clone()), ..library },
    };
    let parts = folders.iter().flat_map(|folder| search::TORCH.map(|part| folder.join(part)));
    for part in parts.filter(|part| part.is_file()) {
        let libraries = linked(&part, &prefixes, limit)?;
        if !libraries.is_empty() {
            findings.push(Finding::note("PyTorch", part.display()));
            findings.extend(libraries.into_iter().map(advise));
            return Ok(findings);
        }
    }
    let libraries = by_name(Some(&search::real_path(&interpreter)?), &prefixes, limit)?;
    findings.extend(libraries.into_iter().map(advise));
    Ok(findings)
}

fn ask(program: &Path, limit: Limit) -> Result<Python> {
    let mut command = Command::new(program);
    command.args(["-c", QUESTION]).env("PYTHONIOENCODING", "utf-8:surrogateescape");
    let (mut python, mut said) = (Python::default(), String::new());
    let ending = watch(command, limit.time_limit, |line| match line.split_once('=') {
        Some(("path", path)) => python.folders.push(path.into()),
        Some(("prefix", path)) => python.prefixes.push(path.into()),
        Some(("interpreter", path)) => python.interpreter = Some(path.into()),
        _ => said = format!(": {line}"),
    });
    match ending {
        Ending::Success => Ok(python),
        ending => bail!("{} {ending}{said}", program.display()),
    }
}

fn version_of(package: &str, folders: &[PathBuf]) -> Option<String> {
    folders.iter().flat_map(fs::read_dir).flatten().flatten().find_map(|entry| {
        let name = entry.file_name();
        let name = name.to_str()?.strip_suffix(".dist-info")?;
        Some(name.strip_prefix(package)?.strip_prefix('-')?.to_owned())
    })
}
