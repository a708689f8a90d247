//! Which libpti a program would load, and how to make that ours. The program is never run, unless
//! it is a Python, which is asked for its `sys.path`.

pub mod identity;
mod libraries;
mod linker;
mod python;

use super::finding::Finding;
use crate::child_check::Limit;
use anyhow::{Context, Result, ensure};
use libraries::{by_name, linked};
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::{env, fs};

pub enum Program {
    Binary(PathBuf),
    Python(PathBuf),
    /// A script, with its interpreter.
    Script(String),
}

impl Program {
    /// Finds the program as a shell would, or else in the current folder.
    pub fn find(typed: &Path) -> Result<Self> {
        let file = on_path(typed).unwrap_or(Path::new(".").join(typed));
        let mut first_line = Vec::new();
        fs::File::open(&file)
            .and_then(|opened| BufReader::new(opened.take(4096)).read_until(b'\n', &mut first_line))
            .with_context(|| format!("cannot read the program {}", typed.display()))?;
        if is_python(&file) {
            return Ok(Self::Python(file));
        }
        if let Some(line) = first_line.strip_prefix(b"#!") {
            let line = String::from_utf8_lossy(line);
            let python = line.split_whitespace().map(Path::new).find(|word| is_python(word));
            return Ok(match python {
                Some(python) => Self::Python(on_path(python).unwrap_or(python.into())),
                None => Self::Script(line.trim().into()),
            });
        }
        ensure!(
            first_line.starts_with(b"\x7fELF"),
            "{} is no program or shared library; for a script, name its interpreter",
            typed.display()
        );
        // `$ORIGIN` in a run path means the folder of the file itself, not of a link to it.
        Ok(Self::Binary(fs::canonicalize(file)?))
    }
}

fn on_path(name: &Path) -> Option<PathBuf> {
    let folders = env::var_os("PATH").filter(|_| name.components().count() == 1)?;
    env::split_paths(&folders).map(|folder| folder.join(name)).find(|file| file.is_file())
}

fn is_python(file: &Path) -> bool {
    let version = file.file_name().and_then(|name| name.to_str()?.strip_prefix("python"));
    version.is_some_and(|rest| rest.is_empty() || rest.starts_with(|c: char| c.is_ascii_digit()))
}

pub fn check(program: Option<&Program>, limit: Limit) -> Vec<Finding> {
    // It has no run path, so it stands for any program.
    let any = || by_name(&env::current_exe()?, limit);
    let after = |first, rest: Result<Vec<_>>| Ok([first].into_iter().chain(rest?).collect());
    let findings = match program {
        None => any(),
        Some(Program::Python(python)) => python::check(python, limit),
        Some(Program::Script(interpreter)) => {
            let detail = format!("a script for {interpreter}; name the program that it starts");
            after(Finding::note("program", detail), any())
        }
        Some(Program::Binary(file)) => linked(file, limit).and_then(|linked| {
            if !linked.is_empty() {
                return after(Finding::note("program", file.display()), Ok(linked));
            }
            let detail = format!("{} links no libpti, but may open one", file.display());
            after(Finding::note("program", detail), by_name(file, limit))
        }),
    };
    findings.unwrap_or_else(|error| {
        vec![Finding::fail("program", format!("{error:#}"), "Name a program that runs here.")]
    })
}
