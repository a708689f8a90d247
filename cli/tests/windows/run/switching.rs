//! Pausing, resuming and stopping.

use super::{launcher_line, line};
use crate::sandbox::{Outcome, Running, Sandbox, Start, names_in};
use anyhow::Result;
use workbench::{prefix, windows};

fn control(sandbox: &Sandbox, action: &str) -> Result<Outcome> {
    sandbox.with_own_tmp()?.args(["leave-behind", &launcher_line(action)?, "follow-child"]).end()
}

/// Starts a run that only this sandbox's commands see. Its parent then takes the steps of `then`.
fn start_run(sandbox: &Sandbox, options: &str, steps: &str, then: &str) -> Result<Running> {
    let run = launcher_line(&format!("run {options} {}", line(steps)))?;
    sandbox.with_own_tmp()?.args(["leave-behind", &run]).args(then.split_whitespace()).start()
}

#[test]
fn another_shell_resumes_pauses_and_stops() -> Result<()> {
    let sandbox = Sandbox::new()?;
    control(&sandbox, "pause")?.code(1).says("you have no `pti-trace run`").says("TMP is");
    let steps = "open increment 1 await A increment 10 await B increment 100 await C scramble 2 \
                 await D scramble 20 exit 3";
    let mut running = start_run(&sandbox, "--start-paused -o t.csv", steps, "follow-child")?;
    for (point, action) in [("A", "resume"), ("B", "pause"), ("C", "resume"), ("D", "stop")] {
        running.printed(point)?;
        control(&sandbox, action)?.ok().lacks("missing");
        if action == "stop" {
            assert_eq!(sandbox.table("t.csv")?.kernels(), "10 Increment, 2 Scramble");
        }
        running.input(b"\n")?;
    }
    running.end()?.code(3).says("12 kernels").lacks("warning");
    assert_eq!(names_in(sandbox.temporary.path())?, [""; 0]);
    Ok(())
}

#[test]
fn several_runs_are_listed_and_a_killed_one_is_forgotten() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let mut first =
        start_run(&sandbox, "", "open print one sleep-ms 600000", "await parent kill-child")?;
    let mut second = start_run(&sandbox, "", "open await two", "follow-child")?;
    first.printed("one").and(second.printed("two"))?;
    control(&sandbox, "pause")?.code(1).says("2 runs").says("print one").says("await two");
    first.end()?.ok();
    control(&sandbox, "pause")?.ok().says("paused");
    second.end()?.ok();
    Ok(())
}

#[test]
fn the_variable_switches_the_recording() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let steps = "open increment 1 putenv PTI_ENABLE_COLLECTION=1 increment 10 \
                 putenv PTI_ENABLE_COLLECTION=0 increment 100 putenv pti_enable_collection=1 \
                 scramble 2 putenv PTI_ENABLE_COLLECTION= scramble 20";
    sandbox.trace_steps("--start-paused -o t.csv", steps)?.end()?.clean();
    assert_eq!(sandbox.table("t.csv")?.kernels(), "10 Increment, 2 Scramble");
    Ok(())
}

#[test]
fn a_named_range_switches_the_recording() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let mut command =
        sandbox.trace_steps("--capture-range step --capture-count 2 -o t.csv", "load")?;
    command.arg(windows::path(prefix::windows()?.join("bin/pti_view-1.dll")));
    let steps = "push step open increment 1 pop increment 10 push step scramble 2 pop \
                 push step scramble 20 pop";
    command.args(steps.split_whitespace()).end()?.clean();
    assert_eq!(sandbox.table("t.csv")?.kernels(), "1 Increment, 2 Scramble");
    Ok(())
}

#[test]
fn nothing_is_recorded_during_the_delay_or_after_the_duration() -> Result<()> {
    for (options, steps, kernels) in [
        ("--delay 1h", "open increment 3", ""),
        ("--delay 1ms", "sleep-ms 50 open increment 3", "3 Increment"),
        ("--duration 1ms", "sleep-ms 50 open increment 3", ""),
    ] {
        let sandbox = Sandbox::new()?;
        sandbox.trace_steps(&format!("{options} -o t.csv"), steps)?.end()?.clean();
        assert_eq!(sandbox.table("t.csv")?.kernels(), kernels, "{options}");
    }
    Ok(())
}
