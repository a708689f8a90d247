//! Builds the installed files for this machine, and puts them into a folder. `pip install` of the
//! source runs this, through `packaging/python/hatch_build.py`.

use anyhow::{Context, Result};

fn main() -> Result<()> {
    let folder = std::env::args_os().nth(1).context("usage: dist FOLDER")?;
    dist::local_wheel_tree(folder.as_ref())
}
