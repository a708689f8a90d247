//! `pti-trace`: profiles any program with one command. Each subcommand is a module.

mod devices;
mod doctor;
mod installation;
mod metrics;
mod probe;
mod report;
mod run;
mod terminal;
mod time;

use clap::Parser;
use std::process::ExitCode;

/// Profiles programs on Intel GPUs.
#[derive(Parser)]
#[command(name = "pti-trace", version)]
#[command(
    override_usage = "pti-trace run [-o FILE] -- PROGRAM [ARGUMENT]...\n       pti-trace <COMMAND>"
)]
enum Command {
    Run(run::Options),
    Report(report::Options),
    Doctor(doctor::Options),
    Metrics(metrics::Options),
    #[command(hide = true)]
    Probe(probe::Options),
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Run(options) => run::main(options),
        Command::Report(options) => report::main(options),
        Command::Doctor(options) => doctor::main(options),
        Command::Metrics(options) => metrics::main(options),
        Command::Probe(options) => probe::main(options),
    };
    outcome.unwrap_or_else(|error| {
        terminal::say(format_args!("error: {error:#}"));
        ExitCode::FAILURE
    })
}
