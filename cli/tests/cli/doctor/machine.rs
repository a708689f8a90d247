//! Machines on which something is missing, old or broken.

use super::Said;
use crate::pti_trace;
use anyhow::Result;
use std::{fs, process::Command};
use workbench::packages::{self, DEFAULT_LOADER};
use workbench::{Driver, Loader, Program, Pti, Setup, output_dir, prefix};

fn doctor(driver: Driver) -> Result<Command> {
    let mut command = pti_trace(driver)?;
    command.arg("doctor");
    Ok(command)
}

fn with_loader(loader: Loader) -> Result<Command> {
    let setup = Setup::new(Pti::None, Driver::SoftwareEmptyKernels).with_loader(loader);
    let mut command = setup.command(prefix::pti_trace()?)?;
    command.arg("doctor");
    Ok(command)
}

#[test]
fn a_sound_machine_passes() -> Result<()> {
    let setup = Setup::new(Pti::Ours, Driver::SoftwareEmptyKernels);
    let mut command = setup.with_library_dir(packages::xpti()?).command(prefix::pti_trace()?)?;
    let said = Said::by(command.arg("doctor"))?;
    said.ends_with(0).has(&format!("ok loader {DEFAULT_LOADER},")).has("ok tracing layer");
    said.has("ok driver 1.6.35000").has("ok device 1").has("4 compute and 4 copy engines");
    said.has("ok tracing a Level Zero call gave its record").has("ok late start").has("ok XPTI");
    said.has("ok counters").has("ok engines 3 + 3").has("ok libpti_view.so.1 pti-rs");
    said.has("0 failed").has("0 not tested");
    Ok(())
}

#[test]
fn without_a_loader() -> Result<()> {
    let said = Said::by(with_loader(Loader::None)?.arg("--self-test"))?;
    said.ends_with(1).has("FAIL loader").has("Remedy: Install the Level Zero loader (libze1");
    said.has("SKIP driver NOT TESTED").has("SKIP tracing").has("FAIL self-test nothing was tested");
    Ok(())
}

#[test]
fn without_a_driver() -> Result<()> {
    for version in [DEFAULT_LOADER, "1.9.9"] {
        let setup = Setup::new(Pti::None, Driver::None).with_loader(Loader::Version(version));
        let said = Said::by(setup.command(prefix::pti_trace()?)?.arg("doctor"))?;
        said.ends_with(1).has("ok loader").has("FAIL driver zeInit gave");
        said.has("absent.so: cannot open").has("ZE_ENABLE_ALT_DRIVERS replaces");
    }
    Ok(())
}

#[test]
fn with_an_installed_driver_that_cannot_be_loaded() -> Result<()> {
    let folder = output_dir("doctor-empty-driver")?;
    fs::write(folder.join("libze_intel_gpu.so.1"), "")?;
    let setup = Setup::new(Pti::None, Driver::None).with_library_dir(folder);
    let mut command = setup.command(prefix::pti_trace()?)?;
    let said = Said::by(command.env_remove("ZE_ENABLE_ALT_DRIVERS").arg("doctor"))?;
    said.ends_with(1).has("FAIL driver").has("Remedy: Install Intel's GPU driver");
    Ok(())
}

#[test]
fn an_old_loader_needs_its_variable() -> Result<()> {
    let mut command = with_loader(Loader::Version("1.9.9"))?;
    let said = Said::by(&mut command)?;
    said.ends_with(1).has("FAIL tracing this loader is too old");
    said.has("$ export ZE_ENABLE_TRACING_LAYER=1");
    let said = Said::by(command.env("ZE_ENABLE_TRACING_LAYER", "1"))?;
    said.ends_with(0).has("ok tracing a Level Zero call").has("WARN late start");
    Ok(())
}

