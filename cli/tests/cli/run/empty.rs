//! A trace that is empty, or lacks records, says why.

use super::sandbox::{STEPS, Sandbox, Start};
use anyhow::Result;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use workbench::{Driver, Program};

const RAN_NONE: &str = "The program ran none";

#[test]
fn no_process_started_level_zero() -> Result<()> {
    let sandbox = Sandbox::new()?;
    for script in ["true", r#"env -u LD_PRELOAD "$0" open increment 1"#] {
        let outcome = sandbox.script("-o t.csv", script)?.end()?.ok();
        outcome.says("no process of the command started Level Zero").says("loses its environment");
        assert_eq!(sandbox.table("t.csv")?.kinds(), "");
    }
    Ok(())
}

#[test]
fn the_agent_cannot_be_loaded() -> Result<()> {
    let sandbox = Sandbox::new()?;
    fs::write(sandbox.path("main.c"), "int main(void) { return 0; }")?;
    let program = |name| Program::new(name).source(sandbox.path("main.c"));
    let linked_statically = program("run-static").flag("-static").build()?;
    sandbox.run("")?.arg(linked_statically).end()?.ok().says("is linked statically");
    let setuid = program("run-setuid").build()?;
    fs::set_permissions(&setuid, Permissions::from_mode(0o4700))?;
    let outcome = sandbox.run("")?.arg(&setuid).end();
    fs::remove_file(setuid)?;
    outcome?.ok().says("is setuid");
    Ok(())
}

#[test]
fn there_is_no_driver() -> Result<()> {
    let sandbox = Sandbox::new()?;
    for options in ["", "--metrics ComputeBasic"] {
        let outcome = sandbox.run_on(Driver::None, options)?.arg(&*STEPS).arg("open").end()?;
        outcome
            .code(1)
            .says("could not start Level Zero")
            .says("pti-trace doctor")
            .lacks(RAN_NONE)
            .lacks("crashed");
    }
    Ok(())
}

#[test]
fn the_program_ran_nothing() -> Result<()> {
    Sandbox::new()?.steps("", "open close")?.end()?.ok().says(RAN_NONE);
    Ok(())
}

#[test]
fn the_options_left_everything_out() -> Result<()> {
    for (options, steps, reason) in [
        ("--views memory,driver", "increment 1", "--views leaves out the kernels"),
        ("--views kernels", "transfer", "--views leaves out the copies and fills"),
        ("--kernel Absent", "increment 1", "--kernel or --exclude-kernel left"),
        ("--kernel Absent", "increment 1 transfer", "--kernel or --exclude-kernel left"),
        ("--exclude-kernel Inc", "increment 1", "--kernel or --exclude-kernel left"),
        ("--delay 1h", "increment 1", "--delay and --duration"),
        ("--duration 1ns", "increment 1", "--delay and --duration"),
    ] {
        let outcome = Sandbox::new()?.steps(options, &format!("open {steps}"))?.end()?;
        outcome.ok().says(reason).lacks("Increment").lacks(RAN_NONE);
    }
    Ok(())
}

#[test]
fn lost_records_are_counted_with_their_reason() -> Result<()> {
    let sandbox = Sandbox::new()?;
    // The pause spreads the losses over two writes of the capture.
    let outcome = sandbox.steps("", "open several increment 1 sleep-ms 300 several")?.end()?.ok();
    outcome.says("Increment 1 ").says("2 records lost: Level Zero cannot time the parts");

    let mut command = sandbox.steps("", "open increment 3")?;
    let outcome = command.env("SOFT_DEVICE_FAIL", "zeEventPoolCreate:0:0x70000002").end()?.ok();
    outcome.says("3 records lost: A driver call needed for timing failed").lacks(RAN_NONE);
    Ok(())
}

#[test]
fn operations_that_are_unfinished_at_the_end_count_as_lost() -> Result<()> {
    for end in ["exit 0", "_exit"] {
        let sandbox = Sandbox::new()?;
        let mut command = sandbox.steps("", &format!("open unawaited unawaited {end}"))?;
        let outcome = command.env("SOFT_DEVICE_KERNEL_NS", "600000000000").end()?.ok();
        outcome.says("2 records lost: The process ended while operations").lacks(RAN_NONE);
    }
    Ok(())
}
