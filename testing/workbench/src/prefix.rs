//! Lays out the built files as an installation, in which `pti-trace` finds its library and agent.

use crate::{built, files::hard_link, output_dir, windows};
use anyhow::Result;
use std::{
    path::{Path, PathBuf},
    sync::OnceLock,
};

/// Each package, the file that it builds, and that file's place in a prefix.
const FILES: &[(&str, &str, &str)] = &[
    ("pti-rs", "libpti_view.so", "lib/libpti_view.so.1"),
    ("pti_trace_agent", "libpti_trace_agent.so", "lib/pti-trace/libpti_trace_agent.so"),
    ("pti-trace", "pti-trace", "bin/pti-trace"),
];

const WINDOWS_FILES: &[(&str, &str, &str)] = &[
    ("pti-rs", "pti_view.dll", "bin/pti_view-1.dll"),
    ("pti_view_0", "pti_view_0.dll", "bin/pti_view-0.dll"),
    ("pti_trace_agent", "pti_trace_agent.dll", "lib/pti-trace/pti_trace_agent.dll"),
    ("pti-trace", "pti-trace.exe", "bin/pti-trace.exe"),
];

/// The prefix that the tests and the demo share.
pub fn shared() -> Result<PathBuf> {
    static PREFIX: built::Once = OnceLock::new();
    built::once(&PREFIX, || {
        let prefix = output_dir(&format!("prefix-{}", built::profile()))?;
        for (package, file, place) in FILES {
            hard_link(&built::package(package)?.join(file), &prefix.join(place))?;
        }
        Ok(prefix)
    })
}

/// The `pti-trace` of the shared prefix.
pub fn pti_trace() -> Result<PathBuf> {
    Ok(shared()?.join("bin/pti-trace"))
}

/// Makes another prefix in a folder under `target`, for a test that moves or damages it. Its files
/// are hard links: remove them, but never write to them.
pub fn lay_out(prefix: &Path) -> Result<()> {
    let shared = shared()?;
    FILES.iter().try_for_each(|(_, _, place)| hard_link(&shared.join(place), &prefix.join(place)))
}

/// The prefix for Windows that the tests share.
pub fn windows() -> Result<PathBuf> {
    static PREFIX: built::Once = OnceLock::new();
    built::once(&PREFIX, || {
        let prefix = output_dir(&format!("windows-prefix-{}", built::profile()))?;
        for (package, file, place) in WINDOWS_FILES {
            hard_link(&windows::package(package)?.join(file), &prefix.join(place))?;
        }
        Ok(prefix)
    })
}

/// As [`lay_out`], for Windows.
pub fn lay_out_for_windows(prefix: &Path) -> Result<()> {
    let shared = windows()?;
    let mut places = WINDOWS_FILES.iter().map(|(_, _, place)| place);
    places.try_for_each(|place| hard_link(&shared.join(place), &prefix.join(place)))
}
