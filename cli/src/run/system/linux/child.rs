//! Runs the command as if nobody stood between it and the caller.
//!
//! The command stays in our process group, so a terminal's signals and any others to the group reach
//! it directly. Signals that are sent to us alone are passed on.

use super::group_signals::GroupSignalDetector;
use libc::*;
use pti_trace_request::Request;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, ExitCode, ExitStatus};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::{io, mem, ptr, thread};

/// How long the command's own children get to follow it, as Python's helper processes do.
const GRACE: Duration = Duration::from_millis(500);

/// What our caller does with `SIGPIPE`, read before Rust's start-up code ignores it.
static CALLERS_SIGPIPE: AtomicUsize = AtomicUsize::new(SIG_DFL);

#[used]
#[unsafe(link_section = ".init_array")]
static CONSTRUCTOR: extern "C" fn() = {
    extern "C" fn read_sigpipe() {
        // SAFETY: no handler is installed this early.
        CALLERS_SIGPIPE.store(unsafe { signal(SIGPIPE, SIG_IGN) }, Relaxed);
    }
    read_sigpipe
};

pub struct Ending {
    pub status: ExitStatus,
    /// Descendants of the command are still running.
    pub left_processes: bool,
}

/// Runs the command to its end, and passes signals on. It calls `meanwhile` at least once a second.
/// This process must have one thread, and no other child.
pub fn run(
    mut command: Command,
    _agent: &Path,
    _: &Request,
    meanwhile: impl FnMut(),
) -> io::Result<Ending> {
    let (all, mut mask) = (signal_set(None), signal_set(None));
    // SAFETY: the sets are valid, no handler is installed, and the closure makes only system calls.
    unsafe {
        sigprocmask(SIG_BLOCK, &all, &mut mask);
        // Were it ignored, there would be no status to wait for.
        let callers_sigchld = signal(SIGCHLD, SIG_DFL);
        prctl(PR_SET_CHILD_SUBREAPER, 1 as c_ulong);
        command.pre_exec(move || {
            // The one signal that we cannot pass on.
            prctl(PR_SET_PDEATHSIG, SIGKILL as c_ulong);
            signal(SIGCHLD, callers_sigchld);
            signal(SIGPIPE, CALLERS_SIGPIPE.load(Relaxed));
            sigprocmask(SIG_SETMASK, &mask, ptr::null_mut());
            Ok(())
        });
    }
    let ending = command.spawn().map(|child| Ending {
        status: attend(child.id() as pid_t, meanwhile),
        left_processes: outlives_grace(),
    });
    // SAFETY: the sets and the timeout are valid.
    unsafe {
        // What came for the command must not end the report. A later signal does.
        while sigtimedwait(&all, ptr::null_mut(), &mem::zeroed()) > 0 {}
        // A limit on the size of files is then an error like a full disk.
        signal(SIGXFSZ, SIG_IGN);
        sigprocmask(SIG_SETMASK, &mask, ptr::null_mut());
    }
    ending
}

fn attend(child: pid_t, mut meanwhile: impl FnMut()) -> ExitStatus {
    // Younger than the command, so that it sees no signal which the command missed.
    let mut detector = GroupSignalDetector::start();
    loop {
        let info = next_signal();
        let went_to_group = detector.saw(info.map(|info| info.si_signo));
        if let Some(info) = info
            && let Some(recipient) = recipient(&info, went_to_group, child)
        {
            // SAFETY: takes no pointers, and the child has not been reaped.
            unsafe { kill(recipient, info.si_signo) };
        }
        while let Ok(Some((pid, status))) = next_change() {
            match status.stopped_signal() {
                _ if pid != child => {}
                // The shell waits for us to stop. Who sends SIGSTOP will continue the child itself.
                Some(stop) if stop != SIGSTOP => take(stop),
                Some(_) => {}
                None => {
                    detector.end();
                    return status;
                }
            }
        }
        meanwhile();
    }
}

