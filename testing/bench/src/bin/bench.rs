//! `cargo xtask bench`.

use anyhow::{Context, Result, anyhow, bail, ensure};
use bench::workloads::{self, Goal};
use bench::{Tracer, conversion, counters, report, rounds};
use std::process::ExitCode;

const USAGE: &str = "\
usage: cargo xtask bench [FILTER] [--rounds N]  time the workloads whose names contain FILTER
       cargo xtask bench counters-|report-      measure hardware counters, or `pti-trace report`
       cargo xtask bench --write [--rounds N]   renew the figures in README.md and docs/performance.md
       cargo xtask bench --once WORKLOAD untraced|intel|ours|unwatched|pti-trace|stacks [PROFILER [ARGS]]
       cargo xtask bench --list                 list the workloads";

const DEFAULT_ROUNDS: usize = 3;

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let outcome = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["--once", workload, tracer, ref profiler @ ..] => once(workload, tracer, profiler),
        ["--once", ..] => Err(anyhow!("--once needs a workload and a tracer\n{USAGE}")),
        ["--list"] => {
            println!("{}", names().join("\n"));
            Ok(())
        }
        ["--help" | "-h"] => {
            println!("{USAGE}");
            Ok(())
        }
        ref options => compare(options),
    };
    outcome.map(|()| ExitCode::SUCCESS).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

fn once(workload: &str, tracer: &str, profiler: &[&str]) -> Result<()> {
    let (workload, tracer) = (workloads::named(workload)?, Tracer::named(tracer)?);
    let is_allowed = !tracer.is_pti_trace() || workload.tracers().contains(&tracer);
    ensure!(is_allowed, "only dpnp runs under pti-trace");
    ensure!(profiler.first().is_none_or(|word| !word.starts_with('-')), "--once takes no options");
    let mut command = rounds::command(&rounds::build_client()?, &workload, tracer, profiler)?;
    eprintln!("{command:?}");
    workbench::process::run(&mut command)
}

fn compare(mut options: &[&str]) -> Result<()> {
    let (mut filter, mut rounds, mut write) = ("", DEFAULT_ROUNDS, false);
    while let [option, rest @ ..] = options {
        options = rest;
        match *option {
            "--write" => write = true,
            "--rounds" => {
                let count = options.split_off_first().and_then(|count| count.parse().ok());
                rounds =
                    count.filter(|&count| count > 0).context("--rounds needs a number above 0")?;
            }
            word if filter.is_empty() && !word.starts_with('-') => filter = word,
            word => bail!("unexpected `{word}`\n{USAGE}"),
        }
    }
    ensure!(!write || filter.is_empty(), "--write chooses its workloads, so it takes no filter");
    let names = names();
    let is_known = names.iter().any(|name| name.contains(filter));
    ensure!(is_known, "`{filter}` is in none of {}", names.join(", "));
    let mut chosen = timed_workloads();
    chosen.retain(|workload| workload.name.contains(filter));
    if write {
        chosen.retain(|workload| {
            matches!(workload.goal, Goal::Ratio(..) | Goal::Slowdown | Goal::NoCost)
        });
    }

    let results = if chosen.is_empty() { Vec::new() } else { rounds::measure(chosen, rounds)? };
    let mut tables = report::tables(&results);
    tables.iter().for_each(|table| println!("{table}"));
    // These take minutes, so they run only on demand.
    if write || !filter.is_empty() {
        let (of_counters, of_conversion) =
            if write { ("counters-cpu", "report-") } else { (filter, filter) };
        for table in
            [counters::table(of_counters)?, conversion::table(of_conversion)?].into_iter().flatten()
        {
            println!("{table}");
            tables.push(table);
        }
    }
    if write { report::write_pages(&results, rounds, &tables) } else { Ok(()) }
}

fn timed_workloads() -> Vec<workloads::Workload> {
    workloads::all().into_iter().filter(|workload| workload.goal != Goal::Counted).collect()
}

fn names() -> Vec<String> {
    let others = counters::ALL.iter().map(|measurement| measurement.name).chain(conversion::ALL);
    let workloads = timed_workloads().into_iter().map(|workload| workload.name);
    workloads.chain(others.map(str::to_owned)).collect()
}
