//! The wheel's `libpti_view.so`, which stands in for a link.

use crate::installed::WHEEL;
use crate::run::{Run, device};
use anyhow::Result;
use workbench::{Program, Pti, packages};

/// `version.c`, with an RPATH to the wheel.
fn client(name: &str) -> Result<Program> {
    let lib = WHEEL.prefix()?.join("lib");
    let run_path = format!("-Wl,--no-as-needed,--disable-new-dtags,-rpath,{}", lib.display());
    let program = Program::new(name).source("tests/dist/programs/version.c");
    Ok(program.flag(run_path).flag(lib.join("libpti_view.so")))
}

#[test]
fn it_serves_a_constructor_that_runs_before_its_own() -> Result<()> {
    let prefix = WHEEL.prefix()?;
    let early = Program::new("dist-early.so").source("tests/dist/programs/early.c");
    let early = early.flag("-shared").flag("-fPIC").flag(prefix.join("lib/libpti_view.so.1"));
    let program = client("dist-early")?.flag(early.build()?).build()?;
    Run::of(&mut device(Pti::None)?.command(program)?)?.assert_served_from(&prefix);
    Ok(())
}

#[test]
fn on_top_of_intels_library_a_call_of_ours_ends_with_its_cause() -> Result<()> {
    let mut command = device(Pti::Intel)?.command(client("dist-on-intels")?.build()?)?;
    let output =
        command.env("LD_PRELOAD", packages::intel_pti()?.join("libpti_view.so.1")).output()?;
    let stderr = String::from_utf8(output.stderr)?;
    assert_eq!(output.status.code(), Some(127), "{stderr}");
    assert!(stderr.contains("undefined symbol: ptix"), "{stderr}");
    Ok(())
}
