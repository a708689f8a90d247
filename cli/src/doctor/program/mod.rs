//! Which libpti a program would load, and how to make that ours. The program is never run, unless
//! it is a Python, which is asked for its `sys.path`.

pub mod identity;
mod libraries;
mod python;

use super::finding::Finding;
use super::system::{search, shell};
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
        let file =
            on_path(typed).or_else(|| in_folder(".".as_ref(), typed)).unwrap_or(typed.into());
        // The Microsoft Store's Python is an alias, which cannot be read.
        if is_python(&file) && file.is_file() {
            return Ok(Self::Python(file));
        }
        let mut first_line = Vec::new();
        fs::File::open(&file)
            .and_then(|opened| BufReader::new(opened.take(4096)).read_until(b'\n', &mut first_line))
            .with_context(|| format!("cannot read the program {}", typed.display()))?;
        let name = shell::comparable(&file.to_string_lossy());
        let sort =
            search::EXTENSIONS.iter().find(|sort| name.ends_with(&shell::comparable(sort.0)));
        if let Some((_, Some(interpreter))) = sort {
            return Ok(Self::Script((*interpreter).into()));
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
            first_line.starts_with(search::MAGIC),
            "{} is no program or shared library; for a script, name its interpreter",
            typed.display()
        );
        Ok(Self::Binary(search::real_path(&file)?))
    }
}

fn on_path(name: &Path) -> Option<PathBuf> {
    let folders = env::var_os("PATH").filter(|_| name.components().count() == 1)?;
    env::split_paths(&folders).find_map(|folder| in_folder(&folder, name))
}

fn in_folder(folder: &Path, name: &Path) -> Option<PathBuf> {
    let extensions = search::EXTENSIONS.iter().map(|sort| sort.0).chain([""]);
    let mut files = extensions.map(|extension| {
        let mut file = folder.join(name);
        file.as_mut_os_string().push(extension);
        file
    });
    files.find(|file| file.is_file())
}

fn is_python(file: &Path) -> bool {
    let name = shell::comparable(&file.file_name().unwrap_or_default().to_string_lossy());
    let name = name.strip_suffix(&shell::comparable(env::consts::EXE_SUFFIX)).unwrap_or(&name);
    let stem = name.split(|c: char| c.is_ascii_digit()).next().unwrap_or(name);
    let is_library = name.ends_with(&shell::comparable(env::consts::DLL_SUFFIX));
    !is_library && search::PYTHONS.iter().any(|python| shell::comparable(python) == stem)
}

pub fn check(program: Option<&Program>, limit: Limit) -> Vec<Finding> {
    let any = || by_name(None, &[], limit);
    let after = |first, rest: Result<Vec<_>>| Ok([first].into_iter().chain(rest?).collect());
    let findings = match program {
        None => any(),
        Some(Program::Python(python)) => python::check(python, limit),
        Some(Program::Script(interpreter)) => {
            let detail = format!("a script for {interpreter}; name the program that it starts");
            after(Finding::note("program", detail), any())
        }
        Some(Program::Binary(file)) => linked(file, &[], limit).and_then(|linked| {
            if !linked.is_empty() {
                return after(Finding::note("program", file.display()), Ok(linked));
            }
            let detail = format!("{} links no libpti, but may open one", file.display());
            after(Finding::note("program", detail), by_name(Some(file), &[], limit))
        }),
    };
    findings.unwrap_or_else(|error| {
        vec![Finding::fail("program", format!("{error:#}"), "Name a program that runs here.")]
    })
}
