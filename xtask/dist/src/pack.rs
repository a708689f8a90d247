//! Builds, audits and packs the files for other machines. This runs on Linux.

use crate::linux::{audit::audit, compile, compile::Toolchain, layout};
use crate::{VERSION, cargo, windows};
use anyhow::Result;
use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};
use workbench::{packages, process::run, root, target_dir};

pub struct Dist {
    pub prefix: PathBuf,
    /// The tarball or the zip.
    pub archive: PathBuf,
    pub wheel: PathBuf,
}

/// Writes `target/dist` anew.
pub fn build() -> Result<Dist> {
    let [gcc, _] = packages::portable_gcc()?;
    let toolchain = Toolchain::Portable(gcc);
    let built = compile::all(&toolchain)?;
    let folder = emptied("dist")?;
    let (prefix, tree) = (folder.join("prefix"), folder.join("wheel-tree"));
    layout::prefix(&built, &prefix)?;
    layout::wheel_tree(&built, &toolchain, &tree)?;
    audit(&prefix)?;
    audit(&tree)?;
    let (archive, wheel) = (tarball(&folder)?, wheel(&tree, "manylinux_2_28_x86_64", &folder)?);
    fs::remove_dir_all(tree)?;
    Ok(Dist { prefix, archive, wheel })
}

/// Writes `target/dist-windows` anew.
pub fn build_for_windows() -> Result<Dist> {
    build_for_windows_in_profile("release")
}

/// For tests. Only a release goes to `target/dist-windows`.
pub fn build_for_windows_in_profile(profile: &str) -> Result<Dist> {
    // One package at a time, as the tests build them, so that nothing is compiled twice.
    let builds = ["pti-rs", "pti_view_0", "pti-trace", "pti_trace_agent"]
        .map(|package| ["--package", package, "--profile", profile]);
    let builds = builds.each_ref().map(|arguments| &arguments[..]);
    let built = cargo::run(|| workbench::windows::cargo("build"), &builds)?;
    let folder = emptied(format!("dist-windows-{profile}").trim_end_matches("-release"))?;
    let prefix = folder.join(format!("pti-rs-{VERSION}"));
    windows::lay_out(&built, &prefix)?;
    windows::audit(&prefix)?;
    let archive = folder.join(format!("pti-rs-{VERSION}-windows-x86_64.zip"));
    run(Command::new("python3").args(["-m", "zipfile", "--create"]).args([&archive, &prefix]))?;
    let wheel = wheel(&prefix, "win_amd64", &folder)?;
    Ok(Dist { prefix, archive, wheel })
}

/// A folder under `target`, which does not exist.
fn emptied(name: &str) -> Result<PathBuf> {
    let folder = target_dir().join(name);
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    Ok(folder)
}

fn tarball(folder: &Path) -> Result<PathBuf> {
    let name = format!("pti-rs-{VERSION}-linux-x86_64.tar.gz");
    let mut tar = Command::new("tar");
    tar.current_dir(folder).args(["--owner=0", "--group=0", "--mode=a+rX,go-w", "--sort=name"]);
    run(tar
        .arg(format!("--transform=s/^prefix/pti-rs-{VERSION}/"))
        .args(["-czf", &name, "prefix"]))?;
    Ok(folder.join(name))
}

/// `packaging/python/hatch_build.py` reads the two variables.
fn wheel(tree: &Path, platform: &str, folder: &Path) -> Result<PathBuf> {
    let mut python = Command::new("python3");
    python.current_dir(root()).env("PYTHONPATH", packages::hatchling()?);
    python.env("PTI_RS_WHEEL_TREE", tree).env("PTI_RS_WHEEL_PLATFORM", platform);
    python.args(["-B", "-m", "hatchling", "build", "--target", "wheel", "--directory"]);
    workbench::process::stdout_of(python.arg(folder))?;
    Ok(folder.join(format!("pti_rs-{VERSION}-py3-none-{platform}.whl")))
}
