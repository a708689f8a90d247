//! The real oneCCL, initialised before this library: its collectives are recorded or counted.

use crate::samples::lines_of;
use anyhow::Result;
use std::{path::PathBuf, process::Command};
use workbench::runtimes::Runtime::OneCcl;
use workbench::{Driver, Program, Pti, Setup, built, output_dir, process::stdout_of};

const ALL_THREE: [&str; 3] = ["record allgather 1024", "record allreduce 1024", "record barrier 0"];
const NOT_CONNECTED: [&str; 1] = ["loss not-connected 1"];
const WARM_UP: &str = "warm-up";
const COLLECTOR: &str = "INTEL_LIBITTNOTIFY64";

fn library() -> Result<PathBuf> {
    Ok(built::library_dir()?.join("libpti_view.so.1"))
}

fn command(program: Program, setup: Setup) -> Result<Command> {
    let program = OneCcl.prepare(program.source("tests/runtime/programs/collectives.cpp"))?;
    OneCcl.command(setup, program.flag("-ldl").build()?)
}

fn setup() -> Setup {
    Setup::new(Pti::Ours, Driver::SoftwareEmptyKernels)
}

/// The program, linked with oneCCL alone.
fn unlinked(setup: Setup) -> Result<Command> {
    command(Program::new("collectives"), setup)
}

#[test]
fn a_preloaded_library_records() -> Result<()> {
    assert_eq!(lines_of(unlinked(setup())?.arg(WARM_UP).env("LD_PRELOAD", library()?)), ALL_THREE);
    Ok(())
}

#[test]
fn a_library_that_is_linked_before_oneccl_records() -> Result<()> {
    let program = Program::new("collectives-pti-first").flag("-Wl,--no-as-needed").flag(library()?);
    assert_eq!(lines_of(command(program, setup())?.arg(WARM_UP)), ALL_THREE);
    Ok(())
}

#[test]
fn a_library_that_is_opened_after_oneccl_records() -> Result<()> {
    assert_eq!(lines_of(&mut unlinked(setup())?), ALL_THREE);
    Ok(())
}

/// The thread has kept null for the name `allreduce`, and for the key of every size.
#[test]
fn collectives_whose_names_oneccl_has_lost_are_counted() -> Result<()> {
    let expected = ["loss all 2", "loss ran-first 2", "record barrier 0"];
    assert_eq!(lines_of(unlinked(setup())?.arg(WARM_UP)), expected);
    assert_eq!(lines_of(unlinked(setup())?.arg(WARM_UP).env(COLLECTOR, library()?)), ALL_THREE);
    Ok(())
}

#[test]
fn a_stripped_oneccl_is_counted_and_the_remedy_works() -> Result<()> {
    let folder = output_dir("stripped-oneccl")?;
    let original = OneCcl.library_dirs()?[0].join("libccl.so.1");
    stdout_of(Command::new("strip").arg(original).arg("-o").arg(folder.join("libccl.so.1")))?;
    let mut command = unlinked(setup().with_library_dir(folder))?;
    assert_eq!(lines_of(command.env("LD_PRELOAD", library()?)), NOT_CONNECTED);
    assert_eq!(lines_of(command.env(COLLECTOR, library()?)), ALL_THREE);
    Ok(())
}

/// A library with none of ITT's exports serves as a tool that listens to nothing.
#[test]
fn a_oneccl_that_belongs_to_another_tool_is_left_to_it_and_counted() -> Result<()> {
    let mut command = unlinked(setup())?;
    assert_eq!(lines_of(command.env(COLLECTOR, "libm.so.6")), NOT_CONNECTED);
    Ok(())
}
