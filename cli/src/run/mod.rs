//! `pti-trace run`: starts a command with the agent preloaded, waits for it, and reports.
//!
//! This process never loads the library, which would change the environment that it passes on.

mod captures;
mod child;
mod environment;
mod group_signals;
mod metric_check;
mod no_capture;
mod no_start;
mod options;
mod outputs;
mod stacks;
mod status;

pub use options::Options;

use crate::installation;
use crate::terminal::say;
use anyhow::{Context, Result};
use captures::Captures;
use child::Ending;
use outputs::Outputs;
use pti_trace_request::Identity;
use status::{CANNOT_EXECUTE, NOT_FOUND, OWN_FAILURE};
use std::io::ErrorKind;
use std::process::{Command, ExitCode};

pub fn main(options: Options) -> Result<ExitCode> {
    let outcome = if options.check_metrics { metric_check::main(&options) } else { run(&options) };
    Ok(outcome.unwrap_or_else(|error| {
        say(format_args!("error: {error:#}"));
        ExitCode::from(OWN_FAILURE)
    }))
}

fn run(options: &Options) -> Result<ExitCode> {
    let identity = Identity::of_this_process();
    let outputs = Outputs::new(options.output.as_deref(), &identity)?;
    let has_counters = metric_check::in_another_process(options)?;
    let mut captures = Captures::new(options.captures.as_deref(), &identity)?;
    let agent = captures.listable(installation::agent()?)?;
    let library = captures.listable(installation::library()?)?;
    let request = options.request(library, captures.folder().into(), captures.run().into());

    let (program, arguments) = options.command.split_first().context("there is no command")?;
    let mut command = Command::new(program);
    command.args(arguments).envs(environment::variables(&agent, &request, has_counters));
    let ending = match child::run(command) {
        Ok(ending) => ending,
        Err(error) => {
            let advice = no_start::advice(program, error.kind());
            let advice = advice.map(|advice| format!("; {advice}")).unwrap_or_default();
            say(format_args!("error: cannot run {}: {error}{advice}", program.display()));
            let is_missing = error.kind() == ErrorKind::NotFound;
            return Ok(ExitCode::from(if is_missing { NOT_FOUND } else { CANNOT_EXECUTE }));
        }
    };

    let reported = report(options, &outputs, &mut captures, &ending);
    if let Err(error) = &reported {
        say(format_args!("error: {error:#}"));
    }
    captures.finish();
    match reported {
        Err(_) if ending.status.success() => Ok(ExitCode::from(OWN_FAILURE)),
        _ => Ok(ending.imitate()),
    }
}

fn report(
    options: &Options,
    outputs: &Outputs,
    captures: &mut Captures,
    ending: &Ending,
) -> Result<()> {
    // Until the report is out, the captures are all that there is.
    captures.keep(true);
    let files = captures.files()?;
    if files.is_empty() {
        say(no_capture::explain(&options.command[0]));
    }
    if ending.left_processes {
        say("warning: processes that the command started are still running, and are still traced");
    }
    if options.stacks {
        stacks::name_frames(&files, ending.left_processes);
    }
    outputs.report(&files, &options.choice)?;
    let is_only_evidence = !ending.status.success() && options.output.is_none();
    captures.keep(ending.left_processes || (is_only_evidence && !files.is_empty()));
    Ok(())
}
