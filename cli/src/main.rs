//! `pti-trace`: profiles any program with one command. Each subcommand is a module.
//!
//! A module uses only those in the groups below it.

mod in_child;
mod metrics;
mod run;

mod control;
mod doctor;
mod report;

mod counters;

mod child_check;

mod devices;

mod installation;
mod libraries;
mod system;
mod terminal;
mod time;

use clap::Parser;
use control::Action;
use std::process::ExitCode;

/// Profiles programs on Intel GPUs.
#[derive(Parser)]
#[command(name = "pti-trace", bin_name = "pti-trace", version)]
#[command(
    override_usage = "pti-trace run [-o FILE] -- PROGRAM [ARGUMENT]...\n       pti-trace <COMMAND>"
)]
enum Command {
    Run(run::Options),
    /// Pause the recording of a command that is running under `pti-trace run`
    Pause(control::Options),
    /// Resume that recording, or begin one that was started paused
    Resume(control::Options),
    /// End that recording and write its results, while the command runs on
    Stop(control::Options),
    Report(report::Options),
    Diff(report::compare::Options),
    Doctor(doctor::Options),
    Metrics(metrics::Options),
    #[command(hide = true)]
    ChildCheck(in_child::Options),
}

fn main() -> ExitCode {
    let outcome = match Command::parse_from(system::arguments()) {
        Command::Run(options) => run::main(options),
        Command::Pause(options) => control::main(Action::Pause, options),
        Command::Resume(options) => control::main(Action::Resume, options),
        Command::Stop(options) => control::main(Action::Stop, options),
        Command::Report(options) => report::main(options),
        Command::Diff(options) => report::compare::main(options),
        Command::Doctor(options) => doctor::main(options),
        Command::Metrics(options) => metrics::main(options),
        Command::ChildCheck(options) => in_child::main(options),
    };
    outcome.unwrap_or_else(|error| {
        terminal::say(format_args!("error: {error:#}"));
        ExitCode::FAILURE
    })
}
