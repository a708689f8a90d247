//! Inputs and outputs as users give them, and what a failure leaves behind.

use super::captures::{self, Capture, START};
use super::{Desk, FORMATS};
use anyhow::Result;
use pti_capture::{Call, Operation, OperationKind, Record, Sample};
use std::fs;
use std::os::unix::fs::PermissionsExt;

#[test]
fn a_capture_counts_once_however_it_is_named() -> Result<()> {
    let (whole, early) = (captures::kernels(3).finish(), captures::kernels(2).unfinished());
    let desk =
        Desk::with(&[("my run/a.PTICAP", &whole), ("my run/notes.txt", b"hi"), ("early", &early)])?;
    let once = desk.run("report 'my run/a.PTICAP'")?.stdout;
    assert!(once.contains("3 kernels"), "{once}");
    let again = desk.run("ln -s 'my run/a.PTICAP' link; report 'my run/' link ./link")?;
    assert_eq!((&again.stdout, again.stderr.as_str()), (&once, ""));
    let copied = desk.run("report early link")?;
    assert_eq!(
        (copied.stdout, copied.stderr.as_str()),
        (once, "pti-trace: warning: early is left out, as a copy of link\n")
    );
    Ok(())
}

#[test]
fn a_broken_capture_gives_its_whole_records_and_a_warning() -> Result<()> {
    let killed = captures::kernels(3).unfinished();
    let damaged = [&killed[..], &[0; 100]].concat();
    let damage =
        format!("a is damaged from byte {} on; the records before that are used", killed.len());
    for (bytes, kernels, warning) in [
        (
            &killed[..],
            3,
            "app (pid 100 on node) crashed, was killed or still runs, so its last records may be missing",
        ),
        (&killed[..killed.len() - 1], 2, "a is cut off; its whole records are used"),
        (&killed[..15], 0, "a is cut off; its whole records are used"),
        (&damaged, 3, &damage),
    ] {
        let desk = Desk::with(&[("a", bytes)])?;
        let stderr = desk.run("report a -o a.csv")?.stderr;
        assert_eq!(stderr, format!("pti-trace: warning: {warning}\npti-trace: wrote a.csv\n"));
        let table = desk.read("a.csv")?;
        assert_eq!(table.matches("\nkernel,").count(), kernels);
        assert!(table.contains(warning), "{table}");
    }
    Ok(())
}

#[test]
fn what_is_no_capture_is_refused_and_the_output_kept() -> Result<()> {
    let good = captures::kernels(1).finish();
    let newer = [&good[..8], &[2], &good[9..]].concat();
    let desk = Desk::with(&[
        ("good", &good),
        ("newer", &newer),
        ("empty", b""),
        ("out.json", b"{}"),
        ("folder/x", b""),
    ])?;
    for (inputs, message) in [
        (
            "good out.json",
            "cannot read out.json: it is not a capture of pti-trace; `run -o NAME.pticap` keeps one",
        ),
        (
            "newer",
            "cannot read newer: it has format version 2, and this pti-trace reads up to 1: use a newer one",
        ),
        ("good gone", "cannot read gone: No such file or directory (os error 2)"),
        (
            "/dev/null",
            "cannot read /dev/null: it is not a regular file, and a capture is read several times",
        ),
        ("empty", "empty is empty"),
        ("folder", "folder has no .pticap file"),
    ] {
        assert_eq!(desk.error(&format!("report {inputs} -o out.json"))?, message);
        assert_eq!(desk.read("out.json")?, "{}");
    }
    assert_eq!(desk.run("report good empty")?.stderr, "pti-trace: warning: empty is empty\n");
    Ok(())
}

#[test]
fn a_bad_output_is_refused_before_any_work() -> Result<()> {
    let capture = captures::kernels(1).finish();
    let desk = Desk::with(&[("a.json", &capture), ("folder.csv/x", b"")])?;
    for (output, cause) in [
        (
            "a.txt",
            "the name must end in .pftrace (Perfetto), .json (Chrome trace), .csv or .pticap (the capture)",
        ),
        ("./a.json", "it is a capture, which would be lost"),
        ("folder.csv", "it is a folder"),
        ("new.csv/", "it is a folder"),
        ("gone/a.csv", "No such file or directory (os error 2)"),
    ] {
        let printed = desk.ends_with(&format!("report a.json -o {output}"), 1)?;
        assert_eq!(
            printed.stdout + &printed.stderr,
            format!("pti-trace: error: cannot write {output}: {cause}\n")
        );
    }
    assert_eq!(fs::read(desk.path("a.json"))?, capture);
    Ok(())
}

