//! Runs a process for a limited time.

use crate::system;
use std::io::{self, BufRead, BufReader};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{fmt, thread};

const POLL: Duration = Duration::from_millis(1);

/// How long a killed process gets to end. A process that is stuck in the kernel's GPU driver does
/// not die at once, and may never.
const TIME_TO_DIE: Duration = Duration::from_secs(2);

pub enum Ending {
    Success,
    Failure(ExitStatus),
    TimedOut(Duration),
    NotStarted(io::Error),
}

impl fmt::Display for Ending {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Success => write!(formatter, "succeeded"),
            Self::Failure(status) => match system::cause_of_crash(*status) {
                Some(cause) => write!(formatter, "crashed ({cause})"),
                None => write!(formatter, "failed ({status})"),
            },
            Self::TimedOut(limit) => write!(formatter, "hung, and was stopped after {limit:?}"),
            Self::NotStarted(error) => write!(formatter, "could not be run ({error})"),
        }
    }
}

/// Runs `command` for at most `limit`, and passes on each line of its output and errors.
pub fn watch(command: Command, limit: Duration, on_line: impl FnMut(&str)) -> Ending {
    try_watch(command, limit, on_line).unwrap_or_else(Ending::NotStarted)
}

fn try_watch(
    mut command: Command,
    limit: Duration,
    mut on_line: impl FnMut(&str),
) -> io::Result<Ending> {
    let mut on_line =
        |line: Vec<u8>| on_line(String::from_utf8_lossy(&line).trim_end_matches('\r'));
    let (output, input) = io::pipe()?;
    command.stdin(Stdio::null()).stdout(input.try_clone()?).stderr(input);
    let mut child = system::spawn_tied(&mut command)?;
    // It holds our end of the pipe.
    drop(command);
    let (sender, lines) = mpsc::sync_channel(1024);
    thread::spawn(move || {
        let mut lines = BufReader::new(output).split(b'\n').map_while(Result::ok);
        lines.try_for_each(|line| sender.send(line))
    });
    let deadline = Instant::now() + limit;
    while Instant::now() < deadline {
        match lines.recv_timeout(200 * POLL) {
            Ok(line) => on_line(line),
            // A process that the child started may be keeping the pipe open.
            Err(RecvTimeoutError::Timeout) if child.try_wait()?.is_none() => {}
            Err(_) => break,
        }
    }
    let status = wait_until(&mut child, deadline)?;
    if status.is_none() {
        child.kill()?;
        wait_until(&mut child, Instant::now() + TIME_TO_DIE)?;
    }
    // The last lines may still be on their way.
    let last_call = Instant::now() + TIME_TO_DIE;
    while let Ok(line) = lines.recv_timeout(last_call.saturating_duration_since(Instant::now()))
        && Instant::now() < last_call
    {
        on_line(line);
    }
    Ok(match status {
        Some(status) if status.success() => Ending::Success,
        Some(status) => Ending::Failure(status),
        None => Ending::TimedOut(limit),
    })
}

fn wait_until(child: &mut Child, deadline: Instant) -> io::Result<Option<ExitStatus>> {
    loop {
        match child.try_wait()? {
            None if Instant::now() < deadline => thread::sleep(POLL),
            status => return Ok(status),
        }
    }
}
