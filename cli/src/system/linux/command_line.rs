//! What the user typed. The shell has done all the work.

use std::{env, ffi::OsString, path::Path, path::PathBuf};

/// The variable that chooses the folder for temporary files.
pub const TEMPORARY_FOLDER: &str = "TMPDIR";

pub fn arguments() -> Vec<OsString> {
    env::args_os().collect()
}

/// The files that a typed path stands for.
pub fn expand_wildcards(path: &Path) -> Vec<PathBuf> {
    vec![path.to_owned()]
}