#[test]
fn a_full_disk_is_an_error_that_destroys_nothing() -> Result<()> {
    for format in FORMATS {
        let old = format!("old.{format}");
        let desk = Desk::with(&[("a", &captures::kernels(100).finish()), (&old, b"old")])?;
        let error = desk.error(&format!("trap '' XFSZ; ulimit -f 1; report a -o {old}"))?;
        assert_eq!(error, format!("cannot write {old}: File too large (os error 27)"));
        desk.ends_with(
            &format!("ulimit -c 0; ulimit -f 1; report a -o {old}; exit $?"),
            128 + libc::SIGXFSZ,
        )?;
        assert_eq!((desk.read(&old)?.as_str(), desk.files()?), ("old", vec!["a".into(), old]));

        let error =
            desk.error(&format!("ln -s /dev/full full.{format}; report a -o full.{format}"))?;
        assert_eq!(
            error,
            format!("cannot write full.{format}: No space left on device (os error 28)")
        );
    }
    let error =
        Desk::with(&[("a", &captures::kernels(1).finish())])?.error("report a > /dev/full")?;
    assert_eq!(error, "cannot print the summary: No space left on device (os error 28)");
    Ok(())
}

#[test]
fn an_output_keeps_its_link_and_its_permissions() -> Result<()> {
    let desk = Desk::with(&[("a", &captures::kernels(1).finish()), ("kept/old", b"old")])?;
    desk.run("umask 022; chmod 640 kept/old; ln -s kept/old link.CSV; report a -o link.CSV && report a -o NEW.Json")?;
    assert!(
        desk.read("kept/old")?.starts_with("kind,name,") && desk.read("NEW.Json")?.starts_with('{')
    );
    for (file, mode) in [("kept/old", 0o640), ("NEW.Json", 0o644)] {
        assert_eq!(fs::metadata(desk.path(file))?.permissions().mode() & 0o777, mode);
    }
    Ok(())
}

#[test]
fn a_closed_pipe_does_not_stop_the_output() -> Result<()> {
    let desk = Desk::with(&[("a", &captures::kernels(1).unfinished())])?;
    let (_, closed) = std::io::pipe()?;
    assert!(
        desk.shell("report a -o a.csv")
            .stdout(closed.try_clone()?)
            .stderr(closed)
            .status()?
            .success()
    );
    assert!(desk.read("a.csv")?.contains("\nkernel,k0,"));
    Ok(())
}

#[test]
fn absurd_records_are_survived() -> Result<()> {
    let mut capture = Capture::new("", None);
    let extremes = [0, 1, START, u64::MAX];
    for (start, duration) in itertools::iproduct!(extremes, extremes) {
        for (kind, id) in
            [(OperationKind::Kernel as i32, 1), (OperationKind::Copy as i32, 0), (99, u32::MAX)]
        {
            let (name, queue, thread, since_submit) = (id, id, id, Some(duration));
            let operation = Operation {
                kind,
                name,
                queue,
                thread,
                start,
                duration,
                since_submit,
                ..Operation::default()
            };
            capture.add(Record::Operation(Operation { bytes: u64::MAX, source: 99, ..operation }));
            capture.add(Record::Call(Call {
                kind,
                name,
                thread,
                start,
                duration,
                ..Call::default()
            }));
            capture.add(Record::Sample(Sample { set: id, time: start, values: vec![1.0] }));
        }
    }
    let desk = Desk::with(&[("a", &capture.finish())])?;
    for format in FORMATS {
        assert!(
            desk.run(&format!("report a -o a.{format}"))?
                .stdout
                .contains("16 kernels, 16 transfers, 48 calls")
        );
    }
    assert_eq!(desk.read("a.csv")?.lines().count(), 1 + 2 * 48);
    Ok(())
}
