//! Starts the client under each tracer, and lets those processes take turns.

use crate::client::SYCL_LIBRARY;
use crate::workloads::{Device, Goal, KERNEL_NS, Work, Workload};
use crate::{Sample, Tracer, dpnp};
use anyhow::{Context, Result, bail, ensure};
use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use tempfile::NamedTempFile;
use workbench::runtimes::{Adapter, Runtime};
use workbench::{Driver, Emulated, Program, Pti, Setup};

const CLIENT: &str = "bench-client";

/// A library that waits for the emulated GPU while it is held would otherwise never end.
const TIMEOUT_SECONDS: u32 = 900;

/// A workload's samples under each tracer, one for each turn.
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
        Program::new(&format!("bench-{runtime:?}.so")).source("testing/bench/src/client/sycl.cpp");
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
        Tracer::None | Tracer::PtiTrace | Tracer::Stacks => Pti::None,
        Tracer::Intel => Pti::Intel,
        Tracer::Ours | Tracer::Unwatched => Pti::Ours,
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
    command.envs(Adapter::V2.variables()).stdin(Stdio::null());
    command.envs((tracer == Tracer::Unwatched).then_some(("PTIX_WATCH", "0")));
    match workload.device {
        Device::Emulated => command.env(emulated::KERNEL_NS, KERNEL_NS.to_string()),
        Device::Software => {
            command.env(software::ENGINE, "on_sync").env(software::GROUND_TRUTH, "0")
        }
    };
    let [program, arguments @ ..] = wrapper else { return Ok(command) };
    let mut wrapped = Command::new(program);
    wrapped.args(arguments).stdin(Stdio::null());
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

/// A client's process. It ends when its input is closed.
struct Run {
    title: String,
    tracer: Tracer,
    child: Child,
    stdout: BufReader<ChildStdout>,
    stderr: NamedTempFile,
    /// Empty before the first turn.
    last_sample: String,
}

impl Run {
    fn start(client: &Path, workload: &Workload, tracer: Tracer) -> Result<Self> {
        let (mut command, stderr) =
            (command(client, workload, tracer, &[])?, NamedTempFile::new()?);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(stderr.reopen()?);
        let set_alarm = || {
            // SAFETY: it has no preconditions.
            unsafe { libc::alarm(TIMEOUT_SECONDS) };
            Ok(())
        };
        // SAFETY: `alarm` may be called between a fork and an exec.
        let mut child = unsafe { command.pre_exec(set_alarm) }.spawn()?;
        let stdout = BufReader::new(child.stdout.take().expect("it is piped"));
        let title = format!("{} under {}", workload.name, tracer.name());
        Ok(Self { title, tracer, child, stdout, stderr, last_sample: String::new() })
    }

    fn take_turn(&mut self) -> Result<Sample> {
        if !self.last_sample.is_empty() {
            // If the process is gone, its output says why.
            let _ = self.child.stdin.as_ref().expect("it is piped").write_all(b"\n");
        }
        // Intel's library writes its log to the same stream.
        let mut log = String::new();
        for line in (&mut self.stdout).lines() {
            let line = line?;
            if line.starts_with('{') {
                self.last_sample = line;
                return Ok(serde_json::from_str(&self.last_sample)?);
            }
            log += &(line + "\n");
        }
        let stderr = self.wait()?;
        bail!("{} measured nothing\n{log}{stderr}", self.title)
    }

    fn finish(mut self) -> Result<()> {
        let stderr = self.wait()?;
        if self.tracer.is_pti_trace() {
            dpnp::check_summary(&self.last_sample, &stderr).context(stderr)?;
        }
        Ok(())
    }

    /// Returns the error output of a process that has succeeded.
    fn wait(&mut self) -> Result<String> {
        drop(self.child.stdin.take());
        std::io::copy(&mut self.stdout, &mut std::io::sink())?;
        let (status, stderr) = (self.child.wait()?, fs::read(&self.stderr)?);
        let stderr = String::from_utf8_lossy(&stderr).into_owned();
        ensure!(status.success(), "{} failed ({status})\n{stderr}", self.title);
        Ok(stderr)
    }
}

impl Measured {
    pub fn new(workload: Workload) -> Self {
        Self { workload, samples: BTreeMap::new() }
    }

    /// Starts a process for each tracer. They take short turns, one at a time, so that a slow spell
    /// of the machine touches all alike. Each turn has another tracer go first.
    pub fn add_round(&mut self, client: &Path, tracers: &[Tracer], turns: usize) -> Result<()> {
        let mut runs = Vec::new();
        for &tracer in tracers {
            let mut run = Run::start(client, &self.workload, tracer)?;
            self.samples.entry(tracer).or_default().push(run.take_turn()?);
            runs.push(run);
        }
        for _ in 1..turns {
            runs.rotate_left(1);
            for run in &mut runs {
                self.samples.entry(run.tracer).or_default().push(run.take_turn()?);
            }
        }
        runs.into_iter().try_for_each(Run::finish)
    }
}

/// Each round has new processes, since a process's layout in memory changes its speed.
pub fn measure(workloads: Vec<Workload>, rounds: usize) -> Result<Vec<Measured>> {
    let client = build_client()?;
    let mut all: Vec<_> = workloads.into_iter().map(Measured::new).collect();
    for round in 1..=rounds {
        // Memory takes long, and hardly varies.
        let is_due = |it: &&mut Measured| round == 1 || it.workload.goal != Goal::FlatMemory;
        for measured in all.iter_mut().filter(is_due) {
            let Workload { name, .. } = &measured.workload;
            eprintln!("Round {round} of {rounds}: {name}");
            measured.add_round(&client, measured.workload.tracers(), measured.workload.turns())?;
        }
    }
    Ok(all)
}
