//! What the user typed. The shell has done all the work.

use std::{env, ffi::OsString, io, path::Path, path::PathBuf};

pub fn arguments() -> Vec<OsString> {
    env::args_os().collect()
}

/// Refuses a path that no file can have. Any letter is allowed here.
pub fn check_file_name(_path: &Path) -> io::Result<()> {
    Ok(())
}

/// The files that a typed path stands for.
pub fn expand_wildcards(path: &Path) -> Vec<PathBuf> {
    vec![path.to_owned()]
}
