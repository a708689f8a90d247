//! The agent reaches every process of the command, and the user is told of one that it does not.

use super::{STEPS, line};
use crate::sandbox::{Outcome, Sandbox, Start, eventually, names_in};
use anyhow::Result;
use std::fs;
use std::process::{Command, Stdio};
use workbench::{output_dir, prefix, windows};

#[test]
fn children_and_their_children_are_traced() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let mut command = sandbox.trace_steps("-o t.csv", "open increment 1")?;
    command.args(["spawn", &line("open increment 10 exit 3")]);
    command.args(["spawn-suspended", &line("open increment 100")]);
    command.args(["system", &line("open increment 1000")]);
    let stdout = command.end()?.clean().stdout;
    assert_eq!(Vec::from_iter(stdout.lines()), ["status 0x3", "status 0"]);
    let table = sandbox.table("t.csv")?;
    assert_eq!(table.kernels(), "1111 Increment");
    assert_eq!(table.distinct("kernel", "pid").len(), 4);
    Ok(())
}

#[test]
fn a_batch_file_is_found_without_its_extension() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let script = ["@echo off", &line("open increment %1"), &line("open scramble 2"), "exit /b 5"];
    fs::write(sandbox.path("my job.bat"), script.join("\r\n"))?;
    sandbox.trace("-o t.csv")?.args(["my job", "4"]).end()?.code(5).lacks("warning");
    assert_eq!(sandbox.table("t.csv")?.kernels(), "4 Increment, 2 Scramble");
    Ok(())
}

/// Under Wine, Python takes no files as its standard streams.
pub fn through_pipes(command: &mut Command) -> Result<Outcome> {
    let output = command.stdin(Stdio::piped()).output()?;
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|it| String::from_utf8_lossy(&it).into());
    Ok(Outcome { status: output.status, stdout, stderr })
}

#[test]
fn the_python_of_a_virtual_environment_is_traced_with_its_workers() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let mut make = sandbox.program(windows::python()?)?;
    through_pipes(make.args(["-B", "-m", "venv", "--without-pip", "my énv"]))?.ok();
    let launcher = fs::read(sandbox.path("my énv/Scripts/python.exe"))?;
    assert!(launcher != fs::read(windows::python()?)?, "it is the interpreter itself");
    fs::write(sandbox.path("pool.py"), include_str!("pool.py"))?;
    let mut command = sandbox.trace("-o t.csv")?;
    command.args([r"my énv\Scripts\python", "-B", "pool.py"]);
    command.arg(windows::path(windows::loader()?.join("ze_loader.dll"))).arg(&*STEPS);
    through_pipes(&mut command)?.code(4).lacks("warning");
    let table = sandbox.table("t.csv")?;
    assert_eq!(table.kernels(), "6 Increment");
    let column = |name| table.0.iter().map(move |row| &row[name]);
    assert_eq!(column("name").filter(|name| *name == "zeDriverGet").count(), 3);
    Ok(())
}

#[test]
fn a_child_without_the_variables_runs_and_is_named() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let mut command = sandbox.trace_steps("--captures kept", "open increment 1")?;
    let outcome = command.args(["spawn-bare", "cmd /c exit 6"]).end()?.ok();
    assert_eq!(outcome.says("cmd.exe (pid").says("is not traced").stdout.trim(), "status 0x6");
    assert_eq!(names_in(&sandbox.path("kept"))?.len(), 1);
    Ok(())
}

#[test]
fn the_program_runs_if_the_agent_or_the_library_cannot_be_loaded() -> Result<()> {
    for (file, said) in [
        ("lib/pti-trace/pti_trace_agent.dll", "the agent did not start in it"),
        ("bin/pti_view-1.dll", "Tracing failed to start"),
    ] {
        let (sandbox, prefix) = (Sandbox::new()?, output_dir("windows-prefix-damaged")?);
        prefix::lay_out_for_windows(&prefix)?;
        fs::remove_file(prefix.join(file))?;
        fs::write(prefix.join(file), "no DLL")?;
        let mut command = sandbox.program(prefix.join("bin/pti-trace.exe"))?;
        command.args(["run", &*STEPS]).args([
            "open",
            "increment",
            "2",
            "print",
            "done",
            "exit",
            "3",
        ]);
        assert_eq!(command.end()?.code(3).says(said).stdout.trim(), "done");
    }
    Ok(())
}

#[test]
fn a_process_that_outlives_the_command_runs_on() -> Result<()> {
    for way in ["leave-behind", "break-away"] {
        let sandbox = Sandbox::new()?;
        let mut command = sandbox.trace_steps("--captures kept", way)?;
        command.args([&line("set started await waiting open increment 2"), "wait", "started"]);
        let mut running = command.start()?;
        eventually("the end", || matches!(running.child.try_wait(), Ok(Some(_))))?;
        running.end()?.ok().says("still running");
        let report = || sandbox.report_of("kept");
        eventually("the kernels", || report().is_ok_and(|it| it.stdout.contains("2 kernels")))?;
    }
    Ok(())
}
