//! What this workspace builds for running. Each is brought up to date once per process.

use crate::files::symlink;
use crate::process::{cargo, run};
use crate::{output_dir, target_dir};
use anyhow::{Result, anyhow};
use std::{
    env,
    path::{Path, PathBuf},
    sync::OnceLock,
};

pub(crate) type Once = OnceLock<Result<PathBuf>>;

/// A folder that holds our library as `libpti_view.so` and under its SONAME.
pub fn library_dir() -> Result<PathBuf> {
    static FOLDER: Once = Once::new();
    once(&FOLDER, || {
        let library = package("pti-rs")?.join("libpti_view.so");
        link(&library, "libpti_view.so")?;
        link(&library, "libpti_view.so.1")
    })
}

/// The same folder, with `libpti_view.so.0` in it too.
pub fn old_library_dir() -> Result<PathBuf> {
    static FOLDER: Once = Once::new();
    once(&FOLDER, || {
        library_dir()?;
        link(&package("pti_view_0")?.join("libpti_view_0.so"), "libpti_view.so.0")
    })
}

/// Gives a library a name in the libraries' folder, and returns that folder.
fn link(library: &Path, name: &str) -> Result<PathBuf> {
    let folder = output_dir(&format!("lib-{}", profile()))?;
    // Relative, so that the checkout can be moved.
    let relative = PathBuf::from("../..").join(library.strip_prefix(target_dir())?);
    symlink(&relative, &folder.join(name))?;
    Ok(folder)
}

/// The software device's `libsoft_device.so`.
pub fn soft_device() -> Result<PathBuf> {
    static DRIVER: Once = Once::new();
    once(&DRIVER, || Ok(package("soft_device")?.join("libsoft_device.so")))
}

/// The emulated GPU's `libemulated_gpu.so`.
pub fn emulated_gpu() -> Result<PathBuf> {
    static LIBRARY: Once = Once::new();
    once(&LIBRARY, || Ok(package("emulated_gpu")?.join("libemulated_gpu.so")))
}

/// An include folder with a `level_zero/ze_api.h` generated from `level_zero_sys`.
pub fn level_zero_header_dir() -> Result<PathBuf> {
    static FOLDER: Once = Once::new();
    once(&FOLDER, || {
        let folder = output_dir("include")?;
        run(cargo().args(["xtask", "level-zero-header"]).arg(&folder))?;
        Ok(folder)
    })
}

/// Builds a package of the workspace, and returns the folder that its files are in.
pub fn package(name: &str) -> Result<PathBuf> {
    run(cargo().args(["build", "--package", name, "--profile", &profile()]))?;
    Ok(target_dir().join(profile_folder()))
}

/// `WORKBENCH_PROFILE=dev` trades speed for quicker builds and debug assertions.
pub fn profile() -> String {
    env::var("WORKBENCH_PROFILE").unwrap_or("release".into())
}

/// Cargo's name for the folder of that profile.
pub fn profile_folder() -> String {
    if profile() == "dev" { "debug".into() } else { profile() }
}

pub(crate) fn once(cell: &Once, make: impl FnOnce() -> Result<PathBuf>) -> Result<PathBuf> {
    cell.get_or_init(make).as_ref().cloned().map_err(|error| anyhow!("{error:#}"))
}
