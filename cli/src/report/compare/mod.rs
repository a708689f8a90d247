//! `pti-trace diff`: what changed between two runs.
//!
//! Each [`run`] is read into groups of durations. [`noise`] judges one group, [`changes`] adds the
//! groups up to rows, and [`page`] prints them.

mod changes;
mod noise;
mod page;
mod run;

use super::export::tables::{self, TableFormat};
use super::inputs;
use super::selection::Filter;
use super::summary::Layout;
use super::text::{of_path, print, tell, warn};
use super::trace::Trace;
use super::units;
use anyhow::{Context, Result, ensure};
use changes::Row;
use console::Term;
use run::{Labels, Run};
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// The exit status for a run that is slower than `--fail-above` allows. Errors have 1 and 2.
const SLOWER: u8 = 3;

/// Show what changed between two runs, by kernel, range and cause of idle time
#[derive(clap::Args)]
pub struct Options {
    /// The earlier run: a .pticap file, or a folder of them
    before: PathBuf,
    /// The later run
    after: PathBuf,
    /// End with status 3 if the GPU's work, alone or with its idle time, grew by more than this
    #[arg(long, value_name = "PERCENT", value_parser = percent, allow_hyphen_values = true)]
    fail_above: Option<f64>,
    /// List every row with its whole name, also those that did not change
    #[arg(long)]
    all: bool,
    /// Print the rows as text, or all of them for a script
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: TableFormat,
    #[command(flatten)]
    filter: Filter,
}

/// Reads `5%` or `5` as 5. A bare `0.05` is refused, since it may be meant as a fraction.
fn percent(text: &str) -> Result<f64, String> {
    let (text, has_sign) = (text.trim(), text.trim().ends_with('%'));
    let number = text.strip_suffix('%').unwrap_or(text).trim_end().parse::<f64>();
    match number.ok().filter(|number| number.is_finite() && *number >= 0.0) {
        None => Err("give a percentage that is not negative, such as 5% or 2.5%".into()),
        Some(number) if !has_sign && number > 0.0 && number < 1.0 => {
            Err(format!("write {number}% or {}%, whichever you mean", (number * 1e8).round() / 1e6))
        }
        Some(number) => Ok(number),
    }
}

pub fn main(options: Options) -> Result<ExitCode> {
    options.filter.check()?;
    let mut labels = Labels::default();
    let mut read = |path| read(path, &options, &mut labels);
    let runs = [read(&options.before)?, read(&options.after)?];
    let operations: u64 = runs[0].operations.values().map(|it| it.all.count).sum();
    ensure!(
        options.fail_above.is_none()
            || runs[1].lost.saturating_sub(runs[0].lost) <= operations / 100,
        "{} lost more records than {}, and would seem faster than it was",
        of_path(&options.after),
        of_path(&options.before)
    );
    let rows = changes::rows(&runs, &labels);
    let text = match options.format {
        TableFormat::Text if options.all => page::render(&rows, Layout::Everything, true),
        TableFormat::Text => page::render(&rows, Layout::fitting(&Term::stdout()), false),
        TableFormat::Json => tables::json(&[page::table(&rows)])?,
        TableFormat::Csv => tables::csv(&page::table(&rows))?,
    };
    print(io::stdout(), &text).context("cannot print the changes")?;
    let is_too_slow = options.fail_above.is_some_and(|limit| exceeds(&rows, limit));
    Ok(if is_too_slow { ExitCode::from(SLOWER) } else { ExitCode::SUCCESS })
}

fn read(path: &Path, options: &Options, labels: &mut Labels) -> Result<Run> {
    let found = inputs::find(&[path.to_owned()])?;
    found.require_captures()?;
    let inputs = found.warn();
    let mut trace = Trace::read(&inputs)?;
    trace.selection = options.filter.apply(&trace).with_context(|| of_path(path))?;
    warn(trace.processes.iter().flat_map(|process| process.defects()));
    if trace.processes.iter().any(|process| process.losses.values().any(|&count| count > 0)) {
        tell(&format!("warning: {} may lack records; `report` says which", of_path(path)));
    }
    let run = Run::read(&trace, labels)?;
    // A run that ended early, or never reached the GPU, would pass any limit.
    if options.fail_above.is_some() {
        let is_whole = trace.processes.iter().all(|process| process.defects().next().is_none());
        ensure!(is_whole, "{} is not whole, so no limit can be held against it", of_path(path));
        ensure!(
            !run.operations.is_empty(),
            "{} has no kernel, copy or fill to compare",
            of_path(path)
        );
    }
    Ok(run)
}

/// Whether a total grew by more than `limit` percent, which is told on stderr.
fn exceeds(rows: &[Row], limit: f64) -> bool {
    let [work, _, both, ..] = rows else { unreachable!("the three totals come first") };
    let (unjudged, total) = (work.difference.unjudged, work.difference.totals[1]);
    if unjudged as f64 > total as f64 * (limit / 100.0).max(0.1) {
        let share = units::share(unjudged as f64, total as f64);
        tell(&format!(
            "warning: {share} of the GPU's work ran fewer than {} times, where only a large change \
             shows",
            noise::REPEATED
        ));
    }
    let grown = [work, both].into_iter().find(|row| row.difference.fraction() * 100.0 > limit);
    let [before, after] = both.difference.totals.map(|total| total as f64);
    if grown.is_none() && after > before * (1.0 + limit / 100.0).max(2.0) {
        let [before, after] = [before, after].map(units::time);
        tell(&format!(
            "warning: {} went from {before} to {after}, but too unevenly to rule out noise; \
             repeat the runs on a quiet machine",
            both.label
        ));
    }
    let tell_why = |row: &&Row| {
        let change = page::change(&row.difference);
        tell(&format!("{} grew by more than {limit}%: {change}", row.label));
    };
    grown.inspect(tell_why).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_percentage_may_lack_its_sign_unless_it_looks_like_a_fraction() {
        for (text, number) in [("5%", 5.0), ("5", 5.0), (" 2.5 % ", 2.5), ("0", 0.0), (".5%", 0.5)]
        {
            assert_eq!(percent(text), Ok(number), "{text}");
        }
        for text in ["", "%", "-5", "nan", "inf%", "5%%", "2,5%", "5ms"] {
            assert!(percent(text).is_err(), "{text}");
        }
        assert_eq!(percent("0.07"), Err("write 0.07% or 7%, whichever you mean".into()));
    }
}
