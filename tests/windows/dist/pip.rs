//! `pip install .` on Windows. Rust's compiler is not run under Wine: a stand-in for Cargo starts a
//! cross-built `dist`, and gives it the messages of the cross builds.

use super::installed::{DIST, Venv, assert_is_the_prefix, printed, scratch};
use anyhow::Result;
use std::{fs, sync::LazyLock};
use workbench::{Program, built, packages, process::stdout_of, root, windows};

#[test]
fn the_source_installs_with_no_tool_but_cargo() -> Result<()> {
    LazyLock::force(&DIST);
    let tools = scratch("cargo")?;
    let mut messages = String::new();
    for package in ["pti-rs", "pti_view_0", "pti-trace", "pti_trace_agent"] {
        let mut build = windows::cargo("build")?;
        build.args(["--message-format=json", "--package", package, "--profile", &built::profile()]);
        messages += &stdout_of(&mut build)?;
    }
    fs::write(tools.join("messages"), messages)?;
    let cargo = Program::new("dist-cargo.exe").source("tests/windows/dist/programs/cargo.c");
    fs::copy(cargo.for_windows().build()?, tools.join("cargo.exe"))?;

    let venv = Venv::new("source für mich")?;
    let mut pip = venv.install(root())?;
    pip.arg("--no-build-isolation").env("PYTHONPATH", windows::path(packages::hatchling()?));
    pip.env_remove("CARGO").env("WINEPATH", windows::path(&tools));
    pip.env("STAND_IN_MESSAGES", windows::path(tools.join("messages")));
    stdout_of(
        pip.env("STAND_IN_PROGRAM", windows::path(windows::package("dist")?.join("dist.exe"))),
    )?;

    assert_is_the_prefix(&venv.prefix())?;
    let version = printed(windows::wine(venv.0.join("Scripts/pti-trace.exe"))?.arg("--version"))?;
    assert_eq!(version, format!("pti-trace {}\n", dist::VERSION));
    Ok(())
}
