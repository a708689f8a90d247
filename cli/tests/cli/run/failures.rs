//! Bad options are refused before the command runs, and a full disk costs the program nothing.

use super::sandbox::{Sandbox, Start, names_in};
use anyhow::Result;
use std::fs;
use std::os::unix::fs::symlink;
use workbench::{Driver, prefix};

#[test]
fn bad_options_are_refused_before_the_command_runs() -> Result<()> {
    let sandbox = Sandbox::new()?;
    fs::create_dir(sandbox.path("folder.csv"))?;
    fs::write(sandbox.path("file"), "")?;
    for (options, code, cause) in [
        ("--outptu t.csv", 2, "--output"),
        ("--views kernals", 2, "kernels, memory, sync"),
        ("--kernel=", 2, "not empty"),
        ("--delay soon", 2, "500ms"),
        ("--delay=-1", 2, "500ms"),
        ("--duration 0", 2, "above zero"),
        ("--metrics-interval 1ms", 2, "--metrics <GROUP>"),
        ("--metrics ComputeBasic --metrics-interval 10", 2, "write 10ms"),
        ("--metrics ComputeBasic --metrics-interval 1ns", 2, "10us at least"),
        ("--metrics Absent", 125, "choose from: ComputeBasic"),
        ("--metrics ComputeBasic,MemoryProfile", 125, "cannot be sampled together"),
        ("-o t.txt", 125, "must end in .pftrace"),
        ("-o %r/t.txt", 125, "must end in .pftrace"),
        ("-o absent/t.csv", 125, "cannot write absent/t.csv"),
        ("-o folder.csv", 125, "it is a folder"),
        ("-o %x.csv", 125, "unknown placeholder"),
        ("-o %q{ABSENT}.csv", 125, "ABSENT, which is not set"),
        ("--captures file", 125, "cannot make the folder"),
    ] {
        sandbox.script(options, "touch ran")?.end()?.code(code).says(cause);
        assert_eq!(sandbox.files()?, ["file", "folder.csv"], "{options}");
    }
    sandbox.run("")?.end()?.code(2).says("<COMMAND>");
    sandbox
        .script("", "")?
        .env("TMPDIR", sandbox.path("absent"))
        .end()?
        .code(125)
        .says("set TMPDIR");
    assert_eq!(names_in(sandbox.temporary.path())?, [""; 0]);
    Ok(())
}

#[test]
fn a_command_that_cannot_start_gives_a_shells_status_and_keeps_an_old_timeline() -> Result<()> {
    let sandbox = Sandbox::new()?;
    fs::write(sandbox.path("t.csv"), "old")?;
    sandbox.run("-o t.csv")?.arg("./absent").end()?.code(127).says("cannot run ./absent");
    sandbox.run("-o t.csv")?.arg("./t.csv").end()?.code(126).says("Permission denied");
    assert_eq!(fs::read(sandbox.path("t.csv"))?, b"old");
    Ok(())
}

#[test]
fn a_mistyped_command_gets_advice() -> Result<()> {
    let sandbox = Sandbox::new()?;
    fs::write(sandbox.path("script.py"), "")?;
    symlink("/bin/true", sandbox.path("my-app"))?;
    for (command, code, advice) in [
        ("my-app", 127, "write ./my-app"),
        ("./my-app --size=3", 127, "without quotes"),
        ("SIZE=3", 127, "set variables before"),
        ("./script.py", 126, "name its interpreter"),
    ] {
        sandbox.run("")?.arg(command).end()?.code(code).says(advice);
    }
    Ok(())
}

#[test]
fn the_captures_of_an_earlier_run_are_not_mixed_in() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let mut command = sandbox.steps("--captures kept", "open increment 1")?;
    command.end()?.clean();
    command.end()?.code(125).says("captures of an earlier run");
    assert_eq!(names_in(&sandbox.path("kept"))?.len(), 1);
    Ok(())
}

#[test]
fn a_broken_installation_names_the_missing_file() -> Result<()> {
    let folder = tempfile::tempdir_in(workbench::output_dir("run")?)?;
    prefix::lay_out(folder.path())?;
    fs::remove_dir_all(folder.path().join("lib/pti-trace"))?;
    let mut command = std::process::Command::new(folder.path().join("bin/pti-trace"));
    command.args(["run", "true"]).end()?.code(125).says("libpti_trace_agent.so is missing");
    Ok(())
}

#[test]
fn a_full_disk_under_the_timeline_keeps_summary_and_captures() -> Result<()> {
    let sandbox = Sandbox::new()?;
    symlink("/dev/full", sandbox.path("t.json"))?;
    for (own, given) in [(0, 125), (3, 3)] {
        let outcome = sandbox.steps("-o t.json", &format!("open increment 2 exit {own}"))?.end()?;
        let outcome = outcome.code(given).says("2 kernels").says("No space left on device");
        let kept = outcome.stderr.rsplit_once("the captures are kept in ").unwrap().1.trim_end();
        assert!(sandbox.report(&[kept])?.stdout.contains("2 kernels"));
    }
    Ok(())
}

/// A limit on the size of files stands for the disk. A write past it would also raise a signal.
#[test]
fn a_full_disk_under_the_capture_ends_the_trace_but_not_the_program() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let script = r#"ulimit -f 400; "$0" open increment 5000 sleep-ms 300 increment 5000 tiles"#;
    let outcome = sandbox.script("--captures kept", script)?.end()?.ok().says("Increment");
    let outcome = outcome.says("the trace ends early").says("File too large").lacks("warning");
    assert_eq!(outcome.stdout, "0 tiles\n");
    assert!(sandbox.report(&["kept"])?.stdout.contains("the trace ends early"));
    Ok(())
}

#[test]
fn a_process_that_cannot_make_its_capture_says_so_and_runs() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let script = r#"rmdir kept; "$0" open increment 1 tiles; mkdir kept"#;
    let outcome = sandbox.script("--captures kept", script)?.end()?.ok().says("is not traced");
    assert_eq!(outcome.stdout, "0 tiles\n");
    Ok(())
}

#[test]
fn the_manual_names_every_option() -> Result<()> {
    let page = fs::read_to_string(workbench::root().join("docs/pti-trace.md"))?;
    let help = crate::pti_trace(Driver::None)?.args(["run", "--help"]).end()?.ok().stdout;
    let options =
        help.split_whitespace().filter(|word| word.starts_with("--") && *word != "--help");
    let options: Vec<_> = options.collect();
    assert!(options.len() > 5, "{help}");
    for option in options {
        assert!([' ', '`'].iter().any(|end| page.contains(&format!("`{option}{end}"))), "{option}");
    }
    Ok(())
}
