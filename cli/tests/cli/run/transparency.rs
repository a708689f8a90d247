//! The command gets its input, signals and environment, and its caller the output and status.

use super::sandbox::{Sandbox, Start, eventually, state_of};
use anyhow::Result;
use libc::{SIGCONT, SIGHUP, SIGINT, SIGKILL, SIGPIPE, SIGTERM, SIGTSTP, SIGUSR1};
use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::os::fd::FromRawFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, Stdio};
use std::{io, ptr};
use workbench::{Driver, prefix};

#[test]
fn input_output_and_arguments_pass_unchanged() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let script = r#"printf '[%s]' "$@"; cat; echo own >&2; "$0" open increment 1"#;
    let mut running = sandbox.script("", script)?.args(["", "a b", "--", "-o", "%r"]).start()?;
    running.input(b"text\0\xff")?;
    let outcome = running.end()?.clean();
    assert_eq!(outcome.stdout, "[][a b][--][-o][%r]text\0\\xff");
    assert!(outcome.stderr.starts_with("own\n"), "{outcome:?}");
    Ok(())
}

#[test]
fn options_after_the_program_are_its_own() -> Result<()> {
    let mut command = crate::pti_trace(Driver::None)?;
    let outcome = command.args(["run", "echo", "a", "-o", "x", "--help", "--"]).end()?.ok();
    assert_eq!(outcome.stdout, "a -o x --help --\n");
    Ok(())
}

#[test]
fn the_exit_status_is_the_commands() -> Result<()> {
    let sandbox = Sandbox::new()?;
    for code in [0, 1, 125, 255] {
        let steps = format!("open increment 1 exit {code}");
        sandbox.steps("", &steps)?.end()?.code(code).says("Increment 1 ");
    }
    for signal in [SIGTERM, SIGKILL, SIGPIPE] {
        let outcome = sandbox.steps("", &format!("open raise {signal}"))?.end()?;
        assert_eq!(outcome.status.signal(), Some(signal));
    }
    Ok(())
}

#[test]
fn a_closed_stderr_costs_neither_status_nor_timeline() -> Result<()> {
    let sandbox = Sandbox::new()?;
    for code in [0, 7] {
        let mut command =
            sandbox.steps("-o t.csv", &format!("open increment {code} exit {code}"))?;
        let (_, unread) = io::pipe()?;
        assert_eq!(command.stderr(unread).status()?.code(), Some(code));
    }
    assert_eq!(sandbox.table("t.csv")?.kernels(), "7 Increment");
    Ok(())
}

#[test]
fn signals_reach_the_command_which_decides_what_they_mean() -> Result<()> {
    let signals = [SIGHUP, SIGINT, SIGUSR1, SIGTERM];
    let script = "import signal, sys
wanted = set(map(int, sys.argv[1:]))
signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
print('waiting', flush=True)
for _ in wanted: print('got', int(signal.sigwait(wanted)), flush=True)";
    let sandbox = Sandbox::new()?;
    let mut command = sandbox.run("")?;
    command.args(["python3", "-c", script]).args(signals.map(|signal| signal.to_string()));
    let mut running = command.start()?;
    running.printed("waiting")?;
    for signal in signals {
        running.signal(signal);
        running.printed(&format!("got {signal}\n"))?;
    }
    running.end()?.ok();
    Ok(())
}

/// Real-time signals do not merge, so each delivery is counted.
#[test]
fn a_signal_to_the_whole_group_comes_once_even_if_the_command_makes_its_own() -> Result<()> {
    let [counted, last] = [libc::SIGRTMIN(), libc::SIGRTMIN() + 1];
    for set_up in ["", "os.setpgid(0, 0)"] {
        let script = format!(
            "import os, signal
{set_up}
signal.pthread_sigmask(signal.SIG_BLOCK, [{counted}, {last}])
print('waiting', flush=True)
for turn in range(4):
    signal.sigwait([{last}])
    count = len(list(iter(lambda: signal.sigtimedwait([{counted}], 0), None)))
    print('turn', turn, 'got', count, flush=True)"
        );
        let sandbox = Sandbox::new()?;
        let mut command = sandbox.run("")?;
        let mut running = command.args(["python3", "-c", &script]).process_group(0).start()?;
        running.printed("waiting")?;
        let pid = running.child.id() as i32;
        for (turn, target) in [pid, -pid, pid, -pid].into_iter().enumerate() {
            // SAFETY: takes no pointers, and the child, which leads the group, has not been reaped.
            assert_eq!(unsafe { libc::kill(target, counted) }, 0);
            running.signal(last);
            running.printed(&format!("turn {turn}"))?;
        }
        assert_eq!(running.end()?.ok().stdout.matches("got 1\n").count(), 4, "{set_up}");
    }
    Ok(())
}

