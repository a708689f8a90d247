//! A Python's packages: Intel's library, ours, and the PyTorch that loads one of them.

use super::super::access::entries;
use super::super::finding::{Finding, Verdict};
use super::libraries::{by_name, linked};
use crate::child_check::{Ending, Limit, watch};
use anyhow::{Result, bail};
use std::path::{Path, PathBuf};
use std::{fs, process::Command};

const ACTIVATE: &str = "import pti_rs; pti_rs.activate()";

/// The parts of PyTorch that can hold its profiler.
const TORCH: [&str; 2] = ["torch/lib/libtorch_cpu.so", "torch/lib/libtorch_xpu.so"];

pub fn check(python: &Path, limit: Limit) -> Result<Vec<Finding>> {
    let (interpreter, folders) = ask(python, limit)?;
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
    let parts = folders.iter().flat_map(|folder| TORCH.map(|part| folder.join(part)));
    for part in parts.filter(|part| part.is_file()) {
        let mut libraries = linked(&part, limit)?;
        if !libraries.is_empty() {
            for library in libraries.iter_mut().filter(|it| it.verdict != Verdict::Pass) {
                library.remedy = Some(remedy.clone());
            }
            findings.push(Finding::note("PyTorch", part.display()));
            findings.extend(libraries);
            return Ok(findings);
        }
    }
    findings.extend(by_name(&fs::canonicalize(interpreter)?, limit)?);
    Ok(findings)
}

/// The interpreter behind a launcher such as pyenv's, and the folders of its `sys.path`.
fn ask(python: &Path, limit: Limit) -> Result<(PathBuf, Vec<PathBuf>)> {
    let mut command = Command::new(python);
    command.args(["-c", "import sys\nfor p in sys.path + [sys.executable]: print('path=' + p)"]);
    let (mut paths, mut said) = (Vec::new(), String::new());
    let ending = watch(command, limit.time_limit, |line| match line.strip_prefix("path=") {
        Some(path) => paths.push(path.into()),
        None => said = format!(": {line}"),
    });
    match (ending, paths.pop()) {
        (Ending::Success, Some(interpreter)) => Ok((interpreter, paths)),
        (Ending::Success, None) => bail!("{} is no Python", python.display()),
        (ending, _) => bail!("{} {ending}{said}", python.display()),
    }
}

fn version_of(package: &str, folders: &[PathBuf]) -> Option<String> {
    folders.iter().flat_map(|folder| entries(folder)).find_map(|entry| {
        let name = entry.file_name()?.to_str()?.strip_suffix(".dist-info")?;
        Some(name.strip_prefix(package)?.strip_prefix('-')?.to_owned())
    })
}
