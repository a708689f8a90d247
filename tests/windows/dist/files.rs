//! What is in the zip and the wheel.

use super::installed::{DIST, PREFIX, WHEEL, assert_is_the_prefix, printed, scratch};
use anyhow::Result;
use std::{env, fs, process::Command};
use workbench::{built, process::stdout_of, target_dir, windows};

#[test]
fn the_zip_has_the_documented_files() -> Result<()> {
    let mut find = Command::new("find");
    find.current_dir(&*PREFIX).args(["-type", "f", "!", "-path", "./include/*", "-printf", "%P\n"]);
    let listing = stdout_of(&mut find)?;
    let mut files = Vec::from_iter(listing.lines());
    files.sort();
    let expected = [
        "bin/pti-trace.exe",
        "bin/pti_view-0.dll",
        "bin/pti_view-1.dll",
        "env/vars.bat",
        "lib/cmake/pti/PtiConfig.cmake",
        "lib/cmake/pti/PtiConfigVersion.cmake",
        "lib/pti-trace/pti_trace_agent.dll",
        "lib/pti_view-0.lib",
        "lib/pti_view-1.lib",
        "lib/pti_view.lib",
        "share/doc/pti-rs/LICENSE",
        "share/doc/pti-rs/THIRD-PARTY-NOTICES",
    ];
    assert_eq!(files, expected);
    assert_eq!(dist::windows::audit(&PREFIX)?.len(), 4);
    let notices = fs::read_to_string(PREFIX.join("share/doc/pti-rs/THIRD-PARTY-NOTICES"))?;
    assert!(notices.contains("==== windows-sys-") && notices.contains("==== rtrb-"));
    Ok(())
}

#[test]
fn no_file_names_the_builders_home() -> Result<()> {
    let home = format!("{}/", env::home_dir().unwrap().display());
    for file in dist::windows::audit(&PREFIX)? {
        let names_it = String::from_utf8_lossy(&fs::read(&file)?).contains(&home);
        assert!(!names_it, "{} names {home}", file.display());
    }
    Ok(())
}

#[test]
fn only_a_release_is_packed_where_releases_are() {
    let is_there = DIST.archive.starts_with(target_dir().join("dist-windows"));
    assert_eq!(is_there, built::profile() == "release");
}

#[test]
fn the_wheel_holds_the_same_prefix() -> Result<()> {
    let prefix = printed(windows::wine(WHEEL.python())?.args(["-m", "pti_rs"]))?;
    assert_eq!(prefix.trim_end(), windows::path(WHEEL.prefix()));
    assert_is_the_prefix(&WHEEL.prefix())
}

#[test]
fn the_audit_refuses_a_strange_file_export_or_import() -> Result<()> {
    let folder = scratch("audit")?;
    let source = folder.join("source.c");
    for (name, code, reason) in [
        ("vcruntime140.dll", "void ptixF(void) {}", "it is not ours"),
        ("pti_view-1.dll", "void helper(void) {}", r#"it exports {"helper"}"#),
        (
            "pti_view-0.dll",
            "int GetDC(); int ptixF() { return GetDC(); }",
            r#"needs {"user32.dll"}"#,
        ),
    ] {
        fs::write(&source, code)?;
        let mut gcc = Command::new(windows::mingw("gcc")?);
        stdout_of(gcc.args(["-shared", "-static", "-o"]).args([&folder.join(name), &source]))?;
        let error = format!("{:#}", dist::windows::audit(&folder.join(name)).unwrap_err());
        assert!(error.ends_with(reason), "{error}");
    }
    Ok(())
}
