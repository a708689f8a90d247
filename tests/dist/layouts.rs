//! Each client gets the version, strings and records that it was built for, however it finds us.

use crate::installed::{PREFIX, WHEEL, scratch};
use crate::run::{Run, build, device};
use anyhow::Result;
use std::path::{Path, PathBuf};
use workbench::{Pti, packages};

const AS_OLD: &str = "0.17.0 DEVICE; Increment in 168 bytes\n";
const AS_NEW: &str = "1.2.0 Device; Increment in 184 bytes\n";

fn client(name: &str, library: &Path, flags: &[&str]) -> Result<PathBuf> {
    let program = scratch(name)?.join("client");
    let library = library.to_str().unwrap();
    let flags: Vec<_> = [&["-DPROGRAM", library], flags].concat();
    let flags: Vec<_> = flags.into_iter().map(String::from).collect();
    build(&program, "tests/old/programs/client.c", "samples/workload.spvasm", &flags)?;
    Ok(program)
}

/// On the search path of `prefix`, and then under the preload that the manual gives.
fn assert_reports(program: &Path, prefix: &Path, expected: &str) -> Result<()> {
    let setup = device(Pti::In(prefix.join("lib")))?;
    for preload in ["", "libpti_view.so.0:libpti_view.so.1"] {
        let run = Run::of(setup.command(program)?.env("LD_PRELOAD", preload))?;
        let report = run.assert_served_from(prefix).stdout.split_inclusive('\n').next();
        assert_eq!(report, Some(expected), "{program:?} with `{preload}`");
    }
    Ok(())
}

#[test]
fn an_old_client_gets_the_old_ones() -> Result<()> {
    let intels = packages::intel_pti_release("0.17.0")?.join("libpti_view.so.0");
    let ours = PREFIX.join("lib/libpti_view.so.0");
    // Most of its functions are in the library that it needs.
    let current = PREFIX.join("lib/libpti_view.so.1");
    for program in [
        client("old on intels", &intels, &["-DOLD"])?,
        client("old on ours", &ours, &["-DOLD", current.to_str().unwrap()])?,
    ] {
        for prefix in [PREFIX.clone(), WHEEL.prefix()?] {
            assert_reports(&program, &prefix, AS_OLD)?;
        }
    }
    Ok(())
}

#[test]
fn a_client_of_the_unversioned_name_gets_the_new_ones() -> Result<()> {
    for (name, prefix) in [("new on tarball", PREFIX.clone()), ("new on wheel", WHEEL.prefix()?)] {
        assert_reports(&client(name, &prefix.join("lib/libpti_view.so"), &[])?, &prefix, AS_NEW)?;
    }
    Ok(())
}
