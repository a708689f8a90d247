//! The `pti-trace` that pip puts on the `PATH` behaves as the real one, which it starts.

use super::installed::{WHEEL, device, printed};
use anyhow::Result;
use std::io::{BufRead, BufReader, Read};
use std::os::unix::process::CommandExt;
use std::process::Stdio;
use workbench::{root, windows};

#[test]
fn the_cases_of_the_launcher_pass() -> Result<()> {
    let cases = windows::path(root().join("tests/windows/dist/programs/launcher.py"));
    printed(device().command(WHEEL.python())?.arg(cases)).map(drop)
}

#[test]
fn ctrl_c_is_left_to_the_command() -> Result<()> {
    let lines = "import sys, time
try: print('ready', flush=True); time.sleep(60)
except KeyboardInterrupt: time.sleep(1); print('interrupted'); sys.exit(7)";
    let mut command = device().command(WHEEL.0.join("Scripts/pti-trace.exe"))?;
    command.args(["run", &windows::path(WHEEL.python()), "-c", lines]);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.process_group(0).spawn()?;
    let (mut output, mut said) = (BufReader::new(child.stdout.take().unwrap()), String::new());
    output.read_line(&mut said)?;
    // SAFETY: it takes no pointers. The child leads the group, and has not been reaped.
    assert_eq!(unsafe { libc::killpg(child.id() as i32, libc::SIGINT) }, 0);
    output.read_to_string(&mut said)?;
    assert_eq!((&*said, child.wait()?.code()), ("ready\r\ninterrupted\r\n", Some(7)));
    Ok(())
}
