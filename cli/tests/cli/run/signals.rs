//! A signal that ends a process costs nothing that it had waited for, and changes nothing else.

use super::sandbox::{PROGRAMS, STEPS, Sandbox, Start, eventually, names_in};
use anyhow::Result;
use libc::{SIGABRT, SIGHUP, SIGINT, SIGKILL, SIGPIPE, SIGSEGV, SIGTERM};
use pti_capture::{Reader, Record};
use std::fs::File;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use workbench::{Driver, Program, Pti, Setup, assemble_spirv, root};

static ENDINGS: LazyLock<PathBuf> = LazyLock::new(|| {
    assemble_spirv("samples/workload.spvasm", "run-endings.spv").unwrap();
    endings("run-endings").build().unwrap()
});

fn endings(name: &str) -> Program {
    Program::new(name).source(format!("{PROGRAMS}/endings.c")).link_loader()
}

/// The records of all captures in a folder.
pub fn records_in(folder: &Path) -> Result<Vec<Record>> {
    let mut records = Vec::new();
    for name in names_in(folder)? {
        let mut reader = Reader::new(File::open(folder.join(name))?)?;
        while let Some(record) = reader.read()? {
            records.push(record);
        }
    }
    Ok(records)
}

pub fn operations(records: &[Record]) -> usize {
    records.iter().filter(|record| matches!(record, Record::Operation(_))).count()
}

/// Runs a command that waits for 100 kernels and dies of `signal`. Gives what it printed.
fn assert_whole(signal: i32, prepare: impl FnOnce(&mut Command) -> &mut Command) -> Result<String> {
    let sandbox = Sandbox::new()?;
    let outcome = prepare(&mut sandbox.run("--captures c")?).end()?;
    assert_eq!(outcome.status.signal(), Some(signal), "{outcome:#?}");
    let records = records_in(&sandbox.path("c"))?;
    assert_eq!(operations(&records), 100, "{outcome:#?}");
    let is_ended = matches!(records.last(), Some(Record::End(end)) if end.signal == signal as u32);
    assert!(is_ended, "{outcome:#?}");
    Ok(outcome.stdout)
}

#[test]
fn a_signal_that_is_sent_leaves_a_whole_capture() -> Result<()> {
    for signal in [SIGTERM, SIGINT, SIGHUP, SIGPIPE] {
        assert_whole(signal, |run| run.arg(&*ENDINGS).args(["kill", &signal.to_string()]))?;
    }
    assert_whole(SIGTERM, |run| run.arg(&*ENDINGS).arg("sigsuspend")).map(drop)
}

#[test]
fn a_crash_leaves_a_whole_capture() -> Result<()> {
    for way in ["fault", "overflow", "overflow-on-a-thread", "fault-at-exit"] {
        assert_whole(SIGSEGV, |run| run.arg(&*ENDINGS).arg(way))?;
    }
    assert_whole(SIGABRT, |run| run.arg(&*ENDINGS).arg("abort")).map(drop)
}

#[test]
fn the_dying_thread_may_hold_any_lock() -> Result<()> {
    assert_whole(SIGABRT, |run| run.arg(&*ENDINGS).arg("free-twice"))?;
    assert_whole(SIGSEGV, |run| run.arg(&*ENDINGS).arg("fault-in-launch"))?;
    let library = endings("run-endings.so").flag("-DLIBRARY=abort").flag("-shared").flag("-fPIC");
    let library = library.build()?;
    // The other engine's thread would wait for the dynamic linker's lock, traced or not.
    assert_whole(SIGABRT, |run| {
        run.arg(&*STEPS).arg("dlopen").arg(library);
        run.env("SOFT_DEVICE_ENGINE", "on_sync")
    })
    .map(drop)
}

#[test]
fn the_signal_that_would_end_the_process_untraced_does_so() -> Result<()> {
    for way in ["raise-cancelled", "kill-and-exit"] {
        assert_whole(SIGTERM, |run| run.arg(&*ENDINGS).arg(way))?;
    }
    for signal in [SIGTERM, SIGABRT] {
        let way = ["small-signal-stack", &signal.to_string()];
        assert_whole(signal, |run| run.arg(&*ENDINGS).args(way))?;
    }
    Ok(())
}

