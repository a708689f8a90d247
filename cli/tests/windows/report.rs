//! `report` and `diff` say on Windows what they say on Linux, and take paths as its users type them.

use crate::captures::{self, Capture, START};
use crate::said::Said;
use anyhow::Result;
use pti_capture::{End, Frame, Module, Operation, Record, Stack};
use std::process::{Command, Stdio};
use std::{fs, path::Path, thread, time::Duration};
use tempfile::TempDir;
use workbench::{prefix, process::stdout_of, windows};

fn desk(files: &[(&str, Vec<u8>)]) -> Result<TempDir> {
    let desk = tempfile::tempdir_in(workbench::output_dir("windows-report")?)?;
    for (name, bytes) in files {
        let file = desk.path().join(name);
        fs::create_dir_all(file.parent().expect("it is on the desk"))?;
        fs::write(file, bytes)?;
    }
    Ok(desk)
}

fn pti_trace(desk: &Path) -> Result<Command> {
    let mut command = windows::wine(prefix::windows()?.join("bin/pti-trace.exe"))?;
    command.current_dir(desk).env_remove("COLUMNS");
    Ok(command)
}

/// Runs a line in the command prompt, which passes its quotes on as they are.
fn typed(desk: &Path, arguments: &str) -> Result<Said> {
    let program = windows::path(prefix::windows()?.join("bin/pti-trace.exe"));
    fs::write(desk.join("line.bat"), format!("@\"{program}\" {arguments}\r\n"))?;
    Said::by(windows::wine("cmd")?.current_dir(desk).args(["/c", "line.bat"]))
}

/// A process on Windows that crashed. Its kernels come from Python, from C++ and from SYCL's line.
fn from_windows() -> Vec<u8> {
    let mut capture = Capture::new("laptop", None);
    capture.process.command[0] = r"C:\Users\Jörg\my app.exe".into();
    let path = br"C:\Windows\System32\ZE_LOADER.DLL".into();
    capture.add(Record::Module(Module { id: 1, path, ..Module::default() }));
    for (id, caller, module, file) in [
        (1, 0, 0, r"C:\Users\Jörg\solve.py"),
        (2, 1, 0, r"C:\Python312\Lib\contextlib.py"),
        (3, 2, 0, r"D:\venv\lib\site-packages\torch\nn.py"),
        (4, 0, 0, r"\\server\share\main.cpp"),
        (5, 4, 0, r"C:\Program Files (x86)\Intel\oneAPI\2026.0\include\sycl\queue.hpp"),
        (6, 5, 1, r"C:\build\loader.cpp"),
    ] {
        let (file, function) = (capture.name(file), capture.name("f"));
        capture.add(Record::Frame(Frame {
            id,
            caller,
            function,
            file,
            line: 17,
            module,
            offset: 0,
        }));
    }
    capture.add(Record::Stack(Stack { id: 1, python: 3, native: 0 }));
    capture.add(Record::Stack(Stack { id: 2, python: 0, native: 6 }));
    capture.kernel("Größe", 0, 1000).stack = 1;
    capture.kernel("Native", 2000, 1000).stack = 2;
    capture.add(Record::End(End { time: START + 4000, unfinished: 0, signal: 0xC000_0005 }));
    capture.unfinished()
}

#[test]
fn both_systems_print_and_write_the_same_of_a_capture_from_either() -> Result<()> {
    let stored = fs::read(workbench::root().join("cli/capture/tests/version-1.pticap"))?;
    let files =
        [("w.pticap", from_windows()), ("l.pticap", captures::awkward()), ("1.pticap", stored)];
    let desks = [desk(&files)?, desk(&files)?];
    for line in [
        "report --all w.pticap -o a.pftrace",
        "report --all l.pticap 1.pticap -o a.json",
        "report --format json w.pticap l.pticap -o a.csv",
        "report w.pticap 1.pticap -o a.pticap",
        "diff --all w.pticap l.pticap",
    ] {
        let mut linux = Command::new(env!("CARGO_BIN_EXE_pti-trace"));
        linux.current_dir(desks[0].path()).env_remove("COLUMNS");
        let linux = Said::by(linux.args(line.split(' ')))?;
        let windows = Said::by(pti_trace(desks[1].path())?.args(line.split(' ')))?;
        assert_eq!(windows.ends_with(0).stdout, linux.ends_with(0).stdout, "{line}");
        assert_eq!(windows.stderr, linux.stderr, "{line}");
    }
    let mut diff = Command::new("diff");
    stdout_of(diff.arg("-r").args(desks.each_ref().map(TempDir::path))).map(drop)
}