#[test]
fn a_signal_handler_that_exits_completes_the_capture() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let mut running =
        sandbox.steps("", "exit-on-term open increment 3 await sleep-ms 300000")?.start()?;
    running.printed("waiting")?;
    running.signal(SIGTERM);
    running.end()?.code(SIGTERM).says("Increment 3 ").lacks("warning");
    Ok(())
}

#[test]
fn the_job_stops_and_continues_as_one() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let mut command = sandbox.script("", "echo $$; exec cat")?;
    // SAFETY: the closure makes one system call. Whoever runs the tests may ignore the signal.
    unsafe {
        command.pre_exec(|| {
            libc::signal(SIGTSTP, libc::SIG_DFL);
            Ok(())
        })
    };
    let mut running = command.process_group(0).start()?;
    let pids = [running.printed("\n")?.trim().to_owned(), running.child.id().to_string()];
    running.signal(SIGTSTP);
    eventually("both to stop", || pids.iter().all(|pid| state_of(pid) == Some('T')))?;
    running.signal(SIGCONT);
    running.end()?.ok();
    Ok(())
}

#[test]
fn the_command_has_the_terminal_and_gets_ctrl_c_once() -> Result<()> {
    let (mut ours, mut theirs) = (0, 0);
    // SAFETY: both numbers are writable, and become descriptors that nothing else owns.
    let (mut ours, theirs) = unsafe {
        let (name, modes, size) = (ptr::null_mut(), ptr::null(), ptr::null());
        assert_eq!(libc::openpty(&mut ours, &mut theirs, name, modes, size), 0);
        (File::from_raw_fd(ours), File::from_raw_fd(theirs))
    };
    let script = "import os, signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
print('in front:', os.tcgetpgrp(0) == os.getpgrp(), flush=True)
signal.sigwait([signal.SIGINT])
print('again:', signal.sigtimedwait([signal.SIGINT], 0.5), flush=True)";
    let sandbox = Sandbox::new()?;
    let mut command = sandbox.run("")?;
    command.args(["python3", "-c", script]).stdin(theirs).stdout(Stdio::piped());
    // SAFETY: the closure makes only system calls.
    unsafe {
        command.stderr(Stdio::null()).pre_exec(|| {
            libc::setsid();
            libc::ioctl(0, libc::TIOCSCTTY, 0);
            Ok(())
        })
    };
    let mut child = command.spawn()?;
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    assert_eq!(lines.next().unwrap()?, "in front: True");
    ours.write_all(b"\x03")?;
    assert_eq!(lines.next().unwrap()?, "again: None");
    assert!(child.wait()?.success());
    Ok(())
}

#[test]
fn the_command_inherits_the_callers_signal_state_and_descriptors() -> Result<()> {
    let probe =
        r#"probe() { "$@" grep -E '^Sig(Blk|Ign)' /proc/self/status; "$@" ls /proc/self/fd; }"#;
    for set_up in ["", "trap '' HUP PIPE XFSZ; exec 7</dev/null;"] {
        let script = format!(r#"{probe}; {set_up} probe; echo and; probe "$0" run"#);
        let both = Command::new("sh").args(["-c", &script]).arg(prefix::pti_trace()?).end()?.ok();
        let (alone, traced) = both.stdout.split_once("and\n").unwrap();
        assert!(alone.contains("SigIgn") && alone == traced, "{both:#?}");
    }
    Ok(())
}

#[test]
fn the_users_variables_stay() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let own = [
        ("LD_PRELOAD", "libm.so.6"),
        ("XPTI_SUBSCRIBERS", "/mine.so"),
        ("UR_ENABLE_LAYERS", "UR_LAYER_ASAN"),
        ("ASAN_OPTIONS", "detect_leaks=0"),
        ("INTEL_LIBITTNOTIFY64", "/vtune.so"),
        ("CCL_ITT_LEVEL", "2"),
    ];
    let environment = sandbox.run("")?.arg("env").envs(own).end()?.ok().stdout;
    for (name, value) in own {
        let entry = format!("{name}={value}");
        assert!(environment.lines().any(|line| line.starts_with(&entry)), "{entry}");
    }
    Ok(())
}
