//! Makes files that other tests may be using or making at the same time.

use crate::process::stdout_of;
use anyhow::Result;
use std::{
    fs,
    io::ErrorKind,
    path::Path,
    process::{self, Command},
    sync::atomic::{AtomicUsize, Ordering},
};

/// Makes a symbolic link, unless it is there.
pub(crate) fn symlink(target: &Path, name: &Path) -> Result<()> {
    #[expect(deprecated, reason = "only this function compiles for both systems")]
    match fs::soft_link(target, name) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error.into()),
        _ => Ok(()),
    }
}

/// Gives a built file a second name, which a program cannot see through as it can a symbolic link.
pub fn hard_link(file: &Path, place: &Path) -> Result<()> {
    let changed = |path| fs::metadata(path)?.modified();
    if changed(place).ok() == Some(changed(file)?) {
        return Ok(());
    }
    fs::create_dir_all(place.parent().expect("it is in a folder"))?;
    publish_as(place, |draft| Ok(fs::hard_link(file, draft)?))
}

/// Writes beside the result and renames, because another test may be running the old file.
pub(crate) fn publish_as(result: &Path, write: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    static DRAFTS: AtomicUsize = AtomicUsize::new(0);
    let number = DRAFTS.fetch_add(1, Ordering::Relaxed);
    let draft = result.with_added_extension(format!("{}.{number}.draft", process::id()));
    write(&draft)?;
    Ok(fs::rename(draft, result)?)
}

/// Writes a shell script that can be run.
pub(crate) fn write_script(script: &Path, text: &str) -> Result<()> {
    fs::write(script, format!("#!/bin/sh\n{text}\n"))?;
    stdout_of(Command::new("chmod").arg("+x").arg(script)).map(drop)
}
