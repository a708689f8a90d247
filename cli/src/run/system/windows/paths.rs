//! The paths by which the command finds our files.

use crate::run::captures::Captures;
use crate::terminal::say;
use anyhow::Result;
use std::path::PathBuf;

/// The agent can be loaded from any path.
pub fn agent_path(file: PathBuf, _: &mut Captures) -> Result<PathBuf> {
    Ok(file)
}

/// A path to the library that can stand in `XPTI_SUBSCRIBERS`. That list has no quoting, and is read
/// in the system's code page.
pub fn library_path(file: PathBuf, _: &mut Captures) -> Result<PathBuf> {
    let listable = pti_os::narrow_spellings(&file).find(|it| !it.contains(',')).map(PathBuf::from);
    Ok(listable.unwrap_or_else(|| {
        say(format_args!(
            "warning: SYCL's calls are not recorded, because {} has a comma or a \
             letter outside the system's code page; install pti-rs in another folder",
            file.display()
        ));
        file
    }))
}
