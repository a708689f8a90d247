//! Counts the instructions of the benchmark client's timed part.

use anyhow::Result;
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
    /// Those that lock the bus, as taking or releasing any lock does.
    atomic: BTreeMap<String, f64>,
    /// The libraries of a caller and its callee.
    calls: BTreeSet<(String, String)>,
}

impl Instructions {
    pub fn count(name: &str, tracer: Tracer) -> Result<Self> {
        Self::run(name, tracer, tracer.name(), &format!("--zero-before={TIMED_FUNCTION}"))
    }

    /// Without the library's own thread, whose rounds depend on the time that the run takes.
    pub fn count_on_programs_thread(name: &str) -> Result<Self> {
        Self::run(name, Tracer::Ours, "thread", &format!("--toggle-collect={TIMED_FUNCTION}"))
    }

    fn run(name: &str, tracer: Tracer, extension: &str, selection: &str) -> Result<Self> {
        let workload = workloads::named(name)?.on_software_device().sized(WARM_UP, OPERATIONS);
        let file = workbench::output_dir("callgrind")?.join(format!("{name}.{extension}"));
        let valgrind = workbench::packages::valgrind()?;
        let wrapper = [
            &*valgrind.to_string_lossy(),
            "--tool=callgrind",
            "--compress-strings=no",
            "--collect-bus=yes",
            selection,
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
                let totals = [&mut counts.for_each_operation, &mut counts.atomic];
                for (total, cost) in totals.into_iter().zip(line.split_whitespace().skip(1)) {
                    *total.entry(file.to_owned()).or_default() +=
                        cost.parse::<f64>()? / OPERATIONS as f64;
                }
            }
        }
        Ok(counts)
    }

    pub fn within(&self, library: &str) -> f64 {
        share(&self.for_each_operation, library)
    }

    pub fn atomic_within(&self, library: &str) -> f64 {
        share(&self.atomic, library)
    }

    pub fn outside(&self, library: &str) -> f64 {
        self.for_each_operation.values().sum::<f64>() - self.within(library)
    }

    pub fn has_call(&self, from: &str, to: &str) -> bool {
        self.calls.iter().any(|(caller, callee)| caller.contains(from) && callee.contains(to))
    }
}

fn share(counts: &BTreeMap<String, f64>, library: &str) -> f64 {
    counts.iter().filter(|(file, _)| file.contains(library)).map(|(_, count)| count).sum()
}
