//! Counts the instructions of the benchmark client's timed part, on all its threads.

use anyhow::{Context, Result};
use bench::client::TIMED_FUNCTION;
use bench::{Tracer, rounds, workloads};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use workbench::process::stdout_of;

const WARM_UP: u64 = 2_000;
const OPERATIONS: u64 = 10_000;

/// Libraries are told apart by their paths.
#[derive(Default)]
pub struct Instructions {
    for_each_operation: BTreeMap<String, f64>,
    /// The libraries of a caller and its callee.
    calls: BTreeSet<(String, String)>,
}

impl Instructions {
    pub fn count(name: &str, tracer: Tracer) -> Result<Self> {
        let workload = workloads::named(name)?.sized(WARM_UP, OPERATIONS);
        let file = workbench::output_dir("callgrind")?.join(format!("{name}.{}", tracer.name()));
        let valgrind = workbench::packages::valgrind()?;
        let wrapper = [
            &*valgrind.to_string_lossy(),
            "--tool=callgrind",
            "--compress-strings=no",
            &format!("--zero-before={TIMED_FUNCTION}"),
            &format!("--dump-after={TIMED_FUNCTION}"),
            &format!("--callgrind-out-file={}", file.display()),
        ];
        stdout_of(&mut rounds::command(&rounds::build_client()?, &workload, tracer, &wrapper)?)?;
        Self::parse(&fs::read_to_string(format!("{}.1", file.display()))?)
    }

    fn parse(profile: &str) -> Result<Self> {
        let (mut counts, mut file) = (Self::default(), "");
        let mut lines = profile.lines();
        while let Some(line) = lines.next() {
            if let Some(path) = line.strip_prefix("ob=") {
                file = path;
            } else if let Some(callee) = line.strip_prefix("cob=") {
                counts.calls.insert((file.to_owned(), callee.to_owned()));
            } else if line.starts_with("calls=") {
                // The next line repeats the callee's cost.
                lines.next();
            } else if line
                .starts_with(|first: char| first.is_ascii_digit() || "+-*".contains(first))
            {
                let cost: f64 = line.split(' ').nth(1).context("a line has no cost")?.parse()?;
                *counts.for_each_operation.entry(file.to_owned()).or_default() +=
                    cost / OPERATIONS as f64;
            }
        }
        Ok(counts)
    }

    pub fn within(&self, library: &str) -> f64 {
        self.for_each_operation
            .iter()
            .filter(|(file, _)| file.contains(library))
            .map(|(_, count)| count)
            .sum()
    }

    pub fn outside(&self, library: &str) -> f64 {
        self.for_each_operation.values().sum::<f64>() - self.within(library)
    }

    pub fn has_call(&self, from: &str, to: &str) -> bool {
        self.calls.iter().any(|(caller, callee)| caller.contains(from) && callee.contains(to))
    }
}
