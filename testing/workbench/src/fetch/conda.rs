//! Packages from conda-forge, through py-rattler, so that no conda has to be installed.

use super::{cache_dir, cached, pypi};
use crate::process::run;
use anyhow::Result;
use std::{path::PathBuf, process::Command};

/// A process gets one C++ runtime, whichever prefix it comes from, so all prefixes hold the same.
const CXX_RUNTIME: &str = "libstdcxx==16.2.0";

/// Leaves by `os._exit`, so that the interpreter does not shut down under rattler's threads.
const INSTALL: &str = "
import asyncio, os, sys
from rattler import VirtualPackage, install, solve
async def main(prefix, downloads, *specs):
    records = await solve(['conda-forge'], specs, virtual_packages=VirtualPackage.detect())
    size = sum(record.size or 0 for record in records)
    print(f'{len(records)} packages, at most {size // 10**6} MB to download', flush=True)
    await install(records, prefix, cache_dir=downloads)
asyncio.run(main(*sys.argv[1:]))
os._exit(0)
";

/// A prefix that holds `specs` and their dependencies.
pub fn prefix(name: &str, specs: &[&str]) -> Result<PathBuf> {
    let specs = [specs, &[CXX_RUNTIME]].concat();
    cached(name, &specs.join(" "), |folder| {
        let rattler = pypi::modules("py-rattler", &["py-rattler==0.30.0"])?;
        let downloads = cache_dir()?.join("conda-packages");
        let mut python = Command::new("python3");
        run(python
            .env("PYTHONPATH", rattler)
            .args(["-c", INSTALL])
            .args([folder, &downloads])
            .args(&specs))
    })
}
