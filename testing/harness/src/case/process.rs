//! Runs a process to its end or to its timeout.

use super::NEEDS_LINUX;
use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;
use workbench::System;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Success,
    /// It exited with this status. A failed assertion gives 101.
    Failure(i32),
    /// A signal or an exception ended it.
    Crash,
    /// It outlived its timeout.
    Hang,
}

#[derive(Debug)]
pub struct Outcome {
    pub end: End,
    /// The lines of [`Probe::note`](crate::Probe::note).
    pub notes: Vec<String>,
    pub stdout: String,
    pub stderr: String,
    status: String,
}

impl Outcome {
    /// Takes an exception for the crash that it is. Wine gives the low byte of its code as the exit
    /// status, and no case exits with such a status of its own.
    pub(super) fn ended_on(self, system: System) -> Self {
        let is_exception =
            matches!(self.end, End::Failure(status) if ![1, NEEDS_LINUX, 101].contains(&status));
        if system == System::Windows && is_exception {
            Self { end: End::Crash, ..self }
        } else {
            self
        }
    }

    /// The last line on stderr.
    pub(super) fn last_message(&self) -> &str {
        self.stderr.lines().last().unwrap_or_default()
    }

    pub(super) fn read(stem: &Path, end: End) -> Self {
        let read = |extension| {
            let bytes = fs::read(stem.with_extension(extension)).expect("the parent made the file");
            String::from_utf8_lossy(&bytes).into_owned()
        };
        let notes = read("notes").lines().map(String::from).collect();
        Self { end, notes, stdout: read("stdout"), stderr: read("stderr"), status: String::new() }
    }
}

impl std::fmt::Display for Outcome {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { end, status, stdout, stderr, .. } = self;
        write!(f, "{end:?} ({status}), last note {:?}\n{stdout}{stderr}", self.notes.last())
    }
}

/// Runs any program, such as one written in C.
pub fn run(command: &mut Command, timeout: Duration) -> Outcome {
    run_into(command, timeout, &super::TEST.with(|test| test.folder.join("program")))
}

/// Runs a process to its end or its timeout. The output goes to files, which unlike pipes neither
/// fill up nor stay open in a forked child.
pub(super) fn run_into(command: &mut Command, timeout: Duration, stem: &Path) -> Outcome {
    let create = |extension| File::create(stem.with_extension(extension)).expect("a new file");
    create("notes");
    command.stdin(Stdio::null()).stdout(create("stdout")).stderr(create("stderr"));
    // A crash that is expected must not leave a core file in the checkout.
    command.current_dir(stem.parent().expect("the files are in a folder"));
    let mut child = command.spawn().expect("the program starts");
    let ended = crate::host::wait_at_most(timeout, || matches!(child.try_wait(), Ok(Some(_))));
    if !ended {
        child.kill().expect("the child is ours");
    }
    let status = child.wait().expect("the child is ours");
    let (end, status) = match status.code() {
        _ if !ended => (End::Hang, format!("still running after {timeout:?}")),
        Some(0) => (End::Success, status.to_string()),
        Some(code) => (End::Failure(code), status.to_string()),
        None => (End::Crash, status.to_string()),
    };
    Outcome { status, ..Outcome::read(stem, end) }
}
