//! The installations under test.

use anyhow::Result;
use dist::Dist;
use std::path::{Path, PathBuf};
use std::{fs, process::Command, sync::LazyLock};
use workbench::{Driver, Pti, Setup, built, output_dir, process::stdout_of, windows};

pub static DIST: LazyLock<Dist> =
    LazyLock::new(|| dist::build_for_windows_in_profile(&built::profile()).unwrap());

/// The zip's prefix.
pub static PREFIX: LazyLock<PathBuf> = LazyLock::new(|| unzip("unpacked (für mich)").unwrap());

/// An environment that has only the wheel.
pub static WHEEL: LazyLock<Venv> = LazyLock::new(|| Venv::with_wheel("wheel für mich").unwrap());

/// An empty folder.
pub fn scratch(name: &str) -> Result<PathBuf> {
    let name = format!("windows-dist/{name}");
    fs::remove_dir_all(output_dir(&name)?)?;
    output_dir(&name)
}

/// Unpacks the zip in a new folder, and returns the prefix.
pub fn unzip(name: &str) -> Result<PathBuf> {
    let folder = scratch(name)?;
    let mut python = Command::new("python3");
    stdout_of(python.args(["-m", "zipfile", "--extract"]).args([&DIST.archive, &folder]))?;
    Ok(folder.join(format!("pti-rs-{}", dist::VERSION)))
}

/// The software device, with no PTI library on the search path.
pub fn device() -> Setup {
    Setup::new(Pti::None, Driver::SoftwareEmptyKernels).on_windows()
}

/// What a program printed, with Linux's line ends.
pub fn printed(command: &mut Command) -> Result<String> {
    Ok(stdout_of(command.env("PYTHONIOENCODING", "utf-8"))?.replace("\r\n", "\n"))
}

/// A virtual environment of Windows' Python.
pub struct Venv(pub PathBuf);

impl Venv {
    pub fn new(name: &str) -> Result<Self> {
        let (folder, mut python) = (scratch(name)?, windows::wine(windows::python()?)?);
        stdout_of(python.args(["-m", "venv", "--without-pip", &windows::path(&folder)]))?;
        fs::write(folder.join("Lib/site-packages/wine.pth"), include_str!("programs/wine.pth"))?;
        Ok(Self(folder))
    }

    pub fn with_wheel(name: &str) -> Result<Self> {
        let venv = Self::new(name)?;
        stdout_of(&mut venv.install(&DIST.wheel)?)?;
        Ok(venv)
    }

    pub fn python(&self) -> PathBuf {
        self.0.join("Scripts/python.exe")
    }

    pub fn install(&self, requirement: &Path) -> Result<Command> {
        let mut pip = windows::wine(windows::python()?)?;
        pip.args(["-m", "pip", "--python", &windows::path(self.python())]);
        pip.args(["install", "--no-index", "--no-deps", "--no-cache-dir"]);
        pip.arg(windows::path(requirement));
        Ok(pip)
    }

    /// The prefix inside the package `pti_rs`.
    pub fn prefix(&self) -> PathBuf {
        self.0.join("Lib/site-packages/pti_rs")
    }
}

/// Checks that a package `pti_rs` has the zip's files, and beside them only Python.
pub fn assert_is_the_prefix(package: &Path) -> Result<()> {
    let python = ["--exclude=*.py", "--exclude=py.typed", "--exclude=__pycache__"];
    stdout_of(Command::new("diff").arg("-r").args(python).args([&*PREFIX, package])).map(drop)
}
