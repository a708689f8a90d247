//! The results, for the terminal, the README and `docs/performance.md`.

mod markdown;
mod statistics;
mod tables;

pub use markdown::Table;
pub use statistics::grouped;
pub use tables::{tables, verdict};

use crate::rounds::Measured;
use anyhow::{Context, Result};
use std::fs;

const BEGIN: &str = "<!-- Written by `cargo xtask bench --write`, from here -->\n";
const END: &str = "<!-- to here. -->\n";

/// Renews the figures in both pages. The manual shows no target.
pub fn write_pages(results: &[Measured], rounds: usize, tables: &[Table]) -> Result<()> {
    let tables: Vec<_> = tables.iter().map(|table| table.without_targets().to_string()).collect();
    let figures = format!("Medians of {rounds} rounds on {}.\n\n{}", machine()?, tables.join("\n"));
    write_part("docs/performance.md", &figures)?;
    write_part("README.md", &tables::headline(results)?)
}

fn write_part(name: &str, part: &str) -> Result<()> {
    let path = workbench::root().join(name);
    let page = fs::read_to_string(&path).context(name.to_owned())?;
    let page = with_part(&page, part).with_context(|| format!("{name} lacks {BEGIN}{END}"))?;
    Ok(fs::write(path, page)?)
}

/// Replaces what is between the marks. Another command's part may come first, with the same end.
fn with_part(page: &str, part: &str) -> Option<String> {
    let (before, rest) = page.split_once(BEGIN)?;
    let (_, after) = rest.split_once(END)?;
    Some(format!("{before}{BEGIN}\n{part}\n{END}{after}"))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_benchmarks_part_of_a_page_is_replaced() {
        let page = |part| format!("other\n{END}text\n{BEGIN}\n{part}\n{END}rest\n");
        assert_eq!(with_part(&page("old\n"), "new\n"), Some(page("new\n")));
        assert_eq!(with_part(END, "new\n"), None);
    }
}
