//! What this workspace builds for Windows. Each is brought up to date once per process.

use super::{TARGET, cargo};
use crate::built::{Once, once, profile, profile_folder};
use crate::files::hard_link;
use crate::{output_dir, process::run, target_dir};
use anyhow::Result;
use std::path::PathBuf;

/// Builds a package of the workspace, and returns the folder that its files are in.
pub fn package(name: &str) -> Result<PathBuf> {
    run(cargo("build")?.args(["--package", name, "--profile", &profile()]))?;
    Ok(target_dir().join(TARGET).join(profile_folder()))
}

/// A folder that holds our `pti_view-1.dll` and `pti_view-0.dll`.
pub fn library_dir() -> Result<PathBuf> {
    static FOLDER: Once = Once::new();
    once(&FOLDER, || {
        let folder = output_dir(&format!("windows-lib-{}", profile()))?;
        hard_link(&package("pti-rs")?.join("pti_view.dll"), &folder.join("pti_view-1.dll"))?;
        hard_link(&package("pti_view_0")?.join("pti_view_0.dll"), &folder.join("pti_view-0.dll"))?;
        Ok(folder)
    })
}

/// The software device's `soft_device.dll`.
pub fn soft_device() -> Result<PathBuf> {
    static DRIVER: Once = Once::new();
    once(&DRIVER, || Ok(package("soft_device")?.join("soft_device.dll")))
}
