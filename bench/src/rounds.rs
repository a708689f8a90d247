//! Starts the client, again and again.

use crate::client::SYCL_LIBRARY;
use crate::workloads::{Device, Goal, KERNEL_NS, Work, Workload};
use crate::{Sample, Tracer, dpnp};
use anyhow::{Context, Result, ensure};
use std::collections::BTreeMap;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use workbench::runtimes::{Adapter, Runtime};
use workbench::{Driver, Emulated, Program, Pti, Setup};

const CLIENT: &str = "bench-client";

/// A library that waits for the emulated GPU while it is held would otherwise never end.
const TIMEOUT_SECONDS: u32 = 900;

/// A workload's samples under each tracer, one for each round.
pub struct Measured {
    pub workload: Workload,
    pub samples: BTreeMap<Tracer, Vec<Sample>>,
}

/// Brings the client up to date.
pub fn build_client() -> Result<PathBuf> {
    Ok(workbench::built::package("bench")?.join(CLIENT))
}

fn build_sycl_library(runtime: Runtime) -> Result<PathBuf> {
    let library =
        Program::new(&format!("bench-{runtime:?}.so")).source("bench/src/client/sycl.cpp");
    runtime.prepare(library.flag("-O2").flag("-shared").flag("-fPIC"))?.build()
}

/// The command for one run. A `wrapper`, such as a profiler and its arguments, starts the client.
pub fn command(
    client: &Path,
    workload: &Workload,
    tracer: Tracer,
    wrapper: &[&str],
) -> Result<Command> {
    use {emulated_gpu_control::settings as emulated, soft_device_control::settings as software};
    let pti = match tracer {
        Tracer::None | Tracer::PtiTrace => Pti::None,
        Tracer::Intel => Pti::Intel,
        Tracer::Ours => Pti::Ours,
    };
    let driver = match workload.device {
        Device::Emulated => Driver::Emulated(Emulated::ArcB580),
        Device::Software => Driver::SoftwareEmptyKernels,
    };
    let setup = Setup::new(pti, driver);
    let mut command = match workload.work {
        Work::Dpnp => dpnp::command(setup, tracer)?,
        Work::Sycl(submits) => {
            let mut command = submits.runtime.command(setup, client)?;
            command.env(SYCL_LIBRARY, build_sycl_library(submits.runtime)?);
            command.args([&workload.name, tracer.name()]);
            command
        }
        _ => {
            let mut command = setup.command(client)?;
            command.args([&workload.name, tracer.name()]);
            command
        }
    };
    command.args([workload.warm_up, workload.operations].map(|count| count.to_string()));
    command.envs(Adapter::V2.variables());
    match workload.device {
        Device::Emulated => command.env(emulated::KERNEL_NS, KERNEL_NS.to_string()),
        Device::Software => {
            command.env(software::ENGINE, "on_sync").env(software::GROUND_TRUTH, "0")
        }
    };
    let [program, arguments @ ..] = wrapper else { return Ok(command) };
    let mut wrapped = Command::new(program);
    wrapped.args(arguments);
    for (name, value) in command.get_envs().filter_map(|(name, value)| Some((name, value?))) {
        if name == "LD_PRELOAD" {
            // The emulated GPU is for the client alone.
            wrapped.arg("env").arg([name, value].join("=".as_ref()));
        } else {
            wrapped.env(name, value);
        }
    }
    wrapped.arg(command.get_program()).args(command.get_args());
    Ok(wrapped)
}

pub fn run_once(client: &Path, workload: &Workload, tracer: Tracer) -> Result<Sample> {
    let mut command = command(client, workload, tracer, &[])?;
    let set_alarm = || {
        // SAFETY: it has no preconditions.
        unsafe { libc::alarm(TIMEOUT_SECONDS) };
        Ok(())
    };
    // SAFETY: `alarm` may be called between a fork and an exec.
    let output = unsafe { command.pre_exec(set_alarm) }.output()?;
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    let (name, status) = (&workload.name, output.status);
    let context = || format!("{name} under {} ({status})\n{stdout}{stderr}", tracer.name());
    ensure!(status.success(), context());
    if tracer == Tracer::PtiTrace {
        dpnp::check_summary(&stdout, &stderr).with_context(context)?;
    }
    // Intel's library writes its log to the same stream.
    let line = stdout.lines().find(|line| line.starts_with('{'));
    serde_json::from_str(line.unwrap_or_default()).with_context(context)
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
            if workload.goal == Goal::FlatMemory && round > 0 {
                continue;
            }
            let tracers = workload.tracers();
            for &tracer in tracers.iter().cycle().skip(round).take(tracers.len()) {
                samples.entry(tracer).or_default().push(run_once(&client, workload, tracer)?);
            }
        }
    }
    Ok(all)
}
