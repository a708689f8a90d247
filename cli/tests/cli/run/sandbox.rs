//! A folder to run `pti-trace` in, and what came of a run.

use anyhow::{Result, ensure};
use itertools::Itertools;
use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::LazyLock;
use std::thread;
use std::time::{Duration, Instant};
use tempfile::{NamedTempFile, TempDir};
use workbench::{Driver, Program, assemble_spirv};

pub const PROGRAMS: &str = "cli/tests/cli/run/programs";

/// `programs/steps.c`, which takes the steps that its arguments name.
pub static STEPS: LazyLock<PathBuf> = LazyLock::new(|| build_steps("steps", |plain| plain));

pub fn build_steps(name: &str, adjust: impl FnOnce(Program) -> Program) -> PathBuf {
    assemble_spirv("samples/workload.spvasm", &format!("{name}.spv")).unwrap();
    adjust(Program::new(name).source(format!("{PROGRAMS}/steps.c")).link_loader()).build().unwrap()
}

/// The working folder, whose name has a space, and a `TMPDIR`.
pub struct Sandbox {
    folder: TempDir,
    pub temporary: TempDir,
}

impl Sandbox {
    pub fn new() -> Result<Self> {
        Ok(Self { folder: TempDir::with_prefix("pti run ")?, temporary: TempDir::new()? })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Makes a command run here.
    pub fn adopt(&self, mut command: Command) -> Command {
        command.current_dir(&self.folder).env("TMPDIR", self.temporary.path());
        command
    }

    /// `pti-trace run OPTIONS --`, ready for the command.
    pub fn run_on(&self, driver: Driver, options: &str) -> Result<Command> {
        Ok(self.run_with(crate::pti_trace(driver)?, options))
    }

    pub fn run_with(&self, pti_trace: Command, options: &str) -> Command {
        let mut command = self.adopt(pti_trace);
        command.arg("run").args(options.split_whitespace()).arg("--");
        command
    }

    pub fn run(&self, options: &str) -> Result<Command> {
        self.run_on(Driver::SoftwareEmptyKernels, options)
    }

    pub fn steps(&self, options: &str, steps: &str) -> Result<Command> {
        let mut command = self.run(options)?;
        command.arg(&*STEPS).args(steps.split_whitespace());
        Ok(command)
    }

    /// In the script, `$0` is [`STEPS`].
    pub fn script(&self, options: &str, script: &str) -> Result<Command> {
        let mut command = self.run(options)?;
        command.args(["sh", "-c", script]).arg(&*STEPS);
        Ok(command)
    }

    pub fn report(&self, arguments: &[&str]) -> Result<Outcome> {
        Ok(self.adopt(crate::pti_trace(Driver::None)?).arg("report").args(arguments).end()?.ok())
    }

    pub fn table(&self, name: &str) -> Result<Table> {
        let mut reader = csv::Reader::from_path(self.path(name))?;
        Ok(Table(reader.deserialize().collect::<Result<_, _>>()?))
    }

    pub fn files(&self) -> Result<Vec<String>> {
        names_in(self.folder.path())
    }
}

pub fn names_in(folder: &Path) -> Result<Vec<String>> {
    let names = fs::read_dir(folder)?.map_ok(|entry| entry.file_name().display().to_string());
    Ok(names.collect::<Result<Vec<_>, _>>()?.into_iter().sorted().collect())
}

/// The rows of a `.csv` timeline.
#[derive(Debug)]
pub struct Table(pub Vec<HashMap<String, String>>);

impl Table {
    /// One column of the rows of one kind, sorted.
    pub fn column(&self, kind: &str, column: &str) -> Vec<&str> {
        let rows = self.0.iter().filter(|row| row["kind"] == kind);
        rows.map(|row| row[column].as_str()).sorted().collect()
    }

    pub fn distinct(&self, kind: &str, column: &str) -> Vec<&str> {
        self.column(kind, column).into_iter().dedup().collect()
    }

