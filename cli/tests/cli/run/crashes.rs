//! What was waited for over a second before a crash is in the trace.

use super::sandbox::{Sandbox, Start, eventually, names_in, state_of};
use anyhow::Result;
use libc::{SIGABRT, SIGKILL, SIGSEGV};
use std::os::unix::process::ExitStatusExt;

const WORK: &str = "open increment 500 transfer sleep-ms 1500";

#[test]
fn a_crash_keeps_the_trace_and_says_if_it_ends_early() -> Result<()> {
    for (crash, signal) in [("abort", SIGABRT), ("raise 11", SIGSEGV), ("raise 9", SIGKILL)] {
        let sandbox = Sandbox::new()?;
        let outcome = sandbox.steps("-o t.csv", &format!("{WORK} {crash}"))?.end()?;
        assert_eq!(outcome.status.signal(), Some(signal));
        let outcome = outcome.says("500 kernels, 2 transfers");
        assert_eq!(outcome.stderr.contains("may be missing"), signal == SIGKILL, "{outcome:#?}");
        assert_eq!(sandbox.table("t.csv")?.kernels(), "500 Increment");
    }
    Ok(())
}

#[test]
fn a_crash_after_a_failed_exec_is_still_a_crash() -> Result<()> {
    let outcome =
        Sandbox::new()?.steps("", "open failed-exec increment 1 sleep-ms 1500 raise 9")?.end()?;
    outcome.says("last records may be missing");
    Ok(())
}

#[test]
fn without_a_timeline_a_failed_run_keeps_its_captures() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let outcome = sandbox.steps("", &format!("{WORK} abort"))?.end()?;
    let kept = outcome.stderr.rsplit_once("the captures are kept in ").unwrap().1.trim_end();
    sandbox.report(&[kept, "-o", "t.csv"])?;
    assert_eq!(sandbox.table("t.csv")?.kernels(), "500 Increment");
    Ok(())
}

#[test]
fn killing_pti_trace_ends_the_command_and_leaves_the_captures() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let script = format!(r#"echo $$; exec "$0" {WORK} await sleep-ms 400000"#);
    let mut running = sandbox.script("", &script)?.start()?;
    let printed = running.printed("waiting")?;
    running.signal(SIGKILL);
    running.end()?;
    let pid = printed.lines().next().unwrap();
    eventually("the command's end", || matches!(state_of(pid), None | Some('Z')))?;
    let kept = sandbox.temporary.path().join(&names_in(sandbox.temporary.path())?[0]);
    sandbox.report(&[kept.to_str().unwrap(), "-o", "t.csv"])?.says("last records may be missing");
    assert_eq!(sandbox.table("t.csv")?.kernels(), "500 Increment");
    Ok(())
}
