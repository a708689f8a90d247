//! What the dynamic linker sees of the library. `tests/windows` checks the DLL's exports.

use crate::LAST_RELEASE;
use harness::prelude::*;
use std::{path::PathBuf, process::Command};
use workbench::{built, packages::intel_pti_release, process::stdout_of};

fn exports(folder: PathBuf) -> anyhow::Result<String> {
    let mut list = Command::new("nm");
    list.args(["--dynamic", "--defined-only", "--format=posix"]);
    let symbols = stdout_of(list.arg(folder.join("libpti_view.so.0")))?;
    Ok(symbols.lines().flat_map(|line| [line.split(' ').next().unwrap(), "\n"]).collect())
}

#[test]
fn only_intels_names_are_exported() -> anyhow::Result<()> {
    let intels = exports(intel_pti_release(LAST_RELEASE)?)?;
    let ours = exports(built::old_library_dir()?)?;
    let added: Vec<_> = ours.lines().filter(|name| !intels.lines().any(|n| n == *name)).collect();
    assert_eq!(added, ["ptiMetricGetCalculatedData"], "0.15 has only this name more");
    Ok(())
}

#[test]
fn all_that_intels_old_library_exports_is_found() -> anyhow::Result<()> {
    let intels = exports(intel_pti_release(LAST_RELEASE)?)?;
    case().old(LAST_RELEASE).ours(|p| {
        let is_api = |name: &&str| ["pti", "xpti", "__itt"].iter().any(|s| name.starts_with(s));
        // SAFETY: the functions are not called.
        let found = intels.lines().filter(is_api).map(|name| unsafe { p.export::<usize>(name) });
        assert!(found.filter(|address| *address != 0).count() > 150);
    });
    Ok(())
}