    /// Such as `3 Increment, 1 Scramble`.
    pub fn kernels(&self) -> String {
        let counts = self.column("kernel", "name").into_iter().dedup_with_count();
        counts.map(|(count, name)| format!("{count} {name}")).join(", ")
    }

    /// The kinds of record, without the gaps that the report works out.
    pub fn kinds(&self) -> String {
        self.0
            .iter()
            .map(|row| &row["kind"])
            .filter(|kind| *kind != "idle")
            .sorted()
            .dedup()
            .join(" ")
    }
}

pub trait Start {
    fn start(&mut self) -> Result<Running>;

    fn end(&mut self) -> Result<Outcome> {
        self.start()?.end()
    }
}

impl Start for Command {
    /// The output goes to files, which no process that is left behind can hold open.
    fn start(&mut self) -> Result<Running> {
        let (stdout, stderr) = (NamedTempFile::new()?, NamedTempFile::new()?);
        let append = |file| File::options().append(true).open(file);
        self.stdin(Stdio::piped()).stdout(append(&stdout)?).stderr(append(&stderr)?);
        Ok(Running { child: self.spawn()?, stdout, stderr })
    }
}

pub struct Running {
    pub child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

impl Running {
    /// Waits until stdout has this text, and gives all of it.
    pub fn printed(&mut self, text: &str) -> Result<String> {
        let has_text = |stdout| read(stdout).contains(text);
        eventually(text, || has_text(&self.stdout) || !matches!(self.child.try_wait(), Ok(None)))?;
        ensure!(has_text(&self.stdout), "it ended without `{text}`: {}", read(&self.stderr));
        Ok(read(&self.stdout))
    }

    pub fn input(&mut self, bytes: &[u8]) -> Result<()> {
        Ok(self.child.stdin.as_mut().expect("it is a pipe").write_all(bytes)?)
    }

    pub fn signal(&self, signal: i32) {
        // SAFETY: takes no pointers, and the child has not been reaped.
        assert_eq!(unsafe { libc::kill(self.child.id() as i32, signal) }, 0);
    }

    /// Closes stdin, and waits.
    pub fn end(mut self) -> Result<Outcome> {
        self.child.stdin = None;
        eventually("the end", || !matches!(self.child.try_wait(), Ok(None)))?;
        let status = self.child.wait()?;
        Ok(Outcome { status, stdout: read(&self.stdout), stderr: read(&self.stderr) })
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn read(file: &NamedTempFile) -> String {
    fs::read(file).unwrap().utf8_chunks().fold(String::new(), |text, chunk| {
        format!("{text}{}{}", chunk.valid(), chunk.invalid().escape_ascii())
    })
}

pub fn eventually(what: &str, mut has_happened: impl FnMut() -> bool) -> Result<()> {
    let start = Instant::now();
    while !has_happened() {
        ensure!(start.elapsed() < Duration::from_secs(300), "waited in vain for {what}");
        thread::sleep(Duration::from_millis(10));
    }
    Ok(())
}

/// The letter of a process's state, or none once it is gone.
pub fn state_of(pid: &str) -> Option<char> {
    fs::read_to_string(format!("/proc/{pid}/stat")).ok()?.rsplit_once(") ")?.1.chars().next()
}

#[derive(Debug)]
pub struct Outcome {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    #[track_caller]
    pub fn code(self, code: i32) -> Self {
        assert_eq!(self.status.code(), Some(code), "{self:#?}");
        self
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.code(0)
    }

    /// It succeeded, and nothing is missing from its trace.
    #[track_caller]
    pub fn clean(self) -> Self {
        ["warning", "rror", "lost", "missing"].iter().fold(self.ok(), |it, text| it.lacks(text))
    }

    /// On stderr, wherever its lines are broken.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.said().contains(text), "no `{text}` in:\n{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn lacks(self, text: &str) -> Self {
        assert!(!self.said().contains(text), "`{text}` in:\n{}", self.stderr);
        self
    }

    fn said(&self) -> String {
        self.stderr.split_whitespace().join(" ")
    }
}
