//! A file that takes its name only once it is whole. A failure or an interruption leaves nothing of it.

use crate::system;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

pub struct Draft {
    file: NamedTempFile,
    destination: PathBuf,
}

impl Draft {
    pub fn new(path: &Path) -> io::Result<Self> {
        system::check_file_name(path)?;
        let destination = behind_links(path)?;
        // The draft has another name, so the system would find this one too long only at the end.
        if let Err(error) = fs::symlink_metadata(&destination)
            && error.kind() == io::ErrorKind::InvalidFilename
        {
            return Err(error);
        }
        let folder = destination.parent().unwrap_or(&destination);
        let mut builder = tempfile::Builder::new();
        let file = builder.prefix(".pti-trace-").make_in(folder, |path| File::create_new(path))?;
        Ok(Self { file, destination })
    }

    /// Fills the file, and puts it in its place.
    pub fn publish(mut self, fill: impl FnOnce(&File) -> anyhow::Result<()>) -> anyhow::Result<()> {
        system::remove_if_interrupted(self.file.path())?;
        let file = self.file.as_file();
        if let Ok(old) = fs::metadata(&self.destination) {
            file.set_permissions(old.permissions())?;
        }
        fill(file)?;
        // A network file system may report only here that it is full.
        file.sync_data()?;
        // Unlike `persist`, this takes paths of any length.
        fs::rename(self.file.path(), &self.destination)?;
        self.file.disable_cleanup(true);
        Ok(())
    }
}

/// Where a write to the path would go, even if no file is there yet.
fn behind_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..40 {
        let Ok(target) = fs::read_link(&path) else { return Ok(path) };
        path.pop();
        path.push(target);
    }
    // The system has words for a loop of links.
    fs::canonicalize(path)
}