/// Waits for a signal. It gives up after a second, so that the detector forgets one that we never
/// got.
fn next_signal() -> Option<siginfo_t> {
    // SAFETY: `info` is plain data, and the set and the timeout are valid.
    unsafe {
        let (mut info, timeout) = (mem::zeroed(), timespec { tv_sec: 1, tv_nsec: 0 });
        (sigtimedwait(&signal_set(None), &mut info, &timeout) > 0).then_some(info)
    }
}

/// Who would have got the signal without us, and has not. As `kill` takes it.
fn recipient(info: &siginfo_t, went_to_group: bool, child: pid_t) -> Option<pid_t> {
    if !went_to_group {
        return is_for_child(info, child).then_some(child);
    }
    // `timeout` makes a group of its own. In our place as the leader, that would be this group.
    // SAFETY: the calls take no pointers.
    unsafe { getpgrp() == getpid() && getpgid(child) == child }.then_some(-child)
}

fn is_for_child(info: &siginfo_t, child: pid_t) -> bool {
    // SAFETY: these codes have a sender, and the calls take no pointers.
    unsafe {
        match info.si_code {
            // A write of ours that fails brings a signal in our own name.
            SI_USER | SI_QUEUE | SI_TKILL => ![child, getpid()].contains(&info.si_pid()),
            // A terminal signals the whole group, but hangs up on the session's leader alone.
            _ if matches!(info.si_signo, SIGHUP | SIGCONT) => getsid(0) == getpid(),
            // Timers that our caller set before it executed us.
            _ => info.si_signo == SIGALRM,
        }
    }
}

/// The next child that has ended or stopped, without waiting. It fails if there are no children.
fn next_change() -> io::Result<Option<(pid_t, ExitStatus)>> {
    let mut status = 0;
    // SAFETY: `status` is writable.
    match unsafe { waitpid(-1, &mut status, WNOHANG | WUNTRACED) } {
        -1 => Err(io::Error::last_os_error()),
        0 => Ok(None),
        pid => Ok(Some((pid, ExitStatus::from_raw(status)))),
    }
}

/// Whether a descendant is still running after [`GRACE`]. Orphans have become our children.
fn outlives_grace() -> bool {
    let start = Instant::now();
    loop {
        match next_change() {
            Err(_) => return false,
            Ok(None) if start.elapsed() >= GRACE => return true,
            Ok(None) => thread::sleep(Duration::from_millis(5)),
            Ok(Some(_)) => {}
        }
    }
}

/// Does what the signal does by default, once.
fn take(number: c_int) {
    let (only, mut mask) = (signal_set(Some(number)), signal_set(None));
    // SAFETY: the sets are valid, and no handler is installed.
    unsafe {
        signal(number, SIG_DFL);
        // Blocked, this merges with one that is already pending.
        kill(getpid(), number);
        sigprocmask(SIG_UNBLOCK, &only, &mut mask);
        sigprocmask(SIG_SETMASK, &mask, ptr::null_mut());
    }
}

/// One signal, or all.
fn signal_set(number: Option<c_int>) -> sigset_t {
    // SAFETY: a set is plain data, and empty when zeroed.
    unsafe {
        let mut set = mem::zeroed();
        match number {
            Some(number) => sigaddset(&mut set, number),
            None => sigfillset(&mut set),
        };
        set
    }
}

impl Ending {
    /// Dies of the command's signal, or gives its exit code.
    pub fn imitate(&self) -> ExitCode {
        if let Some(number) = self.status.signal() {
            // SAFETY: takes no pointers. Our core would overwrite the program's.
            unsafe { prctl(PR_SET_DUMPABLE, 0 as c_ulong) };
            take(number);
        }
        ExitCode::from(
            self.status.code().or(self.status.signal().map(|n| 128 + n)).unwrap_or(1) as u8
        )
    }
}
