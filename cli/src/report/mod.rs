//! `pti-trace report`: summarises captures, and converts them to a timeline.
//!
//! Each capture is read three times, and no reading keeps the records. The first learns what the
//! ids mean ([`trace`]). The second is the [`analysis`], from which come the [`findings`] and the
//! [`tables`] of the [`summary`]. The third is the [`export`].

mod analysis;
pub mod compare;
mod export;
mod findings;
mod inputs;
mod selection;
mod shorten;
mod summary;
mod table;
mod tables;
mod text;
mod trace;
mod units;

pub use export::Output;

use analysis::Analysis;
use anyhow::{Context, Result, ensure};
use console::Term;
use export::tables::{self as scripts, TableFormat};
use inputs::Input;
use selection::Filter;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use summary::Layout;
use text::{print, warn};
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
    #[command(flatten)]
    choice: Choice,
    /// Show whole names, and without --table all tables
    #[arg(long)]
    all: bool,
    /// Print the tables as text, or whole for a script
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: TableFormat,
    #[command(flatten)]
    filter: Filter,
}

/// The option that chooses the tables, which `run` has too.
#[derive(Clone, Default, clap::Args)]
#[group(skip)]
pub struct Choice {
    /// Show this table, whole, in place of the usual summary; may be repeated
    #[arg(long = "table", value_name = "NAME", value_delimiter = ',', ignore_case = true)]
    tables: Vec<tables::Name>,
}

pub fn main(options: Options) -> Result<ExitCode> {
    options.filter.check()?;
    let (format, choice) = (options.format, &options.choice);
    ensure!(
        format != TableFormat::Csv || choice.tables.len() == 1,
        "a CSV holds one table: name it, as in --table kernels"
    );
    let output = options.output.as_deref().map(Output::new).transpose()?;
    ensure!(
        options.filter.is_whole() || !output.as_ref().is_some_and(Output::is_capture),
        "a .pticap is always whole: leave out --from, --to and --range, or write a timeline"
    );
    let found = inputs::find(&options.captures)?;
    found.require_captures()?;
    let layout = if options.all { Layout::Everything } else { Layout::fitting(&Term::stdout()) };
    report(&found.warn(), &options.filter, choice, format, layout, io::stdout(), output.as_ref())?;
    Ok(ExitCode::SUCCESS)
}

/// Prints the summary to stderr, and writes the timeline. Without captures there is no summary, and
/// the timeline is empty.
pub fn after_run(captures: &[PathBuf], choice: &Choice, output: Option<&Output>) -> Result<()> {
    report(
        &inputs::find(captures)?.warn(),
        &Filter::default(),
        choice,
        TableFormat::Text,
        Layout::fitting(&Term::stderr()),
        io::stderr(),
        output,
    )
}

fn report(
    inputs: &[Input],
    filter: &Filter,
    choice: &Choice,
    format: TableFormat,
    layout: Layout,
    to: impl Write,
    output: Option<&Output>,
) -> Result<()> {
    let mut trace = Trace::read(inputs)?;
    warn(trace.processes.iter().flat_map(|process| process.defects()));
    trace.selection = filter.apply(&trace)?;
    let analysis = Analysis::of(&trace)?;
    let tables = || tables::build(&trace, &analysis, &choice.tables);
    let text = match format {
        TableFormat::Text if inputs.is_empty() => String::new(),
        TableFormat::Text => summary::render(&trace, &analysis, &choice.tables, layout),
        TableFormat::Json => scripts::json(&tables())?,
        TableFormat::Csv => scripts::csv(&tables()[0])?,
    };
    let printed = print(to, &text);
    if let Some(output) = output {
        output.write(&trace, &analysis)?;
    }
    printed.context("cannot print the summary")
}
