//! Which library a program would load.

use super::Said;
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};
use std::{fs, os::unix::fs::symlink, process::Command};
use workbench::process::stdout_of;
use workbench::{Driver, Program, Pti, Setup, output_dir, packages, prefix};

const SOURCE: &str = "cli/tests/cli/doctor/linked.c";

/// A program or library that needs `library`.
fn linked(name: &str, library: &Path, flags: &[String]) -> Result<PathBuf> {
    let program = Program::new(name).source(SOURCE).flag("-Wl,--no-as-needed").flag(library);
    flags.iter().fold(program.flag("-Wl,--allow-shlib-undefined"), Program::flag).build()
}

fn linked_to_intel(name: &str, tags: &str) -> Result<PathBuf> {
    let folder = packages::intel_pti()?;
    let flags = [format!("-Wl,-rpath,{},--{tags}-new-dtags", folder.display())];
    linked(name, &folder.join("libpti_view.so.1"), &flags)
}

fn doctor(driver: Driver, program: &Path) -> Result<Command> {
    let setup = Setup::new(Pti::None, driver).with_library_dir(packages::xpti()?);
    let mut command = setup.command(prefix::pti_trace()?)?;
    command.arg("doctor").arg(program);
    Ok(command)
}

/// Runs the same command in a shell, after the line that its report recommends.
fn after_remedy(command: &Command, said: &Said) -> Result<Said> {
    let line = said.stdout.lines().rev().find_map(|line| line.trim().strip_prefix("$ "));
    let mut shell = Command::new("sh");
    shell.arg("-c").arg(format!("{}; exec \"$@\"", line.context("no remedy")?)).arg("sh");
    shell.arg(command.get_program()).args(command.get_args());
    Said::by(shell.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?)))))
}

#[test]
fn the_remedy_outranks_each_kind_of_run_path() -> Result<()> {
    for (tags, before, after) in [
        ("enable", "a run path (RUNPATH)", "LD_LIBRARY_PATH"),
        ("disable", "a run path (RPATH), which outranks", "LD_PRELOAD"),
    ] {
        let program = linked_to_intel(&format!("doctor-{tags}-tags"), tags)?;
        let mut command = doctor(Driver::SoftwareEmptyKernels, &program)?;
        let said = Said::by(&mut command)?;
        said.ends_with(0).has("WARN libpti_view.so.1 Intel's 1.2.0").lacks("the program ran");
        said.has(&format!("found by {before}"));
        let said = after_remedy(&command, &said)?;
        said.ends_with(0).has("ok libpti_view.so.1 pti-rs").has(&format!("found by {after}"));
    }
    Ok(())
}

#[test]
fn the_abort_of_intels_library_is_a_finding() -> Result<()> {
    let said = Said::by(&mut doctor(Driver::None, &linked_to_intel("doctor-abort", "enable")?)?)?;
    said.ends_with(1).has("FAIL libpti_view.so.1 Intel's 1.2.0");
    said.has("it crashed (Aborted) while starting, as it would in the program").has("Result:");
    Ok(())
}

#[test]
fn the_old_soname_is_followed_too() -> Result<()> {
    let source = output_dir("doctor-old-soname")?.join("stub.c");
    fs::write(&source, "const char *ptiVersionString(void) { return \"0\"; }\n")?;
    let stub = Program::new("doctor-stub.so").source(source).flag("-shared").flag("-fPIC");
    let stub = stub.flag("-Wl,-soname,libpti_view.so.0").build()?;
    let program = linked("doctor-old-soname", &stub, &[])?;
    let said = Said::by(&mut doctor(Driver::SoftwareEmptyKernels, &program)?)?;
    said.ends_with(1).has("FAIL libpti_view.so.0 it is needed and not found");
    said.has("$ export LD_LIBRARY_PATH=");

    let folder = output_dir("doctor-old-soname")?;
    fs::copy(stub, folder.join("libpti_view.so.0"))?;
    let setup = Setup::new(Pti::In(folder), Driver::SoftwareEmptyKernels);
    let said = Said::by(setup.command(prefix::pti_trace()?)?.arg("doctor").arg(program))?;
    said.ends_with(1).has("found by LD_LIBRARY_PATH it is no PTI library");
    Ok(())
}

#[test]
fn without_a_program_the_search_path_is_asked() -> Result<()> {
    let setup = Setup::new(Pti::Intel, Driver::SoftwareEmptyKernels);
    let said = Said::by(setup.command(prefix::pti_trace()?)?.arg("doctor"))?;
    said.ends_with(0).has("WARN libpti_view.so.1 Intel's 1.2.0").has("WARN libpti_view.so Intel's");
    Ok(())
}

#[test]
fn a_python_is_asked_for_its_packages() -> Result<()> {
    let site = output_dir("doctor-python")?;
    let mut command = doctor(Driver::SoftwareEmptyKernels, Path::new("python3"))?;
    for folder in ["intel_pti-1.2.0.dist-info", "torch/lib"] {
        fs::create_dir_all(site.join(folder))?;
    }
    let intel = packages::intel_pti()?;
    let flags = ["-shared".into(), "-fPIC".into(), format!("-Wl,-rpath,{}", intel.display())];
    let torch = linked("doctor-torch.so", &intel.join("libpti_view.so.1"), &flags)?;
    fs::copy(torch, site.join("torch/lib/libtorch_cpu.so"))?;
    let said = Said::by(command.env("PYTHONPATH", &site))?;
    said.ends_with(0).has("WARN package intel-pti 1.2.0").has("torch/lib/libtorch_cpu.so");
    said.has("WARN libpti_view.so.1 Intel's 1.2.0").has("import pti_rs; pti_rs.activate()");

    let script = site.join("train");
    fs::write(&script, "#!/usr/bin/env python3\nprint('the program ran')\n")?;
    let said = Said::by(doctor(Driver::SoftwareEmptyKernels, &script)?.env("PYTHONPATH", &site))?;
    said.has("WARN package intel-pti 1.2.0").lacks("the program ran");
    Ok(())
}

#[test]
fn a_program_is_found_as_users_name_it() -> Result<()> {
    let folder = output_dir("doctor names")?;
    let _ = fs::remove_file(folder.join("my app"));
    symlink(linked_to_intel("doctor-named", "enable")?, folder.join("my app"))?;
    fs::write(folder.join("wrapper"), "#!/bin/sh\necho the program ran\n")?;
    fs::write(folder.join("notes.txt"), "text")?;
    fs::write(folder.join("static.c"), "int main(void) { __builtin_trap(); }")?;
    let mut compile = Command::new("cc");
    stdout_of(compile.current_dir(&folder).args(["-static", "-ostatic", "static.c"]))?;
    for (name, status, words) in [
        ("my app", 0, "Intel's 1.2.0"),
        ("sh", 0, "links no libpti, but may open one"),
        ("./wrapper", 0, "a script for /bin/sh; name the program that it starts"),
        ("static", 1, "is not dynamically linked"),
        ("notes.txt", 1, "notes.txt is no program or shared library"),
        ("absent", 1, "cannot read the program absent: No such file"),
        (".", 1, "cannot read the program .: Is a directory"),
    ] {
        let mut command = doctor(Driver::SoftwareEmptyKernels, Path::new(name))?;
        let said = Said::by(command.current_dir(&folder))?;
        said.ends_with(status).has(words).lacks("the program ran");
    }
    Ok(())
}
