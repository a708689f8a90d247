//! `pti-trace pause`, `resume` and `stop`, which control a run from another shell, and the run's own
//! end of that.

use crate::terminal::say;
use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
pub use pti_trace_request::control::Action;
use pti_trace_request::control::{Control, Order, SUFFIX, prefix};
use pti_trace_request::system::{FINDING_ANOTHER_RUN, TEMPORARY_VARIABLE, temporary_folder_of};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};
use std::{env, fs, thread};
use tempfile::TempPath;

/// How long a process may take to follow an order.
const PATIENCE: Duration = Duration::from_secs(30);
const POLL: Duration = Duration::from_millis(5);

#[derive(clap::Args)]
pub struct Options {
    /// The process ids of the `pti-trace run` commands; not needed if you have only one
    #[arg(value_name = "PID")]
    runs: Vec<u32>,
}

pub fn main(action: Action, options: Options) -> Result<ExitCode> {
    let runs = match &options.runs[..] {
        [] => vec![only_run()?],
        pids => pids.iter().unique().map(|&pid| run_of(pid)).try_collect()?,
    };
    // All get their orders first, so that they change at nearly the same time.
    let orders = runs.iter().map(|run| run.give(action)).collect_vec();
    let mut status = ExitCode::SUCCESS;
    for (run, order) in runs.iter().zip(orders) {
        let outcome = match (order, action) {
            (None, _) => Err(anyhow::anyhow!("it has been stopped, and records nothing more")),
            (Some(_), Action::Stop) => await_answer(run),
            (Some(order), Action::Pause) => await_effect(run, order).map(|()| "paused".into()),
            (Some(order), Action::Resume) => await_effect(run, order).map(|()| "resumed".into()),
        };
        match outcome {
            Ok(text) => say(format_args!("run {}: {text}", run.launcher())),
            Err(error) => {
                say(format_args!("error: run {}: {error:#}", run.launcher()));
                status = ExitCode::FAILURE;
            }
        }
    }
    Ok(status)
}

fn only_run() -> Result<Control> {
    let folder = env::temp_dir();
    let mut runs = runs_in(&folder);
    // One that has been stopped only waits for its command.
    if !runs.iter().all(is_stopped) {
        runs.retain(|run| !is_stopped(run));
    }
    if runs.len() > 1 {
        let list = runs.iter().sorted_by_key(|run| run.launcher());
        let list =
            list.map(|run| format!("\n  {}  {}", run.launcher(), command_line(run))).join("");
        bail!("you have {} runs; name one or more by process id:{list}", runs.len());
    }
    runs.pop().with_context(|| {
        format!(
            "you have no `pti-trace run` on this host whose {TEMPORARY_VARIABLE} is {}; for one \
             with another {TEMPORARY_VARIABLE}, {FINDING_ANOTHER_RUN}",
            folder.display()
        )
    })
}

fn run_of(pid: u32) -> Result<Control> {
    let folders = temporary_folder_of(pid).into_iter().chain([env::temp_dir()]);
    let mut runs = folders.flat_map(|folder| runs_in(&folder));
    runs.find(|run| run.launcher() == pid)
        .with_context(|| format!("process {pid} is not a `pti-trace run` of yours"))
}

/// This user's runs that have their control files in this folder. It removes those of dead ones.
fn runs_in(folder: &Path) -> Vec<Control> {
    let living = |path: PathBuf| {
        let run = Control::open(&path).ok().filter(|run| run.launcher() != 0)?;
        if !run.is_running() {
            drop(run);
            let _ = fs::remove_file(path);
            return None;
        }
        Some(run)
    };
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| living(entry.path())).collect()
}

fn command_line(run: &Control) -> String {
    run.command_line().unwrap_or_default().replace(char::is_control, " ")
}

fn is_stopped(run: &Control) -> bool {
    run.order().action() == Some(Action::Stop)
}

/// Waits until every traced process has followed the order.
fn await_effect(run: &Control, order: Order) -> Result<()> {
    let start = Instant::now();
    while let behind @ [_, ..] = &run.behind(order)[..] {
        ensure!(
            start.elapsed() < PATIENCE,
            "no answer from process {}, which may be suspended; the order stands, and takes effect \
             there once the process goes on",
            behind.iter().join(", ")
        );
        thread::sleep(POLL);
    }
    Ok(())
}

/// Waits until the launcher has written the results of a stop, and gives what it says of them.
fn await_answer(run: &Control) -> Result<String> {
    while run.answer().is_none() && run.is_running() {
        thread::sleep(POLL);
    }
    let is_success = run.answer().context("it ended without an answer")?;
    let text = run.answer_text()?;
    ensure!(is_success, "stopped, but {text}");
    Ok(format!("stopped; {text}"))
}

/// A run's own control file, which goes when this is dropped.
pub struct Controlled {
    control: Control,
    path: TempPath,
}

impl Controlled {
    pub fn new() -> Result<Self> {
        let create = || -> Result<Self> {
            let file = tempfile::Builder::new().prefix(&prefix()).suffix(SUFFIX).tempfile()?;
            let (file, path) = file.into_parts();
            Ok(Self { control: Control::create(file)?, path })
        };
        create().with_context(|| {
            format!(
                "cannot make a control file in {}; set {TEMPORARY_VARIABLE}",
                env::temp_dir().display()
            )
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether a stop is waiting for its answer.
    pub fn must_stop(&self) -> bool {
        is_stopped(&self.control) && self.control.answer().is_none()
    }

    /// Waits until every traced process has completed its capture.
    pub fn await_stop(&self) -> Result<()> {
        await_effect(&self.control, self.control.order())
    }

    /// Tells `pti-trace stop`, now or when it comes, what became of the results.
    pub fn answer(&self, outcome: Result<&str, &anyhow::Error>) {
        let text = outcome.map_or_else(|error| format!("{error:#}"), String::from);
        self.control.set_answer(outcome.is_ok(), &text);
    }
}
