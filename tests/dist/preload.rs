//! Programs that were linked against Intel's library, switched without a rebuild.

use crate::installed::{PREFIX, scratch, unpack};
use crate::run::{Run, build_sample, device};
use anyhow::Result;
use std::path::{Path, PathBuf};
use workbench::{Pti, packages};

/// A program with an `RPATH`, and one with a `RUNPATH`, to Intel's library.
fn programs(intel: &Path, soname: &str) -> Result<[PathBuf; 2]> {
    let folder = scratch(soname)?;
    let programs = ["disable", "enable"].map(|tags| (tags, folder.join(tags)));
    for (tags, program) in &programs {
        let run_path = format!("-Wl,--{tags}-new-dtags,-rpath,{}", intel.display());
        build_sample(program, &intel.join(soname), &[&run_path])?;
    }
    Ok(programs.map(|(_, program)| program))
}

fn switches(intel: &Path, soname: &str) -> Result<()> {
    let traced = |command: &mut _, folder: &Path| {
        Run::of(command)?.assert_traced("vec_sqadd").assert_served_from(folder);
        anyhow::Ok(())
    };
    let [rpath, runpath] = programs(intel, soname)?;
    // `LD_PRELOAD` has no way to quote a space.
    let plain = unpack(&format!("preloaded-{soname}"))?;
    let lib = plain.join("lib").display().to_string();
    let both = format!("{lib}/libpti_view.so.0:{lib}/libpti_view.so.1");
    // As oneAPI's set-up leaves the search path. Release 0.17 finds its own core only so.
    let intels = device(Pti::In(intel.into()))?;
    for program in [&rpath, &runpath] {
        traced(&mut intels.command(program)?, intel)?;
        for preload in [&format!("{lib}/{soname}"), &both] {
            traced(intels.command(program)?.env("LD_PRELOAD", preload), &plain)?;
        }
    }
    let searching = device(Pti::In(PREFIX.join("lib")))?.with_library_dir(intel);
    traced(&mut searching.command(&runpath)?, &PREFIX)?;
    // The limit that the manual warns of.
    traced(&mut searching.command(&rpath)?, intel)
}

#[test]
fn a_program_linked_against_intels_1_2_switches() -> Result<()> {
    switches(&packages::intel_pti()?, "libpti_view.so.1")
}

#[test]
fn a_program_linked_against_intels_0_17_switches() -> Result<()> {
    switches(&packages::intel_pti_release("0.17.0")?, "libpti_view.so.0")
}
