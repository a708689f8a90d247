//! `env\vars.bat`, in the command prompt.

use super::installed::{PREFIX, scratch, unzip};
use anyhow::Result;
use std::{fs, path::Path};
use workbench::windows;

/// What some lines print in a prompt, in which `%VARS%` is the script of that prefix.
fn prompt(name: &str, prefix: &Path, lines: &str) -> Result<String> {
    let folder = scratch(name)?;
    fs::write(folder.join("lines.bat"), format!("@echo off\n{lines}\n").replace('\n', "\r\n"))?;
    let mut cmd = windows::wine("cmd")?;
    cmd.current_dir(folder).env("VARS", windows::path(prefix.join("env/vars.bat")));
    let output = cmd.args(["/c", "lines.bat"]).output()?;
    Ok(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).replace('\r', ""))
}

#[test]
fn the_prefix_comes_first_and_nothing_else_is_left() -> Result<()> {
    let prefix = unzip("a & b (x86)")?;
    let lines = r#"set "LIB=C:\Program Files (x86)\lib"
        set "INCLUDE="
        set "CMAKE_PREFIX_PATH="
        call "%VARS%"
        echo status %errorlevel%
        set"#;
    let (said, prefix) = (prompt("vars", &prefix, lines)?, windows::path(&prefix));
    for line in [
        "status 0\n".into(),
        format!("\nPATH={prefix}\\bin;C:"),
        format!("\nLIB={prefix}\\lib;C:\\Program Files (x86)\\lib\n"),
        format!("\nINCLUDE={prefix}\\include\n"),
        format!("\nCMAKE_PREFIX_PATH={prefix}\n"),
        format!("\nPti_DIR={prefix}\\lib\\cmake\\pti\n"),
    ] {
        assert!(said.contains(&line), "no {line:?}");
    }
    assert!(!said.contains("_pti_"));
    Ok(())
}

#[test]
fn it_finds_pti_trace_under_a_path_outside_ascii() -> Result<()> {
    let said = prompt("vars-run", &PREFIX, "call \"%VARS%\"\npti-trace --version")?;
    assert_eq!(said, format!("pti-trace {}\n", dist::VERSION));
    Ok(())
}

#[test]
fn a_prefix_with_a_semicolon_is_refused() -> Result<()> {
    let lines = "call \"%VARS%\"\necho status %errorlevel% [%Pti_DIR%]";
    let said = prompt("vars-refused", &unzip("a;b")?, lines)?;
    assert!(said.starts_with("status 1 []\npti-rs: a search path cannot hold"), "{said}");
    Ok(())
}
