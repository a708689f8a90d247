//! What is in the prefix, the tarball and the wheel.

use crate::installed::{DIST, PREFIX, WHEEL, scratch};
use crate::run::{Run, device};
use anyhow::Result;
use std::{fs, path::Path, process::Command};
use workbench::{Program, Pti, packages, process::stdout_of, root};

#[test]
fn the_tarball_is_the_prefix_and_the_wheel_differs_only_in_the_unversioned_name() -> Result<()> {
    let diff = |one: &Path, other: &Path, except: &[&str]| {
        let except = except.iter().map(|name| format!("--exclude={name}"));
        stdout_of(
            Command::new("diff").args(["-r", "--no-dereference"]).args(except).args([one, other]),
        )
    };
    diff(&PREFIX, &DIST.prefix, &[])?;
    diff(&PREFIX.join("include"), &root().join("include"), &[])?;
    let python = ["libpti_view.so", "*.py", "py.typed", "__pycache__"];
    diff(&PREFIX, &WHEEL.prefix()?, &python).map(drop)
}

#[test]
fn every_elf_file_runs_on_glibc_2_28_and_exports_no_stranger() -> Result<()> {
    let expected = [
        "bin/pti-trace",
        "lib/libpti_view.so",
        "lib/libpti_view.so.0",
        "lib/libpti_view.so.1",
        "lib/pti-trace/libpti_trace_agent.so",
    ];
    for prefix in [PREFIX.clone(), WHEEL.prefix()?] {
        let mut checked = dist::audit(&prefix)?;
        checked.sort();
        assert_eq!(checked, expected.map(|file| prefix.join(file)));
    }
    Ok(())
}

#[test]
fn glibc_2_28_itself_binds_every_symbol() -> Result<()> {
    let [gcc, _] = packages::portable_gcc()?;
    let toolchain = gcc.ancestors().nth(2).unwrap();
    let glibc = toolchain.join("x86_64-conda-linux-gnu/sysroot/lib64");
    let prefix = WHEEL.prefix()?;
    let search =
        [glibc.clone(), toolchain.join("lib"), prefix.join("lib"), prefix.join("lib/pti-trace")];
    let mut linker = Command::new(glibc.join("ld-2.28.so"));
    linker.arg("--library-path").arg(std::env::join_paths(search)?).env("LD_BIND_NOW", "1");
    linker.env("LD_PRELOAD", "libpti_view.so:libpti_view.so.0:libpti_trace_agent.so");
    let run = Run::of(linker.arg(prefix.join("bin/pti-trace")).arg("--help"))?;
    assert_eq!(run.assert_served_from(&prefix).libraries.len(), 4, "{:?}", run.libraries);
    Ok(())
}

#[test]
fn the_audit_refuses_a_library_with_a_strange_export_or_import() -> Result<()> {
    let library = scratch("audit")?.join("libstranger.so");
    let source = library.with_extension("c");
    let mut cc = Command::new("cc");
    cc.args(["-shared", "-fPIC"]).arg(&source).arg("-o").arg(&library);
    for (code, reason) in [
        ("void helper(void) {}", r#"it exports {"helper"}"#),
        ("void zeInit(void) {}", r#"it exports {"zeInit"}"#),
        ("void newer(void); void ptixF(void) { newer(); }", "the oldest system has `newer`"),
    ] {
        fs::write(&source, code)?;
        stdout_of(&mut cc)?;
        let error = format!("{:#}", dist::audit(&library).unwrap_err());
        assert!(error.ends_with(reason), "{error}");
    }
    Ok(())
}

#[test]
fn the_libraries_keep_their_names_and_stay_mapped() -> Result<()> {
    let current = ["soname: [libpti_view.so.1]", "NODELETE"].as_slice();
    let old = ["soname: [libpti_view.so.0]", "library: [libpti_view.so.1]", "rpath: [$ORIGIN]"];
    for (file, entries) in [("lib/libpti_view.so.1", current), ("lib/libpti_view.so.0", &old)] {
        let mut readelf = Command::new("readelf");
        let section = stdout_of(readelf.env("LC_ALL", "C").arg("-d").arg(PREFIX.join(file)))?;
        assert!(entries.iter().all(|entry| section.contains(entry)), "{section}");
    }
    Ok(())
}

#[test]
fn the_licences_are_shipped() -> Result<()> {
    let shipped = |name| fs::read_to_string(PREFIX.join("share/doc/pti-rs").join(name));
    assert_eq!(shipped("LICENSE")?, fs::read_to_string(root().join("LICENSE"))?);
    let notices = shipped("THIRD-PARTY-NOTICES")?;
    for text in ["==== rtrb-", "==== clap-", "Permission is hereby granted"] {
        assert!(notices.contains(text), "{text}");
    }
    assert!(!notices.contains("==== cc-"), "that is not linked in");
    Ok(())
}

/// Another toolchain links the shipped library, and with it the unwinder.
#[test]
fn the_shipped_library_survives_callbacks_that_throw() -> Result<()> {
    let client = Program::new("dist-cxx-client").source("tests/view/programs/cxx_client.cpp");
    let client = client.flag(PREFIX.join("lib/libpti_view.so")).link_loader().build()?;
    for (scenario, expected) in [
        ("request-throws", "records: 10, lost: 10\n"),
        ("completion-throws", "records: 1010, lost: 0\n"),
        ("clock-throws", "records: 20, lost: 0\n"),
        ("flush-in-destructor", "records: 10, lost: 0\n"),
        ("thread-local-destructor", "records: 20, lost: 0\n"),
        ("return-in-flight", ""),
    ] {
        let run = Run::of(device(Pti::In(PREFIX.join("lib")))?.command(&client)?.arg(scenario))?;
        assert_eq!(run.assert_served_from(&PREFIX).stdout, expected, "{scenario}");
    }
    Ok(())
}

#[test]
fn the_soname_and_the_unversioned_path_give_one_tracer() -> Result<()> {
    let script = root().join("tests/dist/programs/one_instance.py");
    for prefix in [PREFIX.clone(), WHEEL.prefix()?] {
        let path = prefix.join("lib/libpti_view.so");
        for soname in ["libpti_view.so.1", "libpti_view.so.0"].map(Path::new) {
            for names in [[soname, &path], [&path, soname]] {
                let mut python = device(Pti::In(prefix.join("lib")))?.command(WHEEL.python())?;
                let run = Run::of(python.arg(&script).args(names))?;
                assert_eq!(run.assert_served_from(&prefix).stdout, "42\n", "{names:?}");
            }
        }
    }
    Ok(())
}