#[test]
fn the_paths_and_the_crash_of_a_process_on_windows_are_understood() -> Result<()> {
    let desk = desk(&[("w.pticap", from_windows())])?;
    let said = Said::by(pti_trace(desk.path())?.args(["report", "w.pticap", "--table=lines"]))?;
    said.ends_with(0).has(" solve.py:17").has(" main.cpp:17").lacks("\\");
    said.has("my app.exe (pid 100 on laptop) crashed with access violation 0xC0000005");
    Ok(())
}

#[test]
fn paths_may_have_spaces_and_any_letters() -> Result<()> {
    let desk = desk(&[("für 核/a b.pticap", captures::kernels(3).finish())])?;
    let whole = windows::path(desk.path().join("für 核"));
    for path in [r".\für 核\", r"FÜR 核/a b.pticap", &whole, &format!(r"\\?\{whole}")] {
        let mut report = pti_trace(desk.path())?;
        let said = Said::by(report.args(["report", path, "-o", r".\für 核\zeit ü.csv"]))?;
        said.ends_with(0).has("3 kernels").has(r"wrote .\für 核\zeit ü.csv");
    }
    assert_eq!(desk.path().join("für 核").read_dir()?.count(), 2, "no draft is left");
    Said::by(pti_trace(desk.path())?.args(["report", "für 核", "-o", r"new.csv\"]))?
        .ends_with(1)
        .has("it is a folder");
    Ok(())
}

#[test]
fn wildcards_are_expanded_and_a_quoted_folder_may_end_in_a_backslash() -> Result<()> {
    let rank = |rank, count| {
        let mut capture = captures::kernels(count);
        capture.process.rank = Some(rank);
        capture.finish()
    };
    let desk = desk(&[
        ("run 1/rank0.pticap", rank(0, 2)),
        ("run 1/RANK1.pticap", rank(1, 4)),
        ("run 2/rank2.pticap", rank(2, 8)),
    ])?;
    for (arguments, words) in [
        (r#"report "run 1\rank?.pticap""#, "6 kernels"),
        (r"report run*\*2.pticap", "8 kernels"),
        (r#"report run* "RUN 1\rank0.pticap""#, "14 kernels"),
        (r#"report ".\run 1\" -o out.csv"#, "wrote out.csv"),
        (r#"diff ".\run 1\" ".\run 2\" --all"#, "k7"),
    ] {
        typed(desk.path(), arguments)?.ends_with(0).has(words).lacks("warning");
    }
    typed(desk.path(), "report absent*.pticap")?.ends_with(1).has("cannot read absent*.pticap");
    Ok(())
}

#[test]
fn ctrl_c_leaves_nothing_of_a_timeline() -> Result<()> {
    let mut capture = Capture::new("node", None);
    let kernel = *capture.kernel("step", 0, 1000);
    for start in (1..300_000).map(|n| START + n * 2000) {
        capture.add(Record::Operation(Operation { start, ..kernel }));
    }
    let desk = desk(&[("long.pticap", capture.finish())])?;
    let mut report = pti_trace(desk.path())?;
    report.args(["report", "long.pticap", "-o", "long.json"]).stdout(Stdio::null());
    let mut report = report.spawn()?;
    let files = || desk.path().read_dir().into_iter().flatten().flatten();
    let is_filled = |file: fs::DirEntry| file.metadata().is_ok_and(|file| file.len() > 0);
    while !files().filter(|it| it.file_name() != "long.pticap").any(is_filled) {
        assert_eq!(report.try_wait()?, None);
        thread::sleep(Duration::from_millis(1));
    }
    // Wine makes Ctrl-C of this signal.
    stdout_of(Command::new("sh").args(["-c", &format!("kill -INT {}", report.id())]))?;
    assert!(!report.wait()?.success());
    assert_eq!(files().count(), 1);
    Ok(())
}
