//! The files that are installed with this program. They are found relative to it, so the prefix
//! can be moved.

use anyhow::{Context, Result, ensure};
use pti_trace_request::system::LIBRARY_FOLDER;
use std::env::{self, consts::DLL_PREFIX, consts::DLL_SUFFIX};
use std::path::PathBuf;

/// Our library. Loading it changes the environment that children inherit.
pub fn library() -> Result<PathBuf> {
    find(&[LIBRARY_FOLDER, pti_abi::LIBRARY_NAME])
}

/// The client that `run` loads into the traced program.
pub fn agent() -> Result<PathBuf> {
    find(&["lib", "pti-trace", &format!("{DLL_PREFIX}pti_trace_agent{DLL_SUFFIX}")])
}

fn find(relative: &[&str]) -> Result<PathBuf> {
    let program = env::current_exe().context("cannot find the file of pti-trace itself")?;
    let file = program.ancestors().nth(2).unwrap_or(&program).join(PathBuf::from_iter(relative));
    ensure!(
        file.is_file(),
        "{} is missing; pti-trace must stay in the `bin` folder of its installation, though a \
         symbolic link to it can be anywhere",
        file.display()
    );
    Ok(file)
}
