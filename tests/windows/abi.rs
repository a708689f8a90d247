//! Holds our DLLs against Intel's, and the headers against Intel's ABI under Microsoft's conventions.

#[allow(dead_code, reason = "the list of exports is that of Linux")]
#[path = "../abi/facts/mod.rs"]
mod facts;
#[path = "../abi/headers.rs"]
mod headers;

use anyhow::Result;
use std::{collections::BTreeSet, fs, path::Path};
use workbench::{Program, Pti, process::stdout_of, windows};

/// A program made of generated source text. The file's extension picks the language.
fn generated_program(file: &str, text: &str) -> Result<Program> {
    let folder = workbench::output_dir("windows-abi")?;
    fs::write(folder.join(file), text)?;
    // The compiler has no C library, and the header that includes this one needs nothing of it.
    fs::write(folder.join("stdlib.h"), "")?;
    let program = Program::new(&format!("abi-{file}.exe")).source(folder.join(file));
    Ok(program.for_windows_msvc().flag("-pedantic").flag("-isystem").flag(folder))
}

fn run_program(program: &Path) -> Result<()> {
    stdout_of(&mut windows::wine(program)?).map(drop)
}

fn exports(pti: Pti) -> Result<BTreeSet<String>> {
    Ok(windows::exports(&pti.dll_dirs()?[0].join(pti.dll_name()))?.into_iter().collect())
}

/// What ours exports and Intel's does not, apart from `ptix*`. It fails if ours lacks a name.
fn added_exports(ours: Pti, intel: Pti) -> Result<Vec<String>> {
    let (ours, intels) = (exports(ours)?, exports(intel)?);
    assert!(intels.contains("ptiViewEnable") && intels.contains("xptiTraceInit"), "{intels:?}");
    let missing: Vec<_> = intels.difference(&ours).collect();
    assert!(missing.is_empty(), "{missing:?}");
    Ok(ours.difference(&intels).filter(|name| !name.starts_with("ptix")).cloned().collect())
}

#[test]
fn the_library_exports_intels_names_and_ptix() -> Result<()> {
    assert_eq!(added_exports(Pti::Ours, Pti::Intel)?, [""; 0]);
    Ok(())
}

#[test]
fn the_old_library_exports_intels_names_and_ptix() -> Result<()> {
    let added = added_exports(Pti::OursOld, Pti::IntelOld("0.17.0"))?;
    assert_eq!(added, ["ptiMetricGetCalculatedData"], "0.15 has only this name more");
    Ok(())
}

#[test]
fn every_function_of_the_headers_is_exported() -> Result<()> {
    let (exported, headers) = (exports(Pti::Ours)?, facts::shipped_headers());
    let declared: BTreeSet<_> = headers.iter().flat_map(|h| facts::declared_functions(h)).collect();
    let missing: Vec<_> = declared.difference(&exported).collect();
    assert!(declared.contains("ptixClientOpen") && missing.is_empty(), "{missing:?}");
    Ok(())
}
