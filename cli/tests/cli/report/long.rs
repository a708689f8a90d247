//! Long captures: memory and progress.

use super::captures::{self, Capture, START};
use super::{Desk, FORMATS};
use anyhow::Result;
use pti_capture::*;
use std::fs::File;
use std::os::unix::fs::symlink;
use workbench::process::stdout_of;

/// Kernels of a microsecond that start every two, and whose launching calls have no record.
fn write_kernels(file: File, count: u64) -> Result<()> {
    let mut writer = Writer::new(file, Process { pid: 1, start: START, ..Process::default() })?;
    writer.write(&Record::Device(Device { id: 1, ..Device::default() }))?;
    writer.write(&Record::Queue(Queue { id: 1, device: 1, ..Queue::default() }))?;
    let kernel = Operation {
        kind: OperationKind::Kernel.into(),
        name: writer.name(b"step")?,
        queue: 1,
        thread: 1,
        duration: 1_000,
        since_submit: Some(500),
        ..Operation::default()
    };
    for n in 1..=count {
        writer.write(&Record::Operation(Operation { start: START + n * 2_000, ..kernel }))?;
    }
    writer.write(&Record::End(End::default()))?;
    Ok(writer.flush()?)
}

#[test]
fn memory_does_not_grow_with_the_records() -> Result<()> {
    const KERNELS: u64 = 2_500_000;
    const LIMIT_KIB: u64 = 160 << 10;
    const { assert!(KERNELS * size_of::<Operation>() as u64 > LIMIT_KIB * 1024 * 3 / 2) };
    let desk = Desk::with(&[])?;
    write_kernels(File::create(desk.path("long"))?, KERNELS)?;
    // The tests' own build is not optimised.
    symlink(workbench::built::package("pti-trace")?.join("pti-trace"), desk.path("pti-trace"))?;
    for format in FORMATS {
        symlink("/dev/null", desk.path(&format!("out.{format}")))?;
        let line = format!("ulimit -d {LIMIT_KIB}; ./pti-trace report long -o out.{format}");
        let text = desk.run(&line)?.stdout;
        assert!(text.contains("2,500,000  2.50 s  2.50 s  5.00 s  50.0%\n"), "{text}");
    }
    let error = desk.error("TMPDIR=gone ./pti-trace report long")?;
    assert!(error.starts_with("cannot use a temporary file; TMPDIR chooses its folder"), "{error}");
    Ok(())
}

#[test]
fn progress_shows_on_a_terminal_only() -> Result<()> {
    let mut long = Capture::new("node", None);
    for _ in 0..20 {
        long.add(Record::Name(Name { id: 9, text: vec![b'x'; 1 << 20] }));
    }
    let desk = Desk::with(&[("long", &long.finish()), ("short", &captures::kernels(1).finish())])?;
    let on_terminal = |capture| {
        let spawn = "import pty, sys; pty.spawn(sys.argv[1:])";
        stdout_of(
            &mut desk.shell(&format!("TERM=xterm python3 -c '{spawn}' \"$0\" report {capture}")),
        )
    };
    assert!(on_terminal("long")?.contains("Reading"));
    assert!(on_terminal("short")?.starts_with("app (pid"));
    assert_eq!(desk.run("TERM=xterm report long")?.stderr, "");
    Ok(())
}

#[test]
fn a_timeline_that_is_too_large_for_its_viewer_gets_a_warning() -> Result<()> {
    let desk = Desk::with(&[])?;
    write_kernels(File::create(desk.path("long"))?, 1_000_000)?;
    symlink(workbench::built::package("pti-trace")?.join("pti-trace"), desk.path("pti-trace"))?;
    let said = desk.run("./pti-trace report long -o out.json")?.stderr;
    let megabytes = (desk.path("out.json").metadata()?.len() as f64 / 1e6).round();
    let warning = format!(
        "warning: out.json: at {megabytes} MB it may be too large for chrome://tracing: open it in"
    );
    assert!(said.contains(&warning), "{megabytes} MB: {said}");
    Ok(())
}
