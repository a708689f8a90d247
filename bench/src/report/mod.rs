//! The results, for the terminal and for `docs/performance.md`.

mod chart;
mod statistics;
mod tables;

pub use tables::tables;

use crate::rounds::Measured;
use anyhow::{Context, Result};
use std::fs;

const PAGE: &str = "docs/performance.md";
const CHART: &str = "performance.svg";
const BEGIN: &str = "<!-- Written by `cargo xtask bench --write`, from here -->\n";
const END: &str = "<!-- to here. -->\n";

/// Replaces the chart, and the part of the page between the marks.
pub fn write_page(results: &[Measured], rounds: usize, others: &str) -> Result<()> {
    let path = workbench::root().join(PAGE);
    let page = fs::read_to_string(&path).context(PAGE)?;
    let parts = page.split_once(BEGIN).zip(page.split_once(END));
    let ((before, _), (_, after)) = parts.with_context(|| format!("{PAGE} lacks {BEGIN}{END}"))?;
    let figures = format!(
        "\n![Added wall time for each workload]({CHART})\n\nFrom {rounds} rounds on {}.\n\n{}{others}\n",
        machine()?,
        tables(results)
    );
    fs::write(path.with_file_name(CHART), chart::svg(results))?;
    Ok(fs::write(path, [before, BEGIN, &figures, END, after].concat())?)
}

fn machine() -> Result<String> {
    let processors = fs::read_to_string("/proc/cpuinfo")?;
    let model = processors.lines().find_map(|line| line.strip_prefix("model name"));
    let model = model.context("/proc/cpuinfo names no model")?.trim_start_matches(['\t', ' ', ':']);
    let kind = if processors.contains(" hypervisor") { "a virtual machine" } else { "a machine" };
    let cpus = std::thread::available_parallelism()?;
    let loader = workbench::packages::DEFAULT_LOADER;
    Ok(format!("{kind} with {cpus} CPUs ({model}), and Level Zero loader {loader}"))
}
