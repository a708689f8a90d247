//! The installations under test.

use anyhow::Result;
use dist::Dist;
use std::{
    env,
    ffi::OsStr,
    fs,
    path::{Path, PathBuf},
    process::{self, Command},
    sync::LazyLock,
};
use workbench::process::stdout_of;

pub static DIST: LazyLock<Dist> = LazyLock::new(|| dist::build().unwrap());

/// The tarball's prefix, after a move.
pub static PREFIX: LazyLock<PathBuf> = LazyLock::new(|| {
    let prefix = SCRATCH.join("moved prefix");
    fs::rename(unpack("unpacked").unwrap(), &prefix).unwrap();
    prefix
});

/// An environment that has only the wheel.
pub static WHEEL: LazyLock<Venv> = LazyLock::new(|| Venv::with("wheel venv", &DIST.wheel).unwrap());

static SCRATCH: LazyLock<PathBuf> = LazyLock::new(|| {
    extern "C" fn remove() {
        let _ = fs::remove_dir_all(&*SCRATCH);
    }
    let folder = env::temp_dir().join(format!("pti-rs-dist-{}", process::id()));
    fs::create_dir(&folder).unwrap();
    // SAFETY: the handler is part of this program.
    unsafe { libc::atexit(remove) };
    folder.canonicalize().unwrap()
});

/// A new folder outside the checkout.
pub fn scratch(name: &str) -> Result<PathBuf> {
    let folder = SCRATCH.join(name);
    fs::create_dir(&folder)?;
    Ok(folder)
}

/// Unpacks the tarball in a new folder, and returns the prefix.
pub fn unpack(name: &str) -> Result<PathBuf> {
    let folder = scratch(name)?;
    stdout_of(Command::new("tar").arg("-xf").arg(&DIST.archive).current_dir(&folder))?;
    Ok(folder.join(format!("pti-rs-{}", dist::VERSION)))
}

/// Copies a file or folder of the checkout into `folder`.
pub fn copy_out(relative: &str, folder: &Path) -> Result<PathBuf> {
    let original = workbench::root().join(relative);
    stdout_of(Command::new("cp").arg("-r").arg(&original).arg(folder))?;
    Ok(folder.join(original.file_name().unwrap()))
}

/// A Python virtual environment.
pub struct Venv(pub PathBuf);

impl Venv {
    pub fn new(name: &str) -> Result<Self> {
        let folder = scratch(name)?;
        stdout_of(Command::new("python3").args(["-m", "venv", "--without-pip"]).arg(&folder))?;
        Ok(Self(folder))
    }

    pub fn with(name: &str, requirement: impl AsRef<OsStr>) -> Result<Self> {
        let venv = Self::new(name)?;
        stdout_of(venv.pip().args(["install", "--no-deps"]).arg(requirement))?;
        Ok(venv)
    }

    pub fn python(&self) -> PathBuf {
        self.0.join("bin/python")
    }

    pub fn pip(&self) -> Command {
        let mut pip = Command::new("python3");
        pip.args(["-m", "pip", "--disable-pip-version-check", "--python"]).arg(self.python());
        pip.current_dir(&self.0);
        pip
    }

    /// The prefix inside the package `pti_rs`.
    pub fn prefix(&self) -> Result<PathBuf> {
        Ok(stdout_of(Command::new(self.python()).args(["-m", "pti_rs"]))?.trim_end().into())
    }
}
