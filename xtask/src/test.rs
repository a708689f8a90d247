//! `cargo xtask test`: formatting, lints, generated files and the test suites.

use crate::headers;
use anyhow::{Context, Result};
use std::process::Command;
use workbench::process::{self, cargo};
use workbench::{Emulated, windows};

/// The packages that are built only for Linux.
const LINUX_ONLY: [&str; 5] =
    ["bench", "emulated_gpu", "level_zero_generator", "pti_stacks", "xtask"];

/// The test targets that are built for Windows too, and the tests of each that run under Wine.
const SUITES_ON_WINDOWS: [(&str, &str); 4] =
    [("view", ""), ("metrics", ""), ("old", ""), ("runtime", "xpti::")];

const DENY_WARNINGS: [&str; 3] = ["--", "-D", "warnings"];

/// Runs what CI does, or with `all` every suite.
pub fn run(all: bool) -> Result<()> {
    step("Formatting", component("fmt", "rustfmt")?.args(["--all", "--check"]))?;
    let everything = ["--workspace", "--all-targets", "--all-features"];
    step("Lints", component("clippy", "clippy")?.args(everything).args(DENY_WARNINGS))?;
    windows_lints()?;
    python_lints()?;
    eprintln!("== Headers");
    headers::check()?;
    let suites: &[&str] = if all { &["--features", "all-suites"] } else { &[] };
    step("Tests", cargo().args(["test", "--workspace", "--no-fail-fast"]).args(suites))?;
    if all {
        Emulated::ALL.into_iter().try_for_each(test_on_emulated_gpu)?;
        test_under_wine()?;
    }
    Ok(())
}

/// A subcommand of Cargo for every package that is built for Windows.
fn for_windows(subcommand: &str) -> Result<Command> {
    let mut command = windows::cargo(subcommand)?;
    command.arg("--workspace").args(LINUX_ONLY.map(|package| format!("--exclude={package}")));
    Ok(command)
}

/// The profile `test` takes in the unit tests.
fn windows_lints() -> Result<()> {
    step("Lints for Windows", for_windows("clippy")?.args(DENY_WARNINGS))?;
    let mut clippy = for_windows("clippy")?;
    clippy.args(["--lib", "--bins", "--profile=test"]);
    clippy.args(SUITES_ON_WINDOWS.map(|(suite, _)| format!("--test={suite}")));
    step("Lints of the tests for Windows", clippy.args(DENY_WARNINGS))
}

/// The unit tests, and the harness's suites once more with their cases as Windows programs.
fn test_under_wine() -> Result<()> {
    let mut units = for_windows("test")?;
    // Its tests drive the tools of Linux.
    units.args(["--exclude=workbench", "--lib", "--bins", "--test=format", "--test=stored"]);
    step("Unit tests under Wine", &mut units)?;
    SUITES_ON_WINDOWS.into_iter().try_for_each(|(suite, filter)| {
        let mut command = cargo();
        command.args(["test", "--test", suite, filter]).env("PTI_TEST_SYSTEM", "windows");
        step(&format!("Tests of {suite} under Wine"), &mut command)
    })
}

/// The View and SYCL tests once more, with the harness told to use that GPU where a case can.
fn test_on_emulated_gpu(product: Emulated) -> Result<()> {
    for suite in [&["view"][..], &["runtime", "sycl::"]] {
        let mut command = cargo();
        command.args(["test", "--test"]).args(suite).env("PTI_TEST_GPU", product.name());
        step(&format!("Tests of {} on {product:?}", suite[0]), &mut command)?;
    }
    Ok(())
}

fn python_lints() -> Result<()> {
    eprintln!("== Python");
    let python = workbench::packages::python_linters()?;
    let tools = [
        &["ruff", "format", "--check"][..],
        &["ruff", "check"],
        &["mypy"],
        &["mypy", "--platform=win32"],
    ];
    tools.iter().try_for_each(|tool| {
        process::run(Command::new(&python).current_dir(workbench::root()).arg("-m").args(*tool))
    })
}

fn step(title: &str, command: &mut Command) -> Result<()> {
    eprintln!("== {title}");
    process::run(command)
}

/// A Cargo subcommand that a minimal toolchain lacks.
fn component(subcommand: &str, component: &str) -> Result<Command> {
    process::stdout_of(cargo().args([subcommand, "--version"]))
        .with_context(|| format!("{component} is needed: `rustup component add {component}`"))?;
    let mut command = cargo();
    command.arg(subcommand);
    Ok(command)
}
