//! Holds every program and DLL of an installation to being ours, to what Windows 10 and the Visual
//! C++ runtime can load, and to the names that it may export.

use super::image::Image;
use crate::exports;
use anyhow::{Context, Result, ensure};
use std::{
    fs,
    path::{Path, PathBuf},
};

const OURS: &[&str] = &["pti_view-1.dll", "pti_view-0.dll", "pti_trace_agent.dll", "pti-trace.exe"];

/// What any file may need, beside the API sets. It chooses no C++ library for its process, and
/// loads on a machine without Level Zero.
const MAY_NEED: &[&str] = &[
    "advapi32.dll",
    "bcryptprimitives.dll",
    "kernel32.dll",
    "ntdll.dll",
    "pti_view-1.dll",
    "ucrtbase.dll",
    "userenv.dll",
    "vcruntime140.dll",
    "ws2_32.dll",
];

/// What `pti-trace.exe` may need too. It is loaded into nobody's process.
const PROGRAM_MAY_NEED: &[&str] = &["cfgmgr32.dll", "setupapi.dll", "version.dll"];

/// Returns the files that it checked.
pub fn audit(path: &Path) -> Result<Vec<PathBuf>> {
    let mut checked = Vec::new();
    if path.is_dir() {
        for entry in path.read_dir()? {
            checked.extend(audit(&entry?.path())?);
        }
    } else if fs::read(path)?.starts_with(b"MZ") {
        check(path).with_context(|| format!("{} cannot be shipped", path.display()))?;
        checked.push(path.to_owned());
    }
    Ok(checked)
}

fn check(file: &Path) -> Result<()> {
    let name = &*file.file_name().unwrap_or_default().to_string_lossy();
    ensure!(OURS.contains(&name), "it is not ours");
    let Image { mut exports, mut needs } = Image::read(file)?;
    needs.retain(|dll| {
        let is_for_program = name == "pti-trace.exe" && PROGRAM_MAY_NEED.contains(&dll.as_str());
        !(dll.starts_with("api-ms-win-") || MAY_NEED.contains(&dll.as_str()) || is_for_program)
    });
    ensure!(needs.is_empty(), "it needs {needs:?}");
    exports.retain(|export| !exports::is_public(export, name == "pti_view-0.dll"));
    ensure!(exports.is_empty(), "it exports {exports:?}");
    Ok(())
}
