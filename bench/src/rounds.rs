//! Starts the client, again and again.

use crate::client::SYCL_LIBRARY;
use crate::workloads::{Goal, Work, Workload};
use crate::{Sample, Tracer};
use anyhow::{Context, Result};
use soft_device_control::settings;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use workbench::process::stdout_of;
use workbench::runtimes::Runtime;
use workbench::{Driver, Program, Pti, Setup};

const CLIENT: &str = "bench-client";

/// A shared core runs at one of two speeds, for longer than a run takes. A median of single runs
/// would jump between the two, so a round's sample is the mean of this many.
const RUNS: usize = 4;

/// A workload's samples under each tracer, one for each round.
pub struct Measured {
    pub workload: Workload,
    pub samples: BTreeMap<Tracer, Vec<Sample>>,
}

/// Brings the client up to date.
pub fn build_client() -> Result<PathBuf> {
    Ok(workbench::built::package("bench")?.join(CLIENT))
}

fn build_sycl_library() -> Result<PathBuf> {
    let library = Program::new("bench_sycl.so").source("bench/src/client/sycl.cpp");
    Runtime::Sycl.prepare(library.flag("-O2").flag("-shared").flag("-fPIC"))?.build()
}

/// The command for one run. A `wrapper`, such as a profiler and its arguments, starts the client.
pub fn command(
    client: &Path,
    workload: &Workload,
    tracer: Tracer,
    wrapper: &[&str],
) -> Result<Command> {
    let pti = match tracer {
        Tracer::None | Tracer::Empty | Tracer::Bare => Pti::None,
        Tracer::Intel => Pti::Intel,
        Tracer::Ours => Pti::Ours,
    };
    let offline = workload.work.is_offline();
    let driver = if offline { Driver::Offline("bmg") } else { Driver::SoftwareEmptyKernels };
    let setup = Setup::new(pti, driver);
    let mut command = match workload.work {
        Work::Sycl(adapter) => {
            let mut command = Runtime::Sycl.command(setup, client)?;
            command.envs(adapter.variables()).env(SYCL_LIBRARY, build_sycl_library()?);
            command
        }
        _ => setup.command(client)?,
    };
    command.env(settings::ENGINE, "on_sync").env(settings::GROUND_TRUTH, "0");
    command.args([&workload.name, tracer.name()]);
    command.args([workload.warm_up, workload.operations].map(|count| count.to_string()));
    let [program, arguments @ ..] = wrapper else { return Ok(command) };
    let mut wrapped = Command::new(program);
    wrapped.args(arguments).arg(command.get_program()).args(command.get_args());
    wrapped.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    Ok(wrapped)
}

pub fn run_once(client: &Path, workload: &Workload, tracer: Tracer) -> Result<Sample> {
    let output = stdout_of(&mut command(client, workload, tracer, &[])?)?;
    serde_json::from_str(&output).with_context(|| format!("{} printed {output}", workload.name))
}

/// Each round runs every workload under each of its tracers, so that a slow spell of the machine
/// touches all alike. The tracers take turns at going first.
pub fn measure(workloads: Vec<Workload>, rounds: usize) -> Result<Vec<Measured>> {
    let client = build_client()?;
    let unmeasured = |workload| Measured { workload, samples: BTreeMap::new() };
    let mut all: Vec<_> = workloads.into_iter().map(unmeasured).collect();
    for round in 0..rounds {
        eprintln!("Round {} of {rounds}", round + 1);
        for Measured { workload, samples } in &mut all {
            // It is long, and hardly varies.
            let runs =
                if workload.goal == Goal::FlatMemory { usize::from(round == 0) } else { RUNS };
            let (tracers, mut taken) = (workload.tracers(), BTreeMap::<_, Vec<_>>::new());
            for run in round * runs..(round + 1) * runs {
                for &tracer in tracers.iter().cycle().skip(run).take(tracers.len()) {
                    taken.entry(tracer).or_default().push(run_once(&client, workload, tracer)?);
                }
            }
            for (tracer, runs) in taken {
                samples.entry(tracer).or_default().push(Sample::mean(&runs));
            }
        }
    }
    Ok(all)
}
