//! Holds the headers and the built library against the ABI of Intel's PTI 1.2.0.

mod facts;
mod headers;
mod linkage;
mod names;

use anyhow::Result;
use std::{fs, path::Path, process::Command};
use workbench::{Program, process::stdout_of};

/// A program made of generated source text. The file's extension picks the language.
fn generated_program(file: &str, text: &str) -> Result<Program> {
    let source = workbench::output_dir("abi")?.join(file);
    fs::write(&source, text)?;
    Ok(Program::new(&format!("abi-{file}.out")).source(source).flag("-pedantic"))
}

fn run_program(program: &Path) -> Result<()> {
    stdout_of(&mut Command::new(program)).map(drop)
}
