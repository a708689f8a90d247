//! Packages from PyPI, through the machine's pip.

use super::{cached, files_with_extension};
use crate::process::{run, stdout_of};
use anyhow::{Context, Result};
use std::{
    fs,
    path::PathBuf,
    process::{Command, Stdio},
};

/// Installs Python modules with their dependencies. The result belongs on `PYTHONPATH`.
pub fn modules(name: &str, requirements: &[&str]) -> Result<PathBuf> {
    cached(name, &requirements.join(" "), |folder| {
        run(pip("install")?
            .env("PIP_ROOT_USER_ACTION", "ignore")
            .arg("--target")
            .arg(folder)
            .args(requirements))
    })
}

/// A virtual environment, where Intel's wheels put their files in `lib` and `include`.
pub fn environment(name: &str, requirements: &[&str], flags: &[&str]) -> Result<PathBuf> {
    cached(name, &requirements.join(" "), |folder| {
        run(Command::new("python3").args(["-m", "venv", "--without-pip"]).arg(folder))?;
        let python = folder.join("bin/python");
        let mut install = pip("install")?;
        // An older pip would ignore the variable, and install into the user's own Python.
        stdout_of(Command::new("python3").args(["-m", "pip", "--python"]).arg(&python).arg("-V"))
            .context("pip 22.3 or later is needed")?;
        run(install.env("PIP_PYTHON", python).arg("--no-compile").args(flags).args(requirements))
    })
}

/// Unpacks one wheel without its dependencies.
pub fn unpacked_wheel(name: &str, requirement: &str) -> Result<PathBuf> {
    unpack(name, requirement, &[])
}

/// The same for Windows.
pub fn windows_wheel(name: &str, requirement: &str) -> Result<PathBuf> {
    unpack(name, requirement, &["--platform=win_amd64"])
}

fn unpack(name: &str, requirement: &str, flags: &[&str]) -> Result<PathBuf> {
    cached(name, requirement, |folder| {
        run(pip("download")?.args(flags).args(["--no-deps", requirement, "--dest"]).arg(folder))?;
        for wheel in files_with_extension(folder, "whl")? {
            run(Command::new("python3").args(["-m", "zipfile", "-e"]).arg(&wheel).arg(folder))?;
            fs::remove_file(wheel)?;
        }
        Ok(())
    })
}

fn pip(action: &str) -> Result<Command> {
    stdout_of(Command::new("python3").args(["-m", "pip", "--version"]))
        .context("Python 3 with pip is needed; on Debian and Ubuntu it comes with `python3-pip`")?;
    let mut command = Command::new("python3");
    command.args(["-m", "pip", action, "--only-binary=:all:", "--disable-pip-version-check"]);
    command.stdin(Stdio::null());
    Ok(command)
}
