//! The folder that the agents write to.

use super::outputs::Pattern;
use crate::terminal::say;
use anyhow::{Context, Result, bail};
use pti_trace_request::system::TEMPORARY_VARIABLE;
use pti_trace_request::{Identity, earlier_capture, is_of_run};
use std::hash::{BuildHasher, RandomState};
use std::io::Write;
use std::path::{self, Path, PathBuf};
use std::{env, fs};
use tempfile::TempDir;

pub struct Captures {
    /// The user's folder, which is never removed.
    named: Option<PathBuf>,
    /// Holds the captures unless a folder is named, and any links.
    temporary: Option<TempDir>,
    is_kept: bool,
    run: String,
}

impl Captures {
    pub fn new(named: Option<&Path>, identity: &Identity) -> Result<Self> {
        let run = format!("{:08x}", RandomState::new().hash_one(identity.pid) as u32);
        let mut captures = Self { named: None, temporary: None, is_kept: false, run };
        match named {
            Some(named) => {
                let folder = path::absolute(Pattern::new(named)?.fill(identity))?;
                fs::create_dir_all(&folder)
                    .with_context(|| format!("cannot make the folder {}", folder.display()))?;
                if list(&folder)?.iter().any(|file| earlier_capture(file, identity.rank)) {
                    bail!(
                        "{} holds the captures of an earlier run, which `report` would merge with \
                         this one's; name another folder, or remove them",
                        folder.display()
                    );
                }
                captures.named = Some(folder);
            }
            None => _ = captures.temporary()?,
        }
        let folder = captures.folder();
        let trial = tempfile::tempfile_in(folder).and_then(|mut file| file.write_all(b"trial"));
        trial.with_context(|| format!("cannot write captures to {}", folder.display()))?;
        Ok(captures)
    }

    /// The temporary folder, which is made if there is none.
    pub fn temporary(&mut self) -> Result<&Path> {
        let folder = match self.temporary.take() {
            Some(folder) => folder,
            None => TempDir::with_prefix("pti-trace-").with_context(|| {
                format!(
                    "cannot make a folder in {}; set {TEMPORARY_VARIABLE}",
                    env::temp_dir().display()
                )
            })?,
        };
        Ok(self.temporary.insert(folder).path())
    }

    pub fn folder(&self) -> &Path {
        let temporary = self.temporary.as_ref().map(TempDir::path);
        self.named.as_deref().or(temporary).expect("`new` makes one of them")
    }

    pub fn run(&self) -> &str {
        &self.run
    }

    /// The capture files of this run.
    pub fn files(&self) -> Result<Vec<PathBuf>> {
        let mut files = list(self.folder())?;
        files.retain(|file| is_of_run(file, &self.run));
        files.sort();
        Ok(files)
    }

    /// Chooses whether the temporary folder outlives this process.
    pub fn keep(&mut self, is_kept: bool) {
        self.is_kept = is_kept;
        self.temporary.iter_mut().for_each(|folder| folder.disable_cleanup(is_kept));
    }

    /// Says where the captures are, or removes them.
    pub fn finish(self) {
        if self.is_kept || (self.named.is_some() && self.files().is_ok_and(|all| !all.is_empty())) {
            say(format_args!("the captures are kept in {}", self.folder().display()));
        }
    }
}

fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let files = fs::read_dir(folder).and_then(|all| all.map(|entry| Ok(entry?.path())).collect());
    files.with_context(|| format!("cannot read the folder {}", folder.display()))
}
