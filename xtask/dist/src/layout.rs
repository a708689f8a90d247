//! Puts the files in their places.

use crate::compile::{Built, Toolchain};
use crate::{audit, notices};
use anyhow::{Context, Result};
use std::{fs, os::unix::fs::symlink, path::Path};
use workbench::{process::run, root};

const LIBRARY: &str = "lib/libpti_view.so.1";
const UNVERSIONED: &str = "lib/libpti_view.so";

/// Cargo's name for each file, and its place.
const BUILT: &[(&str, &str)] = &[
    ("libpti_view.so", LIBRARY),
    ("libpti_view_0.so", "lib/libpti_view.so.0"),
    ("libpti_trace_agent.so", "lib/pti-trace/libpti_trace_agent.so"),
    ("pti-trace", "bin/pti-trace"),
];

/// Files and folders of the checkout, and their places.
const COPIED: &[(&str, &str)] =
    &[("packaging/prefix", ""), ("include", "include"), ("LICENSE", "share/doc/pti-rs/LICENSE")];

pub fn prefix(built: &Built, prefix: &Path) -> Result<()> {
    common(built, prefix)?;
    Ok(symlink("libpti_view.so.1", prefix.join(UNVERSIONED))?)
}

/// A wheel holds no links, and a copy of the library would be a second tracer.
pub fn wheel_tree(built: &Built, toolchain: &Toolchain, tree: &Path) -> Result<()> {
    common(built, tree)?;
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

fn common(built: &Built, prefix: &Path) -> Result<()> {
    for (folder, files) in [(built.folder.as_path(), BUILT), (root(), COPIED)] {
        for (file, place) in files {
            copy(&folder.join(file), &prefix.join(place))?;
        }
    }
    let notices = notices::text(&built.crates)?;
    Ok(fs::write(prefix.join("share/doc/pti-rs/THIRD-PARTY-NOTICES"), notices)?)
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    if from.is_dir() {
        return from.read_dir()?.try_for_each(|entry| {
            let name = entry?.file_name();
            copy(&from.join(&name), &to.join(&name))
        });
    }
    fs::create_dir_all(to.parent().expect("it is in a prefix"))?;
    fs::copy(from, to).map(drop).with_context(|| format!("copying {}", from.display()))
}
