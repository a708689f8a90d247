//! The exports of both DLLs, and how `pti_view-0.dll` finds its tracer.

use super::outcome;
use anyhow::Result;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use workbench::{Driver, Program, Pti, Setup, output_dir, windows};

const OLD: &str = "pti_view-0.dll";
const NEW: &str = "pti_view-1.dll";

/// Loads these files while Intel's library is on the search path.
fn load(files: &[&Path]) -> Result<(Option<i32>, Vec<String>)> {
    static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| {
        Program::new("front.exe")
            .source("tests/windows/life/front.c")
            .for_windows()
            .build()
            .unwrap()
    });
    let mut command = Setup::new(Pti::Intel, Driver::None).on_windows().command(&*PROGRAM)?;
    outcome(command.args(files.iter().map(windows::path)))
}

#[test]
fn each_dll_has_intels_exports_and_otherwise_only_ours() -> Result<()> {
    for (name, release) in [(OLD, "0.17.0"), (NEW, "1.2.0")] {
        let ours = windows::exports(&windows::library_dir()?.join(name))?;
        let intels = windows::exports(&windows::intel_pti(release)?.join(name))?;
        let is_addition =
            |it: &&String| it.starts_with("ptix") || *it == "ptiMetricGetCalculatedData";
        assert_eq!(
            Vec::from_iter(ours.iter().filter(|it| !is_addition(it))),
            Vec::from_iter(&intels)
        );
    }
    Ok(())
}

#[test]
fn the_old_dll_takes_the_tracer_beside_it() -> Result<()> {
    let folder = windows::library_dir()?;
    let tracer = windows::path(folder.join(NEW));
    let lines = vec![format!("0.17.0 {tracer}"), format!("1.2.0 {tracer}")];
    assert_eq!(load(&[&folder.join(OLD), &folder.join(NEW)])?, (Some(0), lines));
    Ok(())
}

#[test]
fn alone_it_takes_the_tracer_that_is_loaded_or_fails_to_load() -> Result<()> {
    let (folder, alone) = (windows::library_dir()?, output_dir("front-alone")?.join(OLD));
    fs::copy(folder.join(OLD), &alone)?;
    assert_eq!(load(&[&alone])?, (Some(1), vec![]));
    let tracer = windows::path(folder.join(NEW));
    assert_eq!(load(&[&folder.join(NEW), &alone])?.1[1], format!("0.17.0 {tracer}"));
    Ok(())
}
