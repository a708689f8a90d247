//! The files that are installed with this program. They are found relative to it, so the prefix
//! can be moved.

use anyhow::{Context, Result, ensure};
use std::{env, path::PathBuf};

/// Our `libpti_view.so.1`. Loading it changes the environment that children inherit.
pub fn library() -> Result<PathBuf> {
    find(&format!("lib/{}", pti_abi::LIBRARY_NAME))
}

/// The client that `run` loads into the traced program.
pub fn agent() -> Result<PathBuf> {
    find("lib/pti-trace/libpti_trace_agent.so")
}

fn find(relative: &str) -> Result<PathBuf> {
    let program = env::current_exe().context("cannot find the file of pti-trace itself")?;
    let file = program.ancestors().nth(2).unwrap_or(&program).join(relative);
    ensure!(
        file.is_file(),
        "{} is missing; pti-trace must stay in the `bin` folder of its installation, though a \
         symbolic link to it can be anywhere",
        file.display()
    );
    Ok(file)
}
