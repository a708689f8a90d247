//! The shipped `pti-trace`, on a program that knows nothing of PTI.

use crate::installed::{PREFIX, WHEEL, scratch};
use crate::run::{build, on_device};
use anyhow::Result;
use std::{fs, path::Path, process::Command};
use workbench::process::stdout_of;

fn traces_a_program(name: &str, pti_trace: &Path, installation: &Path) -> Result<()> {
    let folder = scratch(name)?;
    let (program, timeline) = (folder.join("plain"), folder.join("plain.csv"));
    build(&program, "samples/plain/plain.c", "samples/workload.spvasm", &[])?;
    let mut command = on_device(pti_trace)?;
    let script = r#""$0" && cat /proc/$$/maps"#;
    command.args(["run", "-o"]).arg(&timeline).args(["sh", "-c", script]).arg(program);
    let stdout = stdout_of(&mut command)?;
    assert!(stdout.starts_with("Results are correct\n"), "{stdout}");
    assert!(stdout.contains(installation.to_str().unwrap()), "{stdout}");
    let timeline = fs::read_to_string(timeline)?;
    assert_eq!(timeline.matches("\nkernel,Scramble,").count(), 10, "{timeline}");

    // The wheel's launcher is a Python program, which must leave no mark.
    let state = |launcher: &str| {
        let script = format!("{launcher} sh -c 'grep ^SigIgn /proc/self/status; echo $LC_CTYPE'");
        let mut shell = Command::new("sh");
        shell.env_remove("LC_ALL").env_remove("LC_CTYPE").env("LANG", "C");
        stdout_of(shell.args(["-c", &script]).arg(pti_trace))
    };
    assert_eq!(state(r#""$0" run"#)?, state("")?);
    Ok(())
}

#[test]
fn that_of_the_tarball_traces_a_program() -> Result<()> {
    traces_a_program("tarball-trace", &PREFIX.join("bin/pti-trace"), &PREFIX)
}

#[test]
fn that_of_the_wheel_traces_a_program() -> Result<()> {
    traces_a_program("wheel-trace", &WHEEL.0.join("bin/pti-trace"), &WHEEL.0)
}
