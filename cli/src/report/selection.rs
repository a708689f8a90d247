//! The part of a trace that the user asked for: a window of time, a range, or both.

use super::trace::{PathId, Process, Trace};
use crate::time::time;
use anyhow::{Result, bail, ensure};
use itertools::Itertools;
use pti_capture::Record;
use std::time::Duration;

/// The options that choose a part of the trace.
#[derive(Clone, Default, clap::Args)]
#[group(skip)]
pub struct Filter {
    /// Leave out what ended before this time, counted from the start of the trace
    #[arg(long, value_name = "TIME", value_parser = time)]
    from: Option<Duration>,
    /// Leave out what began after this time
    #[arg(long, value_name = "TIME", value_parser = time)]
    to: Option<Duration>,
    /// Keep only what was asked for inside this range: a name, or a path such as step/forward
    #[arg(long, value_name = "NAME")]
    range: Option<String>,
}

/// A [`Filter`], worked out for one trace.
#[derive(Clone)]
pub struct Selection {
    /// The window, in nanoseconds since 1970. It holds `from` and not `to`.
    pub from: u64,
    pub to: u64,
    /// For each path, whether it lies in the chosen range. None if no range was chosen.
    paths: Option<Vec<bool>>,
}

impl Default for Selection {
    fn default() -> Self {
        Self { from: 0, to: u64::MAX, paths: None }
    }
}

impl Filter {
    /// Checks what can be known without a trace.
    pub fn check(&self) -> Result<()> {
        let from = self.from.unwrap_or_default();
        ensure!(self.to.is_none_or(|to| to > from), "--to must be later than --from, and above 0");
        Ok(())
    }

    /// Fails if the trace has no such time or range.
    pub fn apply(&self, trace: &Trace) -> Result<Selection> {
        let at = |offset: Duration| {
            trace.start.saturating_add(offset.as_nanos().try_into().unwrap_or(u64::MAX))
        };
        let (from, to) = (self.from.map_or(0, at), self.to.map_or(u64::MAX, at));
        let length = Duration::from_nanos(trace.end - trace.start);
        ensure!(from <= trace.end, "--from is past the end of the trace, which lasts {length:.3?}");
        let paths = self.range.as_deref().map(|name| paths_within(name, trace)).transpose()?;
        Ok(Selection { from, to, paths })
    }
}

fn paths_within(name: &str, trace: &Trace) -> Result<Vec<bool>> {
    let mut within = vec![false];
    for path in trace.paths.ids().skip(1) {
        within.push(within[trace.paths.parent(path) as usize] || ends_with(trace, path, name));
    }
    if !within.contains(&true) {
        let names = trace.paths.ids().filter_map(|path| trace.paths.names(path).next()).unique();
        let known =
            names.map(|name| super::text::printable(&trace.names[name])).take(10).join(", ");
        ensure!(!known.is_empty(), "the trace has no ranges");
        bail!("the trace has no range {name:?}; its ranges include {known}");
    }
    Ok(within)
}

/// Whether `text` is the last name of a path, or its last names joined by `/`.
fn ends_with(trace: &Trace, path: PathId, mut text: &str) -> bool {
    for name in trace.paths.names(path) {
        let Some(rest) = text.strip_suffix(trace.names[name].as_str()) else { break };
        match rest.strip_suffix('/') {
            Some(outer) => text = outer,
            None => return rest.is_empty(),
        }
    }
    false
}

impl Selection {
    pub fn has_range(&self) -> bool {
        self.paths.is_some()
    }

    pub fn is_whole(&self) -> bool {
        (self.from, self.to) == (0, u64::MAX) && !self.has_range()
    }

    pub fn holds_path(&self, path: PathId) -> bool {
        self.paths.as_ref().is_none_or(|paths| paths[path as usize])
    }

    /// Whether something of that time reaches into the window.
    pub fn holds_time(&self, start: u64, duration: u64) -> bool {
        start.min(u64::MAX - 1) < self.to
            && (start >= self.from || start.saturating_add(duration) > self.from)
    }

    /// Whether a record is selected. What reaches into the window is selected whole. Allocations
    /// and frees before the window are too, since they make up the bytes that are live in it.
    pub fn keeps(&self, process: &Process, record: &Record) -> bool {
        let within = |range| !self.has_range() || self.holds_path(process.path(range));
        match record {
            Record::Operation(it) => self.holds_time(it.start, it.duration) && within(it.range),
            Record::Call(it) => self.holds_time(it.start, it.duration) && within(it.range),
            Record::Range(it) => {
                self.holds_time(it.start, process.range_end(it) - it.start) && within(it.id)
            }
            Record::Sample(it) => self.holds_time(it.time, 0),
            Record::Allocation(it) => it.time < self.to && within(it.range),
            Record::Free(it) => it.time < self.to,
            // These have neither a time nor a range.
            Record::KernelSample(_) | Record::Stalls(_) => self.is_whole(),
            _ => true,
        }
    }
}
