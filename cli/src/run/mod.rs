//! `pti-trace run`: starts a command with the agent in it, waits for it, and reports.
//!
//! This process never loads the library, which would change the environment that it passes on.

mod captures;
mod embedded;
mod environment;
mod metric_check;
mod options;
mod outputs;
mod status;
mod system;

pub use options::Options;

use crate::control::Controlled;
use crate::installation;
use crate::terminal::say;
use anyhow::{Context, Result};
use captures::Captures;
use outputs::Outputs;
use pti_trace_request::Identity;
use status::{CANNOT_EXECUTE, NOT_FOUND, OWN_FAILURE};
use std::io::ErrorKind;
use std::process::ExitCode;
use system::Ending;

pub fn main(options: Options) -> Result<ExitCode> {
    let outcome = match options.embedded {
        Some(step) => embedded::main(step, &options),
        None if options.check_metrics => metric_check::main(&options),
        None => run(&options),
    };
    Ok(outcome.unwrap_or_else(|error| {
        say(format_args!("error: {error:#}"));
        ExitCode::from(OWN_FAILURE)
    }))
}

fn run(options: &Options) -> Result<ExitCode> {
    options.check_system()?;
    let identity = Identity::of_this_process();
    let outputs = Outputs::new(options.output.as_deref(), &identity)?;
    let has_counters = metric_check::in_another_process(options)?;
    let mut captures = Captures::new(options.captures.as_deref(), &identity)?;
    let agent = system::agent_path(installation::agent()?, &mut captures)?;
    let library = system::library_path(installation::library()?, &mut captures)?;
    let mut request = options.request(library, captures.folder().into(), captures.run().into());
    let controlled = match Controlled::new() {
        Err(error) if !options.start_paused => {
            say(format_args!("warning: this run cannot be paused or stopped: {error:#}"));
            None
        }
        controlled => Some(controlled?),
    };
    request.control = controlled.as_ref().map(|it| it.path().into()).unwrap_or_default();

    let (program, arguments) = options.command.split_first().context("there is no command")?;
    let mut command = system::command(program, arguments, &agent, &request);
    command.envs(environment::variables(&request, has_counters));
    let mut reported = None;
    let answer_stop = || {
        if let Some(controlled) = controlled.as_ref().filter(|it| it.must_stop()) {
            reported = Some(report_stopped(options, &outputs, &mut captures, controlled));
        }
    };
    let ending = match system::run(command, &agent, &request, answer_stop) {
        Ok(ending) => ending,
        Err(error) => {
            let advice = system::advice(program, error.kind());
            let advice = advice.map(|advice| format!("; {advice}")).unwrap_or_default();
            say(format_args!("error: cannot run {}: {error}{advice}", program.display()));
            let is_missing = error.kind() == ErrorKind::NotFound;
            return Ok(ExitCode::from(if is_missing { NOT_FOUND } else { CANNOT_EXECUTE }));
        }
    };

    let reported = reported.unwrap_or_else(|| {
        let reported = report_ended(options, &outputs, &mut captures, &ending);
        reported.as_ref().err().inspect(|error| say(format_args!("error: {error:#}")));
        let answer =
            reported.as_ref().map(|()| "the command has ended, and its results are written");
        controlled.iter().for_each(|controlled| controlled.answer(answer));
        reported
    });
    drop(controlled);
    captures.finish();
    match reported {
        Err(_) if ending.status.success() => Ok(ExitCode::from(OWN_FAILURE)),
        _ => Ok(ending.imitate()),
    }
}

/// Reports once the command has ended.
fn report_ended(
    options: &Options,
    outputs: &Outputs,
    captures: &mut Captures,
    ending: &Ending,
) -> Result<()> {
    if ending.left_processes {
        say("warning: processes that the command started are still running, and are still traced");
    }
    let has_files = report(options, outputs, captures, ending.left_processes)?;
    let is_only_evidence = !ending.status.success() && options.output.is_none();
    captures.keep(ending.left_processes || (is_only_evidence && has_files));
    Ok(())
}

/// Reports for `pti-trace stop`, while the command runs on.
fn report_stopped(
    options: &Options,
    outputs: &Outputs,
    captures: &mut Captures,
    controlled: &Controlled,
) -> Result<()> {
    let stopped = controlled.await_stop();
    let reported = report(options, outputs, captures, stopped.is_err()).map(drop);
    let mut text = "its results are written, and the summary is on its stderr".to_owned();
    if let Err(error) = stopped {
        text += &format!(", but records may be missing: {error}");
    }
    if options.output.is_none() {
        let folder = captures.folder().display();
        text += &format!(". While it runs, `pti-trace report {folder}` prints that here");
    }
    captures.keep(reported.is_err());
    match &reported {
        Ok(()) => say("the recording has been stopped, and the command runs on"),
        Err(error) => say(format_args!("error: {error:#}")),
    }
    controlled.answer(reported.as_ref().map(|()| text.as_str()));
    reported
}

/// Prints the summary and writes the outputs. Says whether there are any captures.
fn report(
    options: &Options,
    outputs: &Outputs,
    captures: &mut Captures,
    may_grow: bool,
) -> Result<bool> {
    // Until the report is out, the captures are all that there is.
    captures.keep(true);
    let files = captures.files()?;
    if files.is_empty() {
        say(system::explain_no_capture(&options.command[0]));
    }
    if options.stacks {
        system::name_frames(&files, may_grow);
    }
    outputs.report(&files, &options.choice)?;
    Ok(!files.is_empty())
}
