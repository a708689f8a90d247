//! Shared libraries that fail to load.

use std::{error::Error, path::Path};

/// Says which library failed, and why. Not every system's own message does.
pub fn failure(library: impl AsRef<Path>, error: &libloading::Error) -> anyhow::Error {
    match error.source() {
        Some(cause) => anyhow::anyhow!("{}: {cause}", library.as_ref().display()),
        None => anyhow::anyhow!("{error}"),
    }
}