#[test]
fn an_exit_keeps_its_status_and_is_no_crash() -> Result<()> {
    for way in
        ["exit-cancelled", "kill-children", "large-handler", "exit-in-launch", "_exit-in-launch"]
    {
        let sandbox = Sandbox::new()?;
        let outcome = sandbox.run("--captures c")?.arg(&*ENDINGS).arg(way).end()?;
        outcome.code(7).says("100 kernels").lacks("crashed");
        let records = records_in(&sandbox.path("c"))?;
        assert!(matches!(records.last(), Some(Record::End(end)) if end.signal == 0), "{way}");
    }
    Ok(())
}

/// The exit comes in a constructor, and so with the dynamic linker's lock held.
#[test]
fn an_exit_with_a_lock_that_the_agent_needs_leaves_a_whole_capture() -> Result<()> {
    let library = endings("run-exiting.so").flag("-DLIBRARY=exit_with_7");
    let library = library.flag("-shared").flag("-fPIC").build()?;
    let sandbox = Sandbox::new()?;
    let mut command = sandbox.steps("", "dlopen")?;
    let outcome = command.arg(library).env("SOFT_DEVICE_ENGINE", "on_sync").end()?;
    outcome.code(7).says("100 kernels").says("exited in the middle of a call").lacks("crashed");
    Ok(())
}

#[test]
fn taking_stacks_does_not_overflow_a_small_one() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let outcome = sandbox.run("--stacks -o t.csv")?.arg(&*ENDINGS).arg("small-stack").end()?;
    outcome.ok().says("101 kernels");
    let table = sandbox.table("t.csv")?;
    let stacks = table.distinct("kernel", "stack").into_iter();
    assert_eq!(stacks.filter(|stack| stack.contains("launch_one")).count(), 1);
    Ok(())
}

#[test]
fn the_programs_own_handler_runs_once_before_the_end() -> Result<()> {
    for (way, signal) in [
        ("abort-handler", SIGABRT),
        ("early-handler", SIGSEGV),
        ("one-shot-handler", SIGSEGV),
        ("raising-handler", SIGTERM),
    ] {
        assert_eq!(assert_whole(signal, |run| run.arg(&*ENDINGS).arg(way))?, "handled\n");
    }
    Ok(())
}

#[test]
fn the_program_and_its_core_dump_see_what_they_see_untraced() -> Result<()> {
    for (way, sample) in
        [("actions", "6 own"), ("watched-fault", "signal 11, code 1, address 0x18")]
    {
        let mut alone = Setup::new(Pti::None, Driver::SoftwareEmptyKernels).command(&*ENDINGS)?;
        let alone = alone.arg(way).end()?.ok().stdout;
        assert!(alone.contains(sample), "{alone}");
        let traced = Sandbox::new()?.run("")?.arg(&*ENDINGS).arg(way).end()?;
        assert_eq!(traced.ok().says("100 kernels").stdout, alone);
    }
    Ok(())
}

#[test]
fn operations_that_a_signal_cuts_short_count_as_lost() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let mut command = sandbox.steps("", "open unawaited unawaited raise 15")?;
    let outcome = command.env("SOFT_DEVICE_KERNEL_NS", "600000000000").end()?;
    // On a machine that is very busy, the count can come too late.
    let said = ["2 records lost: The process ended while", "ended the process before its"];
    assert!(said.iter().any(|text| outcome.stderr.contains(text)), "{outcome:#?}");
    Ok(())
}

#[test]
fn a_pool_of_python_and_ctrl_c_lose_nothing() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let mut command = sandbox.run("-o t.csv")?;
    let outcome =
        command.args(["python3", "-B"]).arg(root().join(PROGRAMS).join("pool.py")).end()?;
    assert_eq!(outcome.status.signal(), Some(SIGINT), "{outcome:#?}");
    outcome.says("KeyboardInterrupt").lacks("warning").lacks("crash");
    assert_eq!(sandbox.table("t.csv")?.distinct("fill", "bytes").len(), 21);
    Ok(())
}

/// A constructor that never returns keeps the agent's other thread from beginning.
#[test]
fn what_was_waited_for_reaches_the_file_without_a_flush() -> Result<()> {
    let library = endings("run-stuck.so").flag("-DLIBRARY=pause");
    let library = library.flag("-shared").flag("-fPIC").build()?;
    let sandbox = Sandbox::new()?;
    let mut command = sandbox.steps("--captures c", "dlopen")?;
    let running = command.arg(library).env("SOFT_DEVICE_ENGINE", "on_sync").start()?;
    let count = || records_in(&sandbox.path("c")).map_or(0, |records| operations(&records));
    eventually("the kernels", || count() == 100)?;
    running.signal(SIGKILL);
    running.end().map(drop)
}
