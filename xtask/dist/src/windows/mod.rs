//! The files for Windows. This code runs on either system, and uses no tool but Cargo.

mod audit;
mod image;
mod import_library;

pub use audit::audit;

use crate::cargo::{self, Built};
use crate::files;
use anyhow::Result;
use std::path::Path;

const LIBRARY: &str = "bin/pti_view-1.dll";
const OLD_LIBRARY: &str = "bin/pti_view-0.dll";

/// Cargo's name for each file, and its place.
const BUILT: &[(&str, &str)] = &[
    ("pti_view.dll", LIBRARY),
    ("pti_view_0.dll", OLD_LIBRARY),
    ("pti_trace_agent.dll", "lib/pti-trace/pti_trace_agent.dll"),
    ("pti-trace.exe", "bin/pti-trace.exe"),
];

/// Intel's names for the import libraries. Cargo's own would lead to Cargo's names for the DLLs.
const IMPORT_LIBRARIES: &[(&str, &str)] = &[
    (LIBRARY, "lib/pti_view-1.lib"),
    (LIBRARY, "lib/pti_view.lib"),
    (OLD_LIBRARY, "lib/pti_view-0.lib"),
];

/// The files of a wheel, built on Windows with its own compilers. They are a whole prefix too.
pub fn local_wheel_tree(tree: &Path) -> Result<()> {
    lay_out(&cargo::run(|| Ok(cargo::build_for("x86_64-pc-windows-msvc")), &cargo::RELEASE)?, tree)
}

pub(crate) fn lay_out(built: &Built, prefix: &Path) -> Result<()> {
    files::lay_out("windows", built, BUILT, prefix)?;
    (IMPORT_LIBRARIES.iter()).try_for_each(|(dll, library)| {
        import_library::write(&prefix.join(dll), &prefix.join(library))
    })
}
