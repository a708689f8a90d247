//! Puts the files in their places.

use super::{audit, compile::Toolchain};
use crate::cargo::Built;
use crate::files::{self, root};
use anyhow::Result;
use std::{os::unix::fs::symlink, path::Path};
use workbench::process::run;

const LIBRARY: &str = "lib/libpti_view.so.1";
const UNVERSIONED: &str = "lib/libpti_view.so";

/// Cargo's name for each file, and its place.
const BUILT: &[(&str, &str)] = &[
    ("libpti_view.so", LIBRARY),
    ("libpti_view_0.so", "lib/libpti_view.so.0"),
    ("libpti_trace_agent.so", "lib/pti-trace/libpti_trace_agent.so"),
    ("pti-trace", "bin/pti-trace"),
];

pub fn prefix(built: &Built, prefix: &Path) -> Result<()> {
    files::lay_out("linux", built, BUILT, prefix)?;
    Ok(symlink("libpti_view.so.1", prefix.join(UNVERSIONED))?)
}

/// A wheel holds no links, and a copy of the library would be a second tracer.
pub fn wheel_tree(built: &Built, toolchain: &Toolchain, tree: &Path) -> Result<()> {
    files::lay_out("linux", built, BUILT, tree)?;
    let exports = audit::exports(&tree.join(LIBRARY))?;
    let functions = exports.iter().filter(|name| name.starts_with("pti"));
    let list: String = functions.map(|name| format!("X({name})")).collect();
    let mut cc = toolchain.cc();
    cc.args(["-shared", "-fPIC", "-O2", "-Wall", "-Wextra", "-Werror"]);
    cc.arg(format!("-DFUNCTIONS(X)={list}")).arg(root().join("packaging/forwarder.c"));
    cc.args(["-Wl,-soname,libpti_view.so,-rpath,$ORIGIN,-z,nodelete,--no-as-needed", "-ldl"]);
    // An RPATH, unlike a RUNPATH, comes before `LD_LIBRARY_PATH`, which may lead to Intel's.
    cc.arg("-Wl,--disable-new-dtags");
    run(cc.arg(tree.join(LIBRARY)).arg("-o").arg(tree.join(UNVERSIONED)))
}
