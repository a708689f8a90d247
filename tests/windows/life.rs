//! Loading, unloading and the end of the process. `life/host.c` and `life/client.cpp` have the steps.

mod front;
mod sycl;

use anyhow::Result;
use std::io::Read;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};
use workbench::{Driver, Program, Pti, Setup, windows};

/// The status with which the host ends.
const STATUS: i32 = 7;
const TRACE: &str = "open callbacks enable fill";
const ENDS: [&str; 3] = ["return", "exit", "ExitProcess"];

static HOST: LazyLock<PathBuf> = LazyLock::new(|| {
    Program::new("life.exe").source("tests/windows/life/host.c").for_windows().build().unwrap()
});

static CLIENT: LazyLock<PathBuf> = LazyLock::new(|| {
    let client = Program::new("life-client.dll").source("tests/windows/life/client.cpp");
    client.flag("-shared").link_pti().link_loader().for_windows().build().unwrap()
});

/// Runs a program, and gives its status and its lines. One that hangs fails the test.
fn outcome(command: &mut Command) -> Result<(Option<i32>, Vec<String>)> {
    let (mut child, start) = (command.stdout(Stdio::piped()).spawn()?, Instant::now());
    while child.try_wait()?.is_none() {
        if start.elapsed() > Duration::from_secs(60) {
            child.kill()?;
            anyhow::bail!("{command:?} hangs");
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    let mut text = String::new();
    child.stdout.take().unwrap().read_to_string(&mut text)?;
    Ok((child.wait()?.code(), text.lines().map(String::from).collect()))
}

/// Has the host take these steps, with the client's own steps in `variables`.
fn check(steps: &[&str], variables: &[(&str, &str)], lines: &[&str]) -> Result<()> {
    let mut command =
        Setup::new(Pti::Ours, Driver::SoftwareEmptyKernels).on_windows().command(&*HOST)?;
    command.arg(windows::path(&*CLIENT)).args(steps).envs(variables.iter().copied());
    let (status, printed) = outcome(&mut command)?;
    let printed = Vec::from_iter(printed.iter().map(String::as_str));
    assert_eq!((status, &*printed), (Some(STATUS), lines), "{steps:?} {variables:?}");
    Ok(())
}

#[test]
fn a_process_that_is_tracing_ends_in_every_way_with_its_own_status() -> Result<()> {
    for end in ENDS.into_iter().chain(["TerminateProcess"]) {
        check(&["load", TRACE, "done", end], &[], &["done"])?;
    }
    Ok(())
}

#[test]
fn a_client_can_start_tracing_under_the_loader_lock() -> Result<()> {
    for place in ["CONSTRUCTOR", "ATTACH"] {
        let steps = [(place, "callbacks enable subscribe disable flush enable")];
        check(&["load", "open fill report"], &steps, &["flush 0, fills 10, lost 0, late 0"])?;
    }
    Ok(())
}

#[test]
fn a_client_can_finish_under_the_loader_lock_and_come_again() -> Result<()> {
    let report = "flush 0, fills 10, lost 0, late 0";
    for place in ["DETACH", "DESTRUCTOR"] {
        let steps = [(place, "unsubscribe disable report")];
        let round = ["load", TRACE, "subscribe", "free"];
        check(&[round, round].concat(), &steps, &[report, report])?;
    }
    Ok(())
}

#[test]
fn the_library_stays_loaded_although_it_has_not_started() -> Result<()> {
    check(&["load", "free"], &[], &[])
}

#[test]
fn an_exit_handler_is_traced_and_can_flush() -> Result<()> {
    let steps = ["load", "at-exit", "fill disable report", TRACE, "exit"];
    check(&steps, &[], &["flush 0, fills 20, lost 0, late 0"])
}

#[test]
fn a_flush_after_the_threads_were_killed_delivers() -> Result<()> {
    for (end, place) in ENDS.into_iter().zip(["DESTRUCTOR", "DETACH", "DETACH"]) {
        let steps = ["load", TRACE, "disable", end];
        check(&steps, &[(place, "report")], &["flush 0, fills 10, lost 0, late 0"])?;
    }
    Ok(())
}

#[test]
fn such_a_flush_with_views_on_tells_that_records_may_be_missing() -> Result<()> {
    let detach = [("DETACH", "level-zero unsubscribe disable anything report")];
    check(&["load", TRACE, "subscribe", "exit"], &detach, &["flush 0, fills 10, lost 0, late 1"])
}

#[test]
fn exit_collects_what_nobody_has_waited_for() -> Result<()> {
    for end in ["exit", "msvcrt-exit"] {
        let steps = ["load", "open callbacks enable fill-unawaited", end];
        check(&steps, &[("DETACH", "report")], &["flush 0, fills 10, lost 0, late 1"])?;
    }
    Ok(())
}

#[test]
fn a_flush_fails_at_once_if_the_drain_was_killed_with_its_lock() -> Result<()> {
    for end in ["exit", "ExitProcess"] {
        let detach = [("DETACH", "level-zero disable anything report")];
        check(
            &["load", TRACE, "block-drain", end],
            &detach,
            &["flush 200, fills 10, lost 0, late 1"],
        )?;
    }
    Ok(())
}

#[test]
fn threads_may_be_killed_anywhere_in_the_library() -> Result<()> {
    let detach = [("DETACH", "level-zero anything unsubscribe disable flush flush done")];
    for end in ["exit", "ExitProcess"].repeat(8) {
        check(&["load", TRACE, "subscribe busy", end], &detach, &["done"])?;
    }
    Ok(())
}

#[test]
fn all_that_holds_with_the_tracing_layer_too() -> Result<()> {
    let layer = ("ZE_ENABLE_TRACING_LAYER", "1");
    let steps = ["load", "open callbacks enable come-and-go report"];
    check(&steps, &[layer], &["flush 0, fills 1200, lost 0, late 0"])?;
    for end in ["exit", "ExitProcess"] {
        let detach = ("DETACH", "anything disable flush done");
        check(&["load", TRACE, "busy", end], &[layer, detach], &["done"])?;
    }
    Ok(())
}

#[test]
fn exit_does_not_wait_for_a_thread_that_is_blocked_in_the_driver() -> Result<()> {
    check(&["load", TRACE, "block-append", "exit"], &[("DETACH", "flush done")], &["done"])
}

#[test]
fn our_threads_end_after_the_programs_last() -> Result<()> {
    for last in ["done", "disable done"] {
        for end in ["ExitThread", "TerminateThread"] {
            check(&["load", "callbacks enable", last, end], &[], &["done"])?;
        }
    }
    Ok(())
}

#[test]
fn our_threads_work_on_after_the_main_thread() -> Result<()> {
    // A thread of the device's would keep the process alive.
    let device = [("SOFT_DEVICE_ENGINE", "on_append")];
    check(&["load", "open callbacks enable worker", "ExitThread"], &device, &["delivered"])
}

#[test]
fn the_calls_of_an_ending_thread_are_recorded_and_leave_no_memory_behind() -> Result<()> {
    let steps = ["load", "open callbacks enable come-and-go report"];
    check(&steps, &[], &["flush 0, fills 1200, lost 0, late 0"])
}

#[test]
fn the_exceptions_of_either_compiler_are_caught_and_destroyed() -> Result<()> {
    let program = |name| Program::new(name).source("tests/windows/life/throwing.cpp").link_pti();
    for program in [
        program("throwing-msvc.exe").for_windows_msvc(),
        program("throwing-mingw.exe").for_windows(),
    ] {
        let setup = Setup::new(Pti::Ours, Driver::None).on_windows();
        let program = program.build()?;
        assert_eq!(outcome(&mut setup.command(&program)?)?.0, Some(0), "{program:?}");
    }
    Ok(())
}
