//! A process that another one of the command terminates keeps its records, and has not crashed.

use super::children::through_pipes;
use super::line;
use crate::sandbox::{Sandbox, Start};
use anyhow::Result;
use std::fs;
use workbench::windows;

/// The steps of a process that works, says so, and waits for its end.
const VICTIM: &str = "open increment 300 set done wait never";

#[test]
fn each_way_to_end_a_child_keeps_its_records() -> Result<()> {
    for (start, end) in [
        ("leave-behind", "kill-child"),
        ("leave-behind", "kill-with 0x1 follow-child"),
        ("start-in-job", "kill-job"),
        ("start-in-job", "exit 0"),
        ("start-in-job", "TerminateProcess 0"),
    ] {
        let sandbox = Sandbox::new()?;
        let mut command = sandbox.trace_steps("-o t.csv", start)?;
        command.args([&line(VICTIM), "wait", "done"]).args(end.split(' '));
        command.end()?.lacks("warning").lacks("crash");
        assert_eq!(sandbox.table("t.csv")?.kernels(), "300 Increment", "{end}");
    }
    Ok(())
}

#[test]
fn a_child_that_survives_the_attempt_is_traced_on() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let mut command = sandbox.trace_steps("-o t.csv", "leave-behind")?;
    command.arg(line("open increment 3 set done wait tried scramble 2"));
    command.args("wait done kill-with 0x1000 set tried follow-child".split(' '));
    assert_eq!(command.end()?.clean().stdout.trim(), "error 5");
    assert_eq!(sandbox.table("t.csv")?.kernels(), "3 Increment, 2 Scramble");
    Ok(())
}

#[test]
fn python_may_end_a_pool_and_the_launcher_of_a_virtual_environment() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let mut make = sandbox.program(windows::python()?)?;
    through_pipes(make.args(["-B", "-m", "venv", "--without-pip", "env"]))?.ok();
    fs::write(sandbox.path("terminate.py"), include_str!("terminate.py"))?;
    let mut command = sandbox.trace("-o t.csv")?;
    command.args([r"env\Scripts\python", "-B", "terminate.py"]);
    command.arg(windows::path(windows::loader()?.join("ze_loader.dll")));
    through_pipes(&mut command)?.ok().lacks("warning").lacks("crash");
    let table = sandbox.table("t.csv")?;
    assert_eq!(table.0.iter().filter(|row| row["name"] == "zeDriverGet").count(), 6);
    Ok(())
}
