//! `pti-trace report`.

mod bundles;
mod captures;
mod diff;
mod files;
mod findings;
mod long;
mod perfetto;
mod scripts;
mod summary;
mod tables;
mod text_formats;
mod timeline;

use anyhow::{Result, ensure};
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use tempfile::TempDir;

const FORMATS: [&str; 3] = ["pftrace", "json", "csv"];

/// A folder in which a test keeps captures and runs `report`.
struct Desk(TempDir);

/// What a run printed.
struct Printed {
    stdout: String,
    stderr: String,
}

impl Desk {
    fn with(files: &[(&str, &[u8])]) -> Result<Self> {
        let desk = Self(tempfile::tempdir_in(workbench::output_dir("report")?)?);
        for (name, bytes) in files {
            fs::create_dir_all(desk.path(name).parent().expect("it is on the desk"))?;
            fs::write(desk.path(name), bytes)?;
        }
        Ok(desk)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> Result<String> {
        Ok(fs::read_to_string(self.path(name))?)
    }

    fn files(&self) -> Result<Vec<String>> {
        let names =
            fs::read_dir(self.0.path())?.map(|entry| Ok(entry?.file_name().display().to_string()));
        let mut names = names.collect::<Result<Vec<_>>>()?;
        names.sort();
        Ok(names)
    }

    /// A shell line in which `report` is our command. It needs no library, driver or loader.
    fn shell(&self, line: &str) -> Command {
        let mut command = Command::new("sh");
        let script = format!("report() {{ \"$0\" report \"$@\"; }}; {line}");
        command.args(["-c", &script, env!("CARGO_BIN_EXE_pti-trace")]);
        command.current_dir(self.0.path()).env_remove("COLUMNS");
        command
    }

    fn ends_with(&self, line: &str, status: i32) -> Result<Printed> {
        let output = self.shell(line).output()?;
        let (stdout, stderr) =
            (String::from_utf8(output.stdout)?, String::from_utf8(output.stderr)?);
        ensure!(
            output.status.code() == Some(status),
            "`{line}`: {}\n{stdout}{stderr}",
            output.status
        );
        Ok(Printed { stdout, stderr })
    }

    fn run(&self, line: &str) -> Result<Printed> {
        self.ends_with(line, 0)
    }

    /// The message of a run that must fail.
    fn error(&self, line: &str) -> Result<String> {
        Ok(self
            .ends_with(line, 1)?
            .stderr
            .trim_start_matches("pti-trace: error: ")
            .trim_end()
            .to_owned())
    }
}
