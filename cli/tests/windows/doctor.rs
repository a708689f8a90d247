//! `doctor`, its self-test and `metrics` find what is true on Windows, and give its remedies.

use crate::said::Said;
use anyhow::Result;
use std::path::{Path, PathBuf};
use std::{fs, process::Command};
use workbench::{Driver, Loader, Program, Pti, Setup, output_dir, prefix, windows};

fn machine(pti: Pti) -> Setup {
    Setup::new(pti, Driver::SoftwareEmptyKernels).on_windows()
}

fn doctor(setup: Setup) -> Result<Command> {
    let mut command = setup.command(prefix::windows()?.join("bin/pti-trace.exe"))?;
    command.arg("doctor");
    Ok(command)
}

fn report(command: &mut Command) -> Result<Said> {
    let said = Said::by(command)?;
    for of_linux in ["Linux", "LD_", ".so", "/dev", "sudo", "dmesg", "$ ", "Debian"] {
        said.lacks(of_linux);
    }
    Ok(said)
}

/// An empty folder.
fn folder(name: &str) -> Result<PathBuf> {
    let name = format!("windows-doctor/{name}");
    fs::remove_dir_all(output_dir(&name)?)?;
    output_dir(&name)
}

#[test]
fn a_sound_machine_passes() -> Result<()> {
    let mut setup = machine(Pti::None);
    setup.library_dirs.push(windows::xpti()?);
    let said = report(&mut doctor(setup)?)?;
    said.ends_with(0).has("0 failed, 1 warned").has("system Windows ");
    // This loader is too old for that.
    said.has("cannot switch them on at run time").has(r#"cmd> set "ZET_ENABLE_METRICS=1""#);
    let loader = windows::path(windows::loader()?);
    said.has(&format!(r"ok loader {}, {loader}\ze_loader.dll", windows::LOADER_VERSION));
    said.has(&format!(r"ok tracing layer {loader}\ze_tracing_layer.dll can be loaded"));
    said.has("a Level Zero call gave its record").has(r"\xptifw.dll").has("ok engines");
    said.has("none is on the search path");
    Ok(())
}

#[test]
fn a_missing_loader_driver_or_layer_has_its_remedy() -> Result<()> {
    let said = report(&mut doctor(machine(Pti::None).with_loader(Loader::None))?)?;
    said.ends_with(1).has("FAIL loader ze_loader.dll: ").has("comes with Intel's graphics driver");

    let said = report(&mut doctor(Setup::new(Pti::None, Driver::None).on_windows())?)?;
    said.ends_with(1).has("no display adapter has a Level Zero driver");
    said.has("Install Intel's graphics driver").has("Windows shows no Intel GPU");

    let said = report(doctor(machine(Pti::None))?.env("ZE_ENABLE_ALT_DRIVERS", r"C:\absent.dll"))?;
    said.ends_with(1).has(r"C:\absent.dll: ").has("ZE_ENABLE_ALT_DRIVERS replaces");

    // The layer is beside the loader and on PATH, where the loader does not look.
    let said = report(doctor(machine(Pti::None))?.env_remove("ZEL_LIBRARY_PATH"))?;
    let loader = windows::path(windows::loader()?);
    said.ends_with(1).has(&format!("cmd> set \"ZEL_LIBRARY_PATH={loader}\""));
    assert_eq!(said.labelled("FAIL"), ["tracing", "tracing"], "the layer, and the traced call");
    Ok(())
}

#[test]
fn variables_are_known_in_any_case_and_the_home_folder_is_hidden() -> Result<()> {
    let home = windows::wine("cmd")?.args(["/c", "echo %USERPROFILE%"]).output()?.stdout;
    let log = format!(r"{}\log", String::from_utf8(home)?.trim_end().to_uppercase());
    let said = report(doctor(machine(Pti::None))?.env("ze_affinity_mask", "0").env("UR_X", log))?;
    said.has("WARN variable ze_affinity_mask=0 hides").has(r"UR_X=%USERPROFILE%\log");
    said.has(r#"cmd> set "ze_affinity_mask=" PS> $env:ze_affinity_mask = $null"#);
    Ok(())
}

#[test]
fn the_library_that_it_names_is_the_one_that_the_program_gets() -> Result<()> {
    let (own, current) = (folder("für das programm")?, folder("current")?);
    let program = Program::new("doctor-linked.exe").source("cli/tests/windows/programs/loaded.c");
    fs::copy(program.link_pti().for_windows().build()?, own.join("app.exe"))?;
    let ours = windows::library_dir()?.join("pti_view-1.dll");
    let check = |pti: Pti, file: &Path, whose: &str, reason: &str| {
        let (setup, file) = (machine(pti), windows::path(file));
        Said::by(setup.command(own.join("app.exe"))?.current_dir(&current))?.has(&file);
        let mut doctor = doctor(setup)?;
        let said = report(doctor.current_dir(&current).arg(windows::path(own.join("app"))))?;
        said.ends_with(0).has(&format!("pti_view-1.dll {whose}, {file} found by {reason}"));
        anyhow::Ok(said)
    };
    let (pti_rs, bin) =
        (concat!("pti-rs ", env!("CARGO_PKG_VERSION")), prefix::windows()?.join("bin"));
    let put_first = format!("cmd> set \"PATH={};%PATH%\"", windows::path(bin));

    let said = report(doctor(machine(Pti::None))?.arg(windows::path(own.join("app.exe"))))?;
    said.ends_with(1).has("it is needed and not found").has(&put_first);
    let intels = windows::intel_pti("1.2.0")?.join("pti_view-1.dll");
    check(Pti::Intel, &intels, "Intel's 1.2.0", "PATH")?.has(&put_first);
    check(Pti::Ours, &ours, pti_rs, "PATH")?;
    for (folder, reason) in [(&current, "the current folder"), (&own, "the program's own folder")] {
        fs::copy(&ours, folder.join("pti_view-1.dll"))?;
        check(Pti::Intel, &folder.join("pti_view-1.dll"), pti_rs, reason)?;
    }
    Ok(())
}

#[test]
fn a_library_that_crashes_or_hangs_is_a_finding() -> Result<()> {
    for (name, statement, words) in [
        (
            "crash",
            "*(volatile int *)0 = 0",
            "it crashed (access violation 0xC0000005) while being loaded",
        ),
        ("hang", "Sleep(INFINITE)", "it hung, and was stopped after 10s while being loaded"),
    ] {
        let library = Program::new(&format!("doctor-{name}.dll")).flag("-shared");
        let library = library.source("cli/tests/windows/programs/broken_library.c");
        let (library, folder) = (library.flag(format!("-DBREAK={statement}")), folder(name)?);
        fs::copy(library.for_windows().build()?, folder.join("pti_view-0.dll"))?;
        let said = report(doctor(machine(Pti::In(folder)))?.args(["--time-limit", "10"]))?;
        said.ends_with(1).has(&format!("{words} > last words Remedy: To use pti-rs"));
    }
    Ok(())
}

#[test]
fn a_script_or_another_file_is_told_from_a_program() -> Result<()> {
    let folder = folder("scripts")?;
    fs::write(folder.join("start.BAT"), "@echo off\r\n")?;
    fs::write(folder.join("notes.txt"), "text")?;
    fs::write(folder.join("damaged.exe"), "MZ")?;
    let of = |name| report(doctor(machine(Pti::None))?.current_dir(&folder).arg(name));
    of(r".\start")?.ends_with(0).has("a script for cmd.exe");
    of("notes.txt")?.ends_with(1).has("is no program or shared library");
    of("damaged")?.ends_with(1).has("is no program or DLL for x86-64");
    Ok(())
}

#[test]
fn every_check_of_the_self_test_that_the_loader_allows_passes() -> Result<()> {
    let mut doctor = doctor(Setup::new(Pti::None, Driver::Software).on_windows())?;
    let said =
        report(doctor.args(["--self-test", "--device=0"]).env("SOFT_DEVICE_PROFILE", "traps_pvc"))?;
    said.ends_with(0).has("0 failed").has("ok life-backlog 5000 records");
    let too_new_for_this_loader = "wait-device list-graph launch-arguments late-graph";
    assert_eq!(said.labelled("SKIP").join(" "), too_new_for_this_loader);
    assert!(said.labelled("ok").len() > 60);
    Ok(())
}

#[test]
fn metrics_lists_the_groups_and_the_engines() -> Result<()> {
    let mut metrics = machine(Pti::None).command(prefix::windows()?.join("bin/pti-trace.exe"))?;
    report(metrics.args(["metrics", "--interval=10ms"]))?
        .ends_with(0)
        .has("ComputeBasic")
        .has("Busy");
    Ok(())
}
