//! Paths, arguments and options.

use super::{STEPS, launcher, launcher_line, line};
use crate::sandbox::{Sandbox, Start, eventually, names_in};
use anyhow::Result;
use std::fs;
use workbench::{Driver, Pti, Setup, output_dir, prefix};

#[test]
fn paths_and_arguments_may_have_spaces_and_any_letters() -> Result<()> {
    let (sandbox, prefix) = (Sandbox::new()?, output_dir("windows-prefix é 日本")?);
    prefix::lay_out_for_windows(&prefix)?;
    fs::copy(STEPS[2..].replace('\\', "/"), sandbox.path("my prögram 語.exe"))?;
    let mut command = sandbox.program(prefix.join("bin/pti-trace.exe"))?;
    command.args(["run", "--captures", "kept ü 本", "-o", "ö 日 %r.csv", "my prögram 語"]);
    command.args([
        "open",
        "increment",
        "3",
        "print",
        "a \"ß\" 語\\",
        "spawn",
        &line("open scramble 1"),
    ]);
    assert!(command.end()?.clean().stdout.starts_with("a \"ß\" 語\\\r\n"));
    assert_eq!(sandbox.table("ö 日 0.csv")?.kernels(), "3 Increment, 1 Scramble");
    assert_eq!(names_in(&sandbox.path("kept ü 本"))?.len(), 2);
    Ok(())
}

#[test]
fn the_command_line_is_passed_on_as_it_was_written() -> Result<()> {
    let (sandbox, rest) = (Sandbox::new()?, r#"command-line  a="b c" "" ^& \"d"#);
    let whole = launcher_line(&format!("run --kernel \"x y\" -- {}", line(rest)))?;
    let stdout = sandbox.program(&*STEPS)?.args(["spawn", &whole]).end()?.ok().stdout;
    assert_eq!(stdout.lines().next(), Some(line(rest).as_str()));
    Ok(())
}

#[test]
fn the_folder_for_captures_may_end_as_a_shell_completes_it() -> Result<()> {
    for option in [r#"--captures "my caps\""#, r#"--captures="my caps\""#] {
        let (sandbox, steps) = (Sandbox::new()?, line(r#"open print "a\" b" command-line"#));
        let whole = launcher_line(&format!("run {option} {steps}"))?;
        let stdout = sandbox.program(&*STEPS)?.args(["spawn", &whole]).end()?.ok().stdout;
        assert_eq!(Vec::from_iter(stdout.lines()), ["a\" b", &steps, "status 0"]);
        assert_eq!(names_in(&sandbox.path("my caps"))?.len(), 1);
    }
    Ok(())
}

#[test]
fn a_name_that_windows_forbids_is_refused_before_the_run() -> Result<()> {
    for name in ["a?.json", "at12:30.csv", r"%r|\a.csv"] {
        let outcome = Sandbox::new()?.trace_steps(&format!("-o {name}"), "print ran")?.end()?;
        assert_eq!(outcome.code(125).says("Windows allows no").stdout, "");
    }
    Ok(())
}

#[test]
fn what_windows_lacks_is_refused_by_name() -> Result<()> {
    for option in ["--stacks", "--views communication"] {
        let outcome = Sandbox::new()?.trace_steps(option, "print ran")?.end()?.code(125);
        assert_eq!(outcome.says(&format!("{option} is not available on Windows")).stdout, "");
    }
    let help = Sandbox::new()?.program(launcher()?)?.args(["run", "--help"]).end()?.ok().stdout;
    assert!(help.contains("--stalls") && !help.contains("--stacks") && !help.contains("oneCCL"));
    Ok(())
}

#[test]
fn a_command_that_cannot_start_or_uses_no_gpu_is_explained() -> Result<()> {
    let sandbox = Sandbox::new()?;
    sandbox.trace("")?.arg("no-such-program").end()?.code(127).says("cannot run no-such-program");
    fs::write(sandbox.path("train.py"), "pass")?;
    sandbox.trace("")?.arg(r".\train.py").end()?.code(126).says("name its interpreter");
    sandbox.trace_steps("", "print a")?.end()?.clean().says("started Level Zero");
    Ok(())
}

#[test]
fn filters_counters_and_the_names_of_threads_work() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let options = "--exclude-kernel Incr --kernel-metrics ComputeBasic -o t.json --captures kept";
    let mut running =
        sandbox.trace_steps(options, "open increment 2 named-thread wörker await a")?.start()?;
    let has_kernel = || sandbox.report_of("kept").is_ok_and(|it| it.stdout.contains("1 kernel"));
    eventually("the kernel", has_kernel)?;
    running.input(b"\n")?;
    running.end()?.clean().says("Scramble").says("GpuTime");
    assert!(fs::read_to_string(sandbox.path("t.json"))?.contains("wörker"));
    Ok(())
}

#[test]
fn a_capture_opens_on_linux() -> Result<()> {
    let sandbox = Sandbox::new()?;
    sandbox.trace_steps("-o t.pticap", "open increment 3")?.end()?.clean();
    let linux = Setup::new(Pti::None, Driver::None).command(prefix::pti_trace()?)?;
    sandbox.adopt(linux).args(["report", "t.pticap", "-o", "t.csv"]).end()?.clean();
    assert_eq!(sandbox.table("t.csv")?.kernels(), "3 Increment");
    Ok(())
}
