//! Finds the captures that the user means, and reads their records.

use super::text::{self, of_path};
use crate::system;
use anyhow::{Context, Result, bail, ensure};
use indicatif::{ProgressBar, ProgressBarIter, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use pti_capture::{EXTENSION, Error, Process, Reader, Record, bundle};
use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Take};
use std::path::{Path, PathBuf};

/// The size from which a progress bar is shown. Less is read before a bar could be.
const LONG: u64 = 16 << 20;

/// One process's capture: a file, or a part of a bundle.
pub struct Input {
    pub path: PathBuf,
    /// Where in the file it begins.
    pub offset: u64,
    /// Its length when it was found. A capture may still grow, and all readings must see the same
    /// records.
    pub length: u64,
    /// The process that wrote it, or the default if the file ends before saying so.
    pub writer: Process,
}

#[derive(Default)]
pub struct Found {
    inputs: Vec<Input>,
    /// What holds no capture, which is an error only if nothing does.
    barren: Vec<String>,
    /// Copies, and captures that a bundle has lost.
    left_out: Vec<String>,
}

/// Gives each capture once, in the order of rank, host and start.
pub fn find(paths: &[PathBuf]) -> Result<Found> {
    let mut found = Found::default();
    let mut seen = HashSet::new();
    for path in &Vec::from_iter(paths.iter().flat_map(|path| system::expand_wildcards(path))) {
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
            found.left_out.push(format!("{copy} is left out, as a copy of {longer}"));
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
    fn add(&mut self, path: &Path, seen: &mut HashSet<PathBuf>) -> Result<()> {
        let metadata = fs::metadata(path)?;
        ensure!(
            metadata.is_file(),
            "it is not a regular file, and a capture is read several times"
        );
        if !seen.insert(fs::canonicalize(path).unwrap_or_else(|_| path.to_owned())) {
            return Ok(());
        }
        let size = metadata.len();
        let Some(members) = bundle::members(File::open(path)?)? else {
            return self.add_capture(path, 0, size);
        };
        let present = members.partition_point(|member| member.start < size);
        let (file, count) = (of_path(path), members.len());
        match present {
            _ if count == 0 => self.barren.push(format!("{file} holds no process")),
            0 => bail!("it is cut off before its first capture"),
            _ if members[count - 1].end <= size => {}
            _ => self.left_out.push(format!(
                "{file} is cut off in capture {present} of its {count}, and the rest is missing"
            )),
        }
        members[..present].iter().try_for_each(|member| {
            self.add_capture(path, member.start, member.end.min(size) - member.start)
        })
    }

    fn add_capture(&mut self, path: &Path, offset: u64, length: u64) -> Result<()> {
        let input = Input { path: path.to_owned(), offset, length, writer: Process::default() };
        match Reader::new(input.open()?) {
            Err(Error::Empty) => self.barren.push(format!("{} is empty", of_path(path))),
            // Most likely a timeline, from a user who wants to merge those of several ranks.
            Err(error @ Error::Foreign) => bail!("{error}; `run -o NAME.{EXTENSION}` keeps one"),
            reader => self.inputs.push(match reader?.read()? {
                Some(Record::Process(writer)) => Input { writer, ..input },
                _ => input,
            }),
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
            text::warn(self.barren.into_iter().chain(self.left_out));
        }
        self.inputs
    }
}

impl Input {
    /// The capture's bytes.
    pub fn open(&self) -> io::Result<Take<File>> {
        let mut file = File::open(&self.path)?;
        file.seek(SeekFrom::Start(self.offset))?;
        Ok(file.take(self.length))
    }

    /// Visits every record, and gives the reader at its end.
    pub fn read(
        &self,
        progress: &ProgressBar,
        mut visit: impl FnMut(Record) -> Result<()>,
    ) -> Result<Reader<ProgressBarIter<Take<File>>>> {
        let context = || cannot_read(&self.path);
        let file = self.open().with_context(context)?;
        let mut reader = Reader::new(progress.wrap_read(file)).with_context(context)?;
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
