//! However the program ends, its status is passed on, and its records are there or their loss is told.

use super::{launcher_line, line};
use crate::sandbox::{Outcome, Running, Sandbox, Start, eventually, names_in};
use anyhow::Result;
use std::os::unix::process::CommandExt;
use workbench::{Program, windows};

/// Runs a command line, and prints its exit status. Wine would give Linux only eight bits of it.
fn with_status(sandbox: &Sandbox, line: &str) -> Result<Outcome> {
    sandbox.with_own_tmp()?.args(["spawn", line]).end()
}

/// Traces the steps, which must print the same and end in the same way as they do alone.
fn traced_as_alone(sandbox: &Sandbox, steps: &str) -> Result<Outcome> {
    let traced = with_status(sandbox, &launcher_line(&format!("run -o t.csv {}", line(steps)))?)?;
    assert_eq!(traced.stdout, with_status(sandbox, &line(steps))?.stdout, "{traced:#?}");
    Ok(traced)
}

#[test]
fn each_way_out_keeps_the_records_and_all_bits_of_the_status() -> Result<()> {
    for way in ["return", "exit", "_exit", "ExitProcess", "TerminateProcess"] {
        let sandbox = Sandbox::new()?;
        let outcome = traced_as_alone(&sandbox, &format!("open increment 300 {way} 0x87654321"))?;
        assert_eq!(outcome.clean().stdout.trim(), "status 0x87654321");
        assert_eq!(sandbox.table("t.csv")?.kernels(), "300 Increment", "{way}");
        assert_eq!(names_in(sandbox.temporary.path())?, [""; 0], "{way}");
    }
    Ok(())
}

#[test]
fn the_work_of_an_exit_handler_is_recorded() -> Result<()> {
    for steps in ["scramble-at-exit open increment 2", "open scramble-at-exit increment 2"] {
        let sandbox = Sandbox::new()?;
        sandbox.trace_steps("-o t.csv", steps)?.end()?.clean();
        assert_eq!(sandbox.table("t.csv")?.kernels(), "2 Increment, 1 Scramble", "{steps}");
    }
    Ok(())
}

#[test]
fn a_crash_keeps_the_records_and_is_named() -> Result<()> {
    for (way, name) in [
        ("fault", "0xc0000005"),
        ("filter fault", "0xc0000005"),
        ("fault-with-stack 12288", "0xc0000005"),
        ("raise 0xe06d7363", "0xe06d7363"),
        ("raise 0xe0434352", "0xe0434352"),
        ("abort", "SIGABRT"),
    ] {
        let sandbox = Sandbox::new()?;
        let outcome = traced_as_alone(&sandbox, &format!("open increment 300 {way}"))?;
        let said = outcome.lacks("may be missing").stderr.to_lowercase();
        let crash = said.split_once("crashed").map_or("", |(_, rest)| rest);
        assert!(crash.contains(&name.to_lowercase()), "{way}: {said}");
        assert_eq!(sandbox.table("t.csv")?.kernels(), "300 Increment", "{way}");
    }
    Ok(())
}

#[test]
fn a_program_whose_filter_saves_it_is_traced_on() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let steps = "filter open increment 2 raise 0xe0000001 scramble 3";
    assert!(traced_as_alone(&sandbox, steps)?.clean().lacks("crash").stdout.contains("filter"));
    assert_eq!(sandbox.table("t.csv")?.kernels(), "2 Increment, 3 Scramble");
    Ok(())
}

#[test]
fn a_thread_that_is_killed_in_the_middle_of_a_launch_holds_nothing_up() -> Result<()> {
    for way in ["return", "ExitProcess", "TerminateProcess"].repeat(3) {
        let sandbox = Sandbox::new()?;
        let steps = format!("open increment 5 busy-thread sleep-ms 50 {way} 7");
        sandbox.trace_steps("--views kernels -o t.csv", &steps)?.end()?.code(7);
        assert!(sandbox.table("t.csv")?.kernels().starts_with("5 Increment"), "{way}");
    }
    Ok(())
}