#[test]
fn without_the_tracing_layer() -> Result<()> {
    let (folder, loader) = (output_dir("doctor-no-layer")?, "libze_loader.so.1");
    fs::copy(packages::loader(DEFAULT_LOADER)?.join(loader), folder.join(loader))?;
    fs::write(folder.join("libze_tracing_layer.so.1"), "")?;
    // The package's folder has the loader's C++ runtime.
    let search = std::env::join_paths([folder, packages::loader(DEFAULT_LOADER)?])?;
    let said = Said::by(doctor(Driver::SoftwareEmptyKernels)?.env("LD_LIBRARY_PATH", search))?;
    said.ends_with(1).has("FAIL tracing layer").has("Remedy: Reinstall the loader's package");
    Ok(())
}

#[test]
fn a_driver_that_crashes_or_hangs_is_a_finding() -> Result<()> {
    let source = "cli/tests/cli/doctor/broken_library.c";
    for (name, flag, limit, words) in [
        (
            "crashing-driver.so",
            "-DBREAK=abort",
            "60",
            "crashed (Aborted) while starting the driver",
        ),
        ("hanging-driver.so", "-DBREAK=pause", "1", "hung, and was stopped after 1s"),
    ] {
        let driver = Program::new(name).source(source).flag("-shared").flag("-fPIC").flag(flag);
        let mut command = doctor(Driver::None)?;
        command.env("ZE_ENABLE_ALT_DRIVERS", driver.build()?).args(["--time-limit", limit]);
        let said = Said::by(&mut command)?;
        said.ends_with(1).has(&format!("FAIL driver it {words}")).has("Result:");
        if limit == "60" {
            said.has("> last words");
        }
    }
    Ok(())
}

#[test]
fn counters_out_of_reach_only_warn() -> Result<()> {
    let mut command = doctor(Driver::SoftwareEmptyKernels)?;
    let said = Said::by(command.env("SOFT_DEVICE_METRICS", "no_permission"))?;
    said.ends_with(0).has("WARN counters The driver refused").has("WARN engines");
    let said = Said::by(command.env("ZET_ENABLE_METRICS", "1"))?;
    said.ends_with(1).has("with ZET_ENABLE_METRICS=1, the driver does not start");
    let said = Said::by(doctor(Driver::SoftwareEmptyKernels)?.env("SOFT_DEVICE_PROFILE", "old"))?;
    said.ends_with(0).has("$ export ZET_ENABLE_METRICS=1");
    Ok(())
}

#[test]
fn variables_are_shown_without_secrets() -> Result<()> {
    let said = Said::by(doctor(Driver::SoftwareEmptyKernels)?.envs([
        ("HOME", "/home/someone"),
        ("XPTI_FRAMEWORK_DISPATCHER", "/home/someone/gone.so"),
        ("XPTI_TRACE_ENABLE", "0"),
        ("PTI_VIEW_DRIVER_API", "OFF"),
        ("SYCL_CACHE_TOKEN", "hunter2"),
        ("UNRELATED", "hunter2"),
    ]))?;
    said.ends_with(0).lacks("hunter2").lacks("someone").has("SYCL_CACHE_TOKEN=(hidden)");
    said.has("WARN variable XPTI_TRACE_ENABLE=0 stops").has("$ unset XPTI_TRACE_ENABLE");
    said.has("WARN XPTI").has("$HOME/gone.so").has("Correct or unset XPTI_FRAMEWORK_DISPATCHER");
    said.has("SKIP tracing NOT TESTED: PTI_VIEW_DRIVER_API");
    Ok(())
}

#[test]
fn an_installation_without_its_library_fails() -> Result<()> {
    let folder = output_dir("doctor-damaged")?;
    prefix::lay_out(&folder)?;
    fs::remove_file(folder.join("lib/libpti_view.so.1"))?;
    let setup = Setup::new(Pti::None, Driver::SoftwareEmptyKernels);
    let said = Said::by(setup.command(folder.join("bin/pti-trace"))?.arg("doctor"))?;
    said.ends_with(1).has("FAIL library").has("SKIP tracing NOT TESTED: there is no library");
    Ok(())
}
