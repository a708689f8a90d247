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
from rattler import GenericVirtualPackage, PackageName, Platform, Version, VirtualPackage
from rattler import BuildString, install, solve
async def main(platform, prefix, downloads, *specs):
    windows = [GenericVirtualPackage(PackageName('__win'), Version('10'), BuildString('0'))]
    system = windows if platform == 'win-64' else VirtualPackage.detect()
    records = await solve(['conda-forge'], specs, platforms=[platform, 'noarch'], virtual_packages=system)
    size = sum(record.size or 0 for record in records)
    print(f'{len(records)} packages, at most {size // 10**6} MB to download', flush=True)
    await install(records, prefix, cache_dir=downloads, platform=Platform(platform))
asyncio.run(main(*sys.argv[1:]))
os._exit(0)
";

/// A prefix that holds `specs` and their dependencies.
pub fn prefix(name: &str, specs: &[&str]) -> Result<PathBuf> {
    install("linux-64", name, &[specs, &[CXX_RUNTIME]].concat())
}

/// The same for Windows.
pub fn windows_prefix(name: &str, specs: &[&str]) -> Result<PathBuf> {
    install("win-64", name, specs)
}

fn install(platform: &str, name: &str, specs: &[&str]) -> Result<PathBuf> {
    cached(name, &specs.join(" "), |folder| {
        let rattler = pypi::modules("py-rattler", &["py-rattler==0.30.0"])?;
        let downloads = cache_dir()?.join("conda-packages");
        let mut python = Command::new("python3");
        run(python
            .env("PYTHONPATH", rattler)
            .args(["-c", INSTALL, platform])
            .args([folder, &downloads])
            .args(specs))
    })
}
