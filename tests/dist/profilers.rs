//! The manual's line for PyTorch and Proton, on stand-ins that load PTI as they do.

use crate::installed::{DIST, PREFIX, Venv, WHEEL, copy_out, scratch};
use crate::run::{Run, build, build_sample, device};
use anyhow::Result;
use std::{fs, os::unix::fs::symlink, process::Command};
use workbench::{Pti, process::stdout_of, root};

const LINE: &str = "import pti_rs; pti_rs.activate()";
const TORCH: &str = "import torch; torch.profile()";
const PROTON: &str = "import torch, proton; proton.profile()";

/// An environment with `intel-pti`, the wheel, and stand-ins for a PyTorch that needs `soname`.
fn environment(version: &str, soname: &str) -> Result<Venv> {
    let venv = Venv::with(&format!("torch on {version}"), format!("intel-pti=={version}"))?;
    stdout_of(venv.pip().arg("install").arg(&DIST.wheel))?;
    let prefix = venv.prefix()?;
    let package = |name| copy_out(&format!("tests/dist/programs/{name}"), prefix.parent().unwrap());
    // An RPATH, which not even `LD_LIBRARY_PATH` overrides.
    let flags = ["-shared", "-fPIC", "-Wl,--disable-new-dtags,-rpath,$ORIGIN/../../../.."];
    let intel = venv.0.join("lib").join(soname);
    build_sample(&package("torch")?.join("lib/libkineto.so"), &intel, &flags)?;
    let proton = package("proton")?.join("lib/libproton.so");
    let flags = ["-shared", "-fPIC", "-ldl"].map(String::from);
    build(&proton, "tests/dist/programs/proton.c", "samples/workload.spvasm", &flags)?;
    Ok(venv)
}

/// With the files of `intel-pti` on the search path too.
fn python(venv: &Venv, lines: &[&str]) -> Result<Command> {
    let mut python = device(Pti::In(venv.0.join("lib")))?.command(venv.python())?;
    python.args(["-c", &lines.join("\n")]);
    Ok(python)
}

fn assert_proton_traced(run: &Run) {
    assert!(run.stdout.contains("Proton saw Increment\nProton saw Scramble\n"), "{}", run.stdout);
}

fn assert_the_line_switches(venv: &Venv) -> Result<()> {
    let run = Run::of(&mut python(venv, &[LINE, TORCH, LINE, PROTON, TORCH])?)?;
    run.assert_served_from(&venv.prefix()?).assert_traced("vec_sqadd");
    assert_eq!(run.stdout.matches("Kernel: VecAdd,").count(), 2, "{}", run.stdout);
    assert_proton_traced(&run);
    assert_proton_traced(
        Run::of(&mut python(venv, &[LINE, PROTON])?)?.assert_served_from(&venv.prefix()?),
    );
    Ok(())
}

fn assert_a_profile_works_beside_pytorchs(venv: &Venv) -> Result<()> {
    let profile = "with pti_rs.profile() as p: import torch; torch.profile()";
    let run = Run::of(&mut python(venv, &["import pti_rs", profile, "print(p.summary())"])?)?;
    run.assert_served_from(&venv.prefix()?).assert_traced("vec_sqadd");
    assert!(run.stdout.contains(": 2 kernels, "), "{}", run.stdout);

    let too_late = stdout_of(&mut python(venv, &["import torch, pti_rs", profile])?).unwrap_err();
    let too_late = too_late.to_string();
    assert!(too_late.contains("RuntimeError: another PTI library is loaded"), "{too_late}");
    assert!(too_late.contains(LINE), "{too_late}");
    Ok(())
}

fn switches_and_switches_back(version: &str, soname: &str) -> Result<()> {
    let venv = environment(version, soname)?;
    assert_the_line_switches(&venv)?;
    assert_a_profile_works_beside_pytorchs(&venv)?;

    let ours = venv.prefix()?;
    let is_intels = |run: &Run| {
        run.assert_served_from(&venv.0.join("lib"));
        assert!(!run.libraries.iter().any(|file| file.starts_with(&ours)), "{:?}", run.libraries);
    };
    is_intels(Run::of(&mut python(&venv, &[TORCH])?)?.assert_traced("vec_sqadd"));
    let without_line = Run::of(&mut python(&venv, &[PROTON])?)?;
    is_intels(&without_line);
    assert_proton_traced(&without_line);

    // The manual's way for a script that cannot be edited. The path has a space, hence the link.
    let link = scratch(&format!("link-{version}"))?.join("lib");
    symlink(ours.join("lib"), &link)?;
    let preload = format!("{0}/libpti_view.so.0:{0}/libpti_view.so.1", link.display());
    let preloaded = Run::of(python(&venv, &[TORCH])?.env("LD_PRELOAD", preload))?;
    preloaded.assert_served_from(&ours).assert_traced("vec_sqadd");

    let too_late = stdout_of(&mut python(&venv, &["import torch", LINE])?).unwrap_err().to_string();
    assert!(too_late.contains(&format!("RuntimeError: another {soname} is already")), "{too_late}");

    stdout_of(venv.pip().args(["uninstall", "--yes", "intel-pti"]))?;
    assert_the_line_switches(&venv)
}

#[test]
fn the_line_serves_a_released_pytorch_and_proton() -> Result<()> {
    switches_and_switches_back("0.17.0", "libpti_view.so.0")
}

#[test]
fn the_line_serves_a_pytorch_built_for_1_x_and_proton() -> Result<()> {
    switches_and_switches_back("1.2.0", "libpti_view.so.1")
}

#[test]
fn the_line_adds_no_tracer_to_that_of_another_installation() -> Result<()> {
    let mut python = device(Pti::In(PREFIX.join("lib")))?.command(WHEEL.python())?;
    let run = Run::of(python.env("LD_PRELOAD", "libpti_view.so.1").args(["-c", LINE]))?;
    let expected =
        [PREFIX.join("lib/libpti_view.so.1"), WHEEL.prefix()?.join("lib/libpti_view.so.0")];
    assert_eq!(run.libraries, expected.into());
    Ok(())
}

#[test]
fn the_docs_give_that_line() -> Result<()> {
    for page in ["README.md", "docs/install.md"] {
        assert!(fs::read_to_string(root().join(page))?.contains(LINE), "{page}");
    }
    Ok(())
}
