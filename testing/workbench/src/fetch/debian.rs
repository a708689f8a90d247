//! Packages of any Debian suite, unpacked and never installed. apt keeps its state in the cache.

use super::{cached, files_with_extension};
use crate::process::{run, stdout_of};
use anyhow::{Context, Result, ensure};
use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

const KEYRING: &str = "/usr/share/keyrings/debian-archive-keyring.gpg";

/// A tree that holds just `packages`, given as `name=version`.
pub fn packages(name: &str, suite: &str, packages: &[&str]) -> Result<PathBuf> {
    unpack(name, suite, &["download"], packages)
}

/// A folder that holds the upstream source tree of `package`.
pub fn source(name: &str, suite: &str, package: &str) -> Result<PathBuf> {
    unpack(name, suite, &["source", "--download-only"], &[package])
}

/// A tree that holds `packages` and all that they need, down to the C library.
pub fn with_dependencies(name: &str, suite: &str, packages: &[&str]) -> Result<PathBuf> {
    unpack(
        name,
        suite,
        &["install", "--yes", "--download-only", "--no-install-recommends"],
        packages,
    )
}

fn unpack(name: &str, suite: &str, action: &[&str], packages: &[&str]) -> Result<PathBuf> {
    cached(name, &format!("{} of Debian {suite}", packages.join(" ")), |folder| {
        let state = folder.join("apt");
        let archives = state.join("cache/archives");
        fs::create_dir_all(archives.join("partial"))?;
        fs::create_dir_all(state.join("lists/partial"))?;
        fs::write(state.join("status"), "")?;
        let kind = if action[0] == "source" { "deb-src" } else { "deb" };
        let source =
            format!("{kind} [arch=amd64 signed-by={KEYRING}] {} {suite} main\n", mirror()?);
        fs::write(state.join("sources.list"), source)?;
        run(apt_get(&state).args(["update", "--error-on=any"]))?;
        run(apt_get(&state).args(action).args(packages).current_dir(&archives))
            .with_context(|| format!("if {suite} has moved on, update the pin in packages.rs"))?;
        for archive in files_with_extension(&archives, "deb")? {
            run(Command::new("dpkg-deb").arg("--extract").arg(archive).arg(folder))?;
        }
        for archive in files_with_extension(&archives, "gz")? {
            run(Command::new("tar").arg("-xf").arg(archive).arg("-C").arg(folder))?;
        }
        Ok(fs::remove_dir_all(state)?)
    })
}

/// The mirror that this machine's apt already uses.
fn mirror() -> Result<String> {
    let listing = ["indextargets", "--no-release-info", "--format", "$(REPO_URI)"];
    let sources = stdout_of(Command::new("apt-get").args(listing))?;
    ensure!(
        Path::new(KEYRING).exists(),
        "{KEYRING} is missing; it comes with `debian-archive-keyring`"
    );
    let mirror = sources.lines().find(|uri| uri.ends_with("/debian/"));
    Ok(mirror.context("none of apt's sources is a Debian mirror")?.to_owned())
}

fn apt_get(state: &Path) -> Command {
    let mut command = Command::new("apt-get");
    for (option, path) in [
        ("Dir::Etc::sourcelist", "sources.list"),
        ("Dir::State::lists", "lists"),
        ("Dir::State::status", "status"),
        ("Dir::Cache", "cache"),
    ] {
        command.arg(format!("-o{option}={}", state.join(path).display()));
    }
    command.arg("-oDir::Etc::sourceparts=-");
    command
}
