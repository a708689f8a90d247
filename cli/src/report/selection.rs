//! The options that ask for a part of a trace: a window of time, a range, or both.

use super::trace::{PathId, Selection, Trace};
use crate::time::time;
use anyhow::{Result, bail, ensure};
use itertools::Itertools;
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

impl Filter {
    pub fn is_whole(&self) -> bool {
        self.from.is_none() && self.to.is_none() && self.range.is_none()
    }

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
