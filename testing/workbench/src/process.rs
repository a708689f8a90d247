//! Runs tools, and names the package to install when one is missing.

use anyhow::{Result, anyhow, ensure};
use std::{
    env,
    io::{self, ErrorKind},
    path::Path,
    process::Command,
};

/// The Debian package behind each tool that has to be on the machine already.
const PREREQUISITES: &[(&str, &str)] = &[
    ("cc", "gcc"),
    ("c++", "g++"),
    ("python3", "python3-pip"),
    ("apt-get", "apt"),
    ("dpkg-deb", "dpkg"),
    ("nm", "binutils"),
    ("readelf", "binutils"),
    ("valgrind", "valgrind"),
];

/// The Cargo that started this program, set to run at the top of the checkout.
pub fn cargo() -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    command.current_dir(crate::root());
    command
}

/// Runs a tool to success with its progress in view. Stdout is kept free for the traced program.
pub fn run(command: &mut Command) -> Result<()> {
    let status = command.stdout(io::stderr()).status().map_err(|e| not_started(command, e))?;
    ensure!(status.success(), "{} failed ({status})", describe(command));
    Ok(())
}

/// Runs a program to success and returns its stdout. An error holds all that it printed.
pub fn stdout_of(command: &mut Command) -> Result<String> {
    let output = command.output().map_err(|error| not_started(command, error))?;
    let stdout = String::from_utf8_lossy(&output.stdout);
    let stderr = String::from_utf8_lossy(&output.stderr);
    let status = output.status;
    ensure!(status.success(), "{} failed ({status})\n{stdout}{stderr}", describe(command));
    Ok(stdout.into_owned())
}

fn describe(command: &Command) -> String {
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    format!("`{}`", words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" "))
}

fn not_started(command: &Command, error: io::Error) -> anyhow::Error {
    let program = Path::new(command.get_program());
    match PREREQUISITES.iter().find(|(tool, _)| program == Path::new(tool)) {
        Some((tool, package)) if error.kind() == ErrorKind::NotFound => {
            anyhow!("`{tool}` is not installed; on Debian and Ubuntu it comes with `{package}`")
        }
        _ => anyhow!("cannot start {}: {error}", program.display()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_tool_is_named_with_its_package() -> Result<()> {
        let mut compiler = Command::new("c++");
        compiler.env("PATH", crate::output_dir("no-tools")?);
        for error in [run(&mut compiler).unwrap_err(), stdout_of(&mut compiler).unwrap_err()] {
            let expected = "`c++` is not installed; on Debian and Ubuntu it comes with `g++`";
            assert_eq!(error.to_string(), expected);
        }
        Ok(())
    }
}
