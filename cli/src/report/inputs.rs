//! Finds the captures that the user means, and reads their records.

use super::text::{self, of_path};
use anyhow::{Context, Result, bail, ensure};
use indicatif::{ProgressBar, ProgressBarIter, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use pti_capture::{EXTENSION, Error, Process, Reader, Record};
use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{Read, Take};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// The size from which a progress bar is shown. Less is read before a bar could be.
const LONG: u64 = 16 << 20;

/// A capture file.
pub struct Input {
    pub path: PathBuf,
    /// Its length when it was found. A capture may still grow, and both readings must see the same
    /// records.
    length: u64,
    /// The process that wrote it, or the default if the file ends before saying so.
    pub writer: Process,
}

#[derive(Default)]
pub struct Found {
    inputs: Vec<Input>,
    /// What holds no capture, which is an error only if nothing does.
    barren: Vec<String>,
    copies: Vec<String>,
}

/// Gives each capture once, in the order of rank, host and start.
pub fn find(paths: &[PathBuf]) -> Result<Found> {
    let mut found = Found::default();
    let mut seen = HashSet::new();
    for path in paths {
        let files = files_of(path).with_context(|| cannot_read(path))?;
        if files.is_empty() {
            found.barren.push(format!("{} has no .{EXTENSION} file", of_path(path)));
        }
        for file in files {
            found.add(&file, &mut seen).with_context(|| cannot_read(&file))?;
        }
    }
    found.inputs.sort_by_cached_key(|Input { writer, length, .. }| {
        (writer.rank, writer.host.clone(), writer.start, writer.pid, u64::MAX - length)
    });
    found.inputs.dedup_by(|copy, longer| {
        let is_copy = copy.writer == longer.writer && copy.writer.start != 0;
        if is_copy {
            let [copy, longer] = [copy, longer].map(|input| of_path(&input.path));
            found.copies.push(format!("{copy} is left out, as a copy of {longer}"));
        }
        is_copy
    });
    Ok(found)
}

fn files_of(path: &Path) -> Result<Vec<PathBuf>> {
    if !fs::metadata(path)?.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut files =
        fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files
        .retain(|file| file.extension().is_some_and(|found| found.eq_ignore_ascii_case(EXTENSION)));
    files.sort();
    Ok(files)
}

fn cannot_read(path: &Path) -> String {
    format!("cannot read {}", of_path(path))
}

impl Found {
    fn add(&mut self, path: &Path, seen: &mut HashSet<(u64, u64)>) -> Result<()> {
        let metadata = fs::metadata(path)?;
        ensure!(metadata.is_file(), "it is not a regular file, and a capture is read twice");
        if !seen.insert((metadata.dev(), metadata.ino())) {
            return Ok(());
        }
        let length = metadata.len();
        match Reader::new(File::open(path)?.take(length)) {
            Err(Error::Empty) => self.barren.push(format!("{} is empty", of_path(path))),
            // Most likely a timeline, from a user who wants to merge those of several ranks.
            Err(error @ Error::Foreign) => bail!("{error}; `run --captures FOLDER` keeps those"),
            reader => {
                let writer = match reader?.read()? {
                    Some(Record::Process(process)) => process,
                    _ => Process::default(),
                };
                self.inputs.push(Input { path: path.to_owned(), length, writer });
            }
        }
        Ok(())
    }

    pub fn require_captures(&self) -> Result<()> {
        match self.barren.first() {
            Some(reason) if self.inputs.is_empty() => bail!("{reason}"),
            _ => Ok(()),
        }
    }

    /// Tells the user what was left out, and gives the rest.
    pub fn warn(self) -> Vec<Input> {
        if !self.inputs.is_empty() {
            text::warn(self.barren.into_iter().chain(self.copies));
        }
        self.inputs
    }
}

impl Input {
    /// Visits every record, and gives the reader at its end.
    pub fn read(
        &self,
        progress: &ProgressBar,
        mut visit: impl FnMut(Record) -> Result<()>,
    ) -> Result<Reader<ProgressBarIter<Take<File>>>> {
        let context = || cannot_read(&self.path);
        let file = File::open(&self.path).with_context(context)?;
        let mut reader =
            Reader::new(progress.wrap_read(file.take(self.length))).with_context(context)?;
        while let Some(record) = reader.read().with_context(context)? {
            visit(record)?;
        }
        Ok(reader)
    }
}

/// A bar for one reading of all inputs. It shows only on a terminal, and goes when dropped.
pub fn progress<'a>(
    activity: &'static str,
    inputs: impl Iterator<Item = &'a Input>,
) -> ProgressBar {
    let length = inputs.map(|input| input.length).sum();
    let target =
        if length < LONG { ProgressDrawTarget::hidden() } else { ProgressDrawTarget::stderr() };
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}%, {eta} left");
    ProgressBar::with_draw_target(Some(length), target)
        .with_style(style.expect("the template is valid"))
        .with_message(activity)
        .with_finish(ProgressFinish::AndClear)
}