#[test]
fn unfinished_operations_count_as_lost() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let mut command = sandbox.trace_steps("", "open unawaited unawaited ExitProcess 0")?;
    let outcome = command.env("SOFT_DEVICE_KERNEL_NS", "600000000000").end()?;
    outcome.ok().says("2 records lost: The process ended while");
    Ok(())
}

#[test]
fn a_process_ends_with_the_last_thread_of_the_program() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let mut command = sandbox.trace_steps("-o t.csv", "open increment 3 ExitThread 9")?;
    // Otherwise the device has a thread of its own.
    command.env("SOFT_DEVICE_ENGINE", "on_sync").end()?.code(9).lacks("missing");
    assert_eq!(sandbox.table("t.csv")?.kernels(), "3 Increment");
    Ok(())
}

/// Wine turns this signal into Ctrl-C, for each process of the group as a console does.
fn press_ctrl_c(running: &Running) {
    // SAFETY: it takes no pointers. The child leads the group, and has not been reaped.
    assert_eq!(unsafe { libc::killpg(running.child.id() as i32, libc::SIGINT) }, 0);
}

#[test]
fn ctrl_c_ends_the_command_and_the_results_follow() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let mut command =
        sandbox.trace_steps("-o t.csv", "open increment 3 print a sleep-ms 600000")?;
    let mut running = command.process_group(0).start()?;
    running.printed("a")?;
    press_ctrl_c(&running);
    running.end()?.says("3 kernels").lacks("warning").lacks("crash");
    assert_eq!(sandbox.table("t.csv")?.kernels(), "3 Increment");
    Ok(())
}

#[test]
fn a_command_that_handles_ctrl_c_is_traced_on() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let steps = "survive-ctrl-c open increment 3 await ready scramble 2";
    let mut running = sandbox.trace_steps("-o t.csv", steps)?.process_group(0).start()?;
    running.printed("ready")?;
    press_ctrl_c(&running);
    running.printed("event 0")?;
    running.end()?.clean();
    assert_eq!(sandbox.table("t.csv")?.kernels(), "3 Increment, 2 Scramble");
    Ok(())
}

#[test]
fn killing_the_launcher_kills_the_command_and_leaves_the_capture() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let steps = "open increment 3 print a sleep-ms 600000";
    let mut running = sandbox.trace_steps("--captures kept", steps)?.start()?;
    running.printed("a")?;
    let report = || sandbox.report_of("kept");
    eventually("the kernels", || report().is_ok_and(|it| it.stdout.contains("3 kernels")))?;
    let capture = sandbox.path("kept").join(&names_in(&sandbox.path("kept"))?[0]);
    assert!(is_open(&capture));
    drop(running);
    eventually("the end of the command", || !is_open(&capture))?;
    let outcome = report()?.ok();
    assert!((outcome.stdout + &outcome.stderr).contains("killed"));
    Ok(())
}

/// Whether a process of this machine has the file open.
fn is_open(file: &std::path::Path) -> bool {
    let list = |folder| std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut descriptors = list("/proc".into()).flat_map(|process| list(process.path().join("fd")));
    descriptors.any(|it| it.path().read_link().is_ok_and(|target| target == file))
}

#[test]
fn a_dll_may_use_the_gpu_or_end_the_process_under_the_loaders_lock() -> Result<()> {
    let source = Program::new("constructor.dll").source("cli/tests/windows/run/constructor.c");
    let dll = windows::path(source.flag("-shared").link_loader().for_windows().build()?);
    let trace = |sandbox: &Sandbox, variable| {
        let mut command = sandbox.trace_steps("-o t.csv", "load")?;
        command.args([&dll, "open", "increment", "2"]).env(variable, "1");
        // The device's own thread could not start under the lock, nor live at the end.
        command.env("SOFT_DEVICE_ENGINE", "on_sync").end()
    };
    let sandbox = Sandbox::new()?;
    let late = trace(&sandbox, "WORKS_AT_DETACH")?.ok().says("as a DLL is detached");
    assert_eq!(late.stdout.matches("launched").count(), 2);
    assert_eq!(sandbox.table("t.csv")?.kernels(), "2 Increment, 1 Scramble");
    trace(&sandbox, "EXITS_AT_ATTACH")?.code(8).says("may be missing");
    Ok(())
}
