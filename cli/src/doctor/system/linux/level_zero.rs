//! How the loader finds and opens its drivers and its tracing layer.

use super::advice::LOADER_PACKAGE;
use crate::doctor::finding::Finding;
use crate::libraries;
use anyhow::Result;
use std::path::{Path, PathBuf};
use std::{fs, mem};

const TRACING_LAYER: &str = "libze_tracing_layer.so.1";

/// The drivers that the loader tries by default.
pub fn installed_drivers() -> Result<Vec<PathBuf>> {
    Ok(vec!["libze_intel_gpu.so.1".into()])
}

/// Opens a driver or a layer as the loader does.
pub fn open(library: &Path) -> Result<()> {
    // SAFETY: the loader opens the same file, and this process may crash.
    let opened = unsafe { libloading::Library::new(library) };
    opened.map(mem::forget).map_err(|error| libraries::failure(library, &error))
}

/// The version that a loader's file shows, for when the loader cannot be asked.
pub fn version_of(loader: &Path) -> Option<String> {
    let file = fs::canonicalize(loader).ok()?;
    let version = file.file_name()?.to_str()?.strip_prefix("libze_loader.so.")?;
    version.contains('.').then(|| version.into())
}

pub fn tracing_layer(loader: &Path) -> Finding {
    let beside = loader.with_file_name(TRACING_LAYER);
    match open(TRACING_LAYER.as_ref()).or_else(|error| open(&beside).map_err(|_| error)) {
        Ok(()) => Finding::pass("tracing layer", format!("{TRACING_LAYER} can be loaded")),
        Err(error) => {
            let remedy =
                format!("Reinstall the loader's package, which has it ({LOADER_PACKAGE}).");
            Finding::fail("tracing layer", error, remedy)
        }
    }
}
