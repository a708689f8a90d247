//! `cargo xtask bench`.

use anyhow::{Context, Result, anyhow, bail, ensure};
use bench::{Tracer, conversion, counters, report, rounds, workloads};
use std::process::ExitCode;

const USAGE: &str = "\
usage: cargo xtask bench [FILTER] [--rounds N]  time the workloads whose names contain FILTER
       cargo xtask bench --write [--rounds N]   time all, and renew docs/performance.md
       cargo xtask bench --once WORKLOAD untraced|empty|bare|intel|ours [PROFILER [ARGS]]";

const DEFAULT_ROUNDS: usize = 5;

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let outcome = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["--once", workload, tracer, ref profiler @ ..] => once(workload, tracer, profiler),
        ["--once", ..] => Err(anyhow!("--once needs a workload and a tracer\n{USAGE}")),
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
    let is_sycl = matches!(workload.work, workloads::Work::Sycl(_));
    ensure!(!(is_sycl && tracer == Tracer::Bare), "the bare timer cannot follow a SYCL program");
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
    ensure!(!write || filter.is_empty(), "--write needs every workload, so it takes no filter");
    let mut chosen = workloads::all();
    chosen.retain(|workload| !workload.tracers().is_empty());
    let mut names: Vec<_> = chosen.iter().map(|workload| workload.name.clone()).collect();
    names.extend(counters::ALL.iter().map(|measurement| measurement.name.to_owned()));
    names.extend(conversion::ALL.map(str::to_owned));
    chosen.retain(|workload| workload.name.contains(filter));
    ensure!(
        names.iter().any(|name| name.contains(filter)),
        "`{filter}` is in none of {}",
        names.join(", ")
    );

    let results = if chosen.is_empty() { Vec::new() } else { rounds::measure(chosen, rounds)? };
    print!("{}", report::tables(&results));
    let others = counters::table(filter)? + &conversion::table(filter)?;
    print!("{others}");
    if write { report::write_page(&results, rounds, &others) } else { Ok(()) }
}
