//! Runs the command with the agent in it, on the caller's console and streams.

use super::console::Shield;
use crate::system::Job;
use crate::terminal::say;
use pti_trace_request::Request;
use pti_trace_request::system::{checked, injection};
use std::os::windows::io::{AsHandle, AsRawHandle, FromRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::{self, Child, Command, ExitCode, ExitStatus};
use std::time::{Duration, Instant};
use std::{io, thread};
use windows_sys::Win32::Foundation::WAIT_TIMEOUT;
use windows_sys::Win32::System::Threading::*;

/// How long the command's own children get to follow it, as Python's helper processes do.
const GRACE: Duration = Duration::from_millis(500);

const PERIOD_MS: u32 = 100;

pub struct Ending {
    pub status: ExitStatus,
    /// Descendants of the command are still running.
    pub left_processes: bool,
}

/// Runs the command to its end, and calls `meanwhile` ten times a second.
pub fn run(
    mut command: Command,
    agent: &Path,
    request: &Request,
    mut meanwhile: impl FnMut(),
) -> io::Result<Ending> {
    let _shield = Shield::new();
    let mut child = command.creation_flags(CREATE_SUSPENDED).spawn()?;
    // The command can run without one, as it must inside a job that allows no other.
    let job = Job::of(&child).ok();
    start(&child, agent, request).inspect_err(|_| _ = child.kill())?;
    // SAFETY: the handle is open.
    while unsafe { WaitForSingleObject(child.as_raw_handle(), PERIOD_MS) } == WAIT_TIMEOUT {
        meanwhile();
    }
    // A process can leave the job, and only the job knows the children of an untraced one.
    let is_any_running =
        || injection::is_any_running(request) || job.as_ref().is_some_and(|job| !job.is_empty());
    let ending = Ending { status: child.wait()?, left_processes: outlives_grace(is_any_running) };
    injection::take_notices(request).iter().for_each(|text| say(format_args!("warning: {text}")));
    Ok(ending)
}

/// Lets a suspended process begin, with the agent.
fn start(child: &Child, agent: &Path, request: &Request) -> io::Result<()> {
    let thread = main_thread(child.id())?;
    injection::inject(child.as_handle(), thread.as_handle(), agent, request);
    // SAFETY: the handle is open.
    match unsafe { ResumeThread(thread.as_raw_handle()) } {
        u32::MAX => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

/// The first thread of a process. `Child` keeps its handle to itself.
fn main_thread(pid: u32) -> io::Result<OwnedHandle> {
    let first = pti_os::thread_ids(pid)?.first().copied();
    let id = first.ok_or_else(|| io::Error::other("the new process has no thread"))?;
    // SAFETY: the handle is new.
    unsafe { Ok(OwnedHandle::from_raw_handle(checked(OpenThread(THREAD_ALL_ACCESS, 0, id))?)) }
}

/// Whether a descendant is still running after [`GRACE`].
fn outlives_grace(is_any_running: impl Fn() -> bool) -> bool {
    let start = Instant::now();
    while is_any_running() && start.elapsed() < GRACE {
        thread::sleep(Duration::from_millis(5));
    }
    is_any_running()
}

impl Ending {
    /// Exits with all 32 bits of the command's status, for which `ExitCode` has no room.
    pub fn imitate(&self) -> ExitCode {
        process::exit(self.status.code().unwrap_or(1))
    }
}
