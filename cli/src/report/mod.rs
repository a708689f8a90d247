//! `pti-trace report`: summarises captures, and converts them to a timeline.
//!
//! Each capture is read twice. The first reading makes the [`summary`] and learns what the ids mean
//! ([`trace`]). The second is the [`export`]. Neither keeps the records.

#![allow(dead_code)]

mod analysis;
mod export;
mod inputs;
mod selection;
mod summary;
mod table;
mod text;
mod trace;

pub use export::Output;

use anyhow::{Context, Result};
use console::Term;
use inputs::Input;
use selection::Filter;
use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use summary::{Layout, Summary};
use text::warn;
use trace::Trace;

/// Summarise captures, and convert them to a timeline
#[derive(clap::Args)]
pub struct Options {
    /// Capture files, or folders of them. All are merged
    #[arg(required = true, value_name = "CAPTURE")]
    captures: Vec<PathBuf>,
    /// Write the timeline: .pftrace (Perfetto), .json (Chrome trace) or .csv. With .pticap, keep
    /// all captures in one file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// List every kernel and function, with its whole name
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    filter: Filter,
}

pub fn main(options: Options) -> Result<ExitCode> {
    options.filter.check()?;
    let output = options.output.as_deref().map(Output::new).transpose()?;
    let found = inputs::find(&options.captures)?;
    found.require_captures()?;
    let layout = if options.all { Layout::Everything } else { Layout::fitting(&Term::stdout()) };
    report(&found.warn(), &options.filter, layout, io::stdout(), output.as_ref())?;
    Ok(ExitCode::SUCCESS)
}

/// Prints the summary to stderr, and writes the timeline. Without captures there is no summary, and
/// the timeline is empty.
pub fn after_run(captures: &[PathBuf], output: Option<&Output>) -> Result<()> {
    report(
        &inputs::find(captures)?.warn(),
        &Filter::default(),
        Layout::fitting(&Term::stderr()),
        io::stderr(),
        output,
    )
}

fn report(
    inputs: &[Input],
    filter: &Filter,
    layout: Layout,
    mut to: impl Write,
    output: Option<&Output>,
) -> Result<()> {
    let mut summary = Summary::default();
    let mut trace = Trace::read(inputs)?;
    trace.selection = filter.apply(&trace)?;
    let progress = inputs::progress("Analysing", inputs.iter());
    for process in &trace.processes {
        trace.read_selected(process, &progress, |record| summary.add(process, &record))?;
    }
    drop(progress);
    warn(trace.processes.iter().flat_map(|process| process.defects()));
    let busy = summary.take_busy()?;
    let text = if inputs.is_empty() {
        String::new()
    } else {
        summary::render(&summary, &busy, &trace, layout)
    };
    let printed = to.write_all(text.as_bytes()).and_then(|()| to.flush());
    if let Some(output) = output {
        output.write(&trace)?;
    }
    match printed {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        printed => printed.context("cannot print the summary"),
    }
}
