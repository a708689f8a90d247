//! Holds every ELF file of an installation to what the oldest supported system can load, and the
//! libraries to the names that they may export.

use crate::exports::is_public;
use anyhow::{Context, Result, ensure};
use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
    process::Command,
};
use workbench::process::stdout_of;

/// The newest symbol versions of `manylinux_2_28`.
const NEWEST: &[(&str, &[u32])] = &[("GLIBC", &[2, 28]), ("GCC", &[7, 0, 0])];

/// What any file may need. A library must not choose the compiler's runtimes for its process.
const MAY_NEED: &[&str] = &[
    "ld-linux-x86-64.so.2",
    "libc.so.6",
    "libdl.so.2",
    "libm.so.6",
    "libpthread.so.0",
    "libpti_view.so.1",
    "librt.so.1",
    "libutil.so.1",
];

/// The functions of others that the agent of `pti-trace` stands in front of, and its count of threads.
const AGENTS_EXPORTS: &str = "zeInit zeInitDrivers dlsym setenv putenv unsetenv _exit _Exit \
    execl execle execlp execv execve execvp execvpe fexecve sigaction signal bsd_signal sysv_signal \
    __sysv_signal sigset sigaltstack pthread_create pti_background_threads";

/// Returns the files that it checked.
pub fn audit(path: &Path) -> Result<Vec<PathBuf>> {
    let mut checked = Vec::new();
    if path.is_dir() {
        for entry in path.read_dir()? {
            checked.extend(audit(&entry?.path())?);
        }
    } else if fs::read(path)?.starts_with(b"\x7fELF") {
        check(path).with_context(|| format!("{} cannot be shipped", path.display()))?;
        checked.push(path.to_owned());
    }
    Ok(checked)
}

pub fn exports(file: &Path) -> Result<BTreeSet<String>> {
    let symbols = inspect("nm", &["--dynamic", "--defined-only"], file)?;
    Ok(symbols.lines().filter_map(|line| line.split(' ').next_back()).map(str::to_owned).collect())
}

fn check(file: &Path) -> Result<()> {
    for line in inspect("readelf", &["--dynamic", "--version-info", "--wide"], file)?.lines() {
        if !(file.ends_with("bin/pti-trace") && line.ends_with("[libgcc_s.so.1]")) {
            check_need(line)?;
        }
    }
    // A function that the old glibc lacks is linked without complaint, and without a version.
    for import in
        inspect("nm", &["--dynamic", "--undefined-only", "--with-symbol-versions"], file)?.lines()
    {
        let name = import.trim_start().strip_prefix("U ");
        let is_unknown = name.is_some_and(|name| !name.contains('@') && !name.starts_with("pti"));
        ensure!(!is_unknown, "no library of the oldest system has `{}`", name.unwrap_or(import));
    }
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let mut strangers = exports(file)?;
    strangers.retain(|export| !may_export(&name, export));
    ensure!(strangers.is_empty(), "it exports {strangers:?}");
    Ok(())
}

fn may_export(file: &str, symbol: &str) -> bool {
    is_public(symbol, file == "libpti_view.so.0")
        || (file == "libpti_trace_agent.so" && AGENTS_EXPORTS.split(' ').any(|name| name == symbol))
}

/// Checks a line of `readelf`.
fn check_need(line: &str) -> Result<()> {
    let value = line.split(['[', ']']).nth(1).unwrap_or_default();
    if line.contains("(NEEDED)") {
        ensure!(MAY_NEED.contains(&value), "it needs {value}");
    } else if line.contains("(RPATH)") || line.contains("(RUNPATH)") {
        let moves = value.split(':').all(|folder| folder.starts_with("$ORIGIN"));
        ensure!(moves, "it has the run path {value}");
    } else if let Some((_, rest)) = line.split_once("Name: ") {
        let version = rest.split(' ').next().unwrap_or(rest);
        ensure!(is_old_enough(version).unwrap_or(false), "it needs {version}");
    }
    Ok(())
}

fn is_old_enough(version: &str) -> Option<bool> {
    let (family, numbers) = version.split_once('_')?;
    let numbers: Vec<u32> = numbers.split('.').map(|n| n.parse().ok()).collect::<Option<_>>()?;
    NEWEST.iter().find(|(known, _)| *known == family).map(|(_, newest)| numbers[..] <= **newest)
}

fn inspect(tool: &str, arguments: &[&str], file: &Path) -> Result<String> {
    stdout_of(Command::new(tool).env("LC_ALL", "C").args(arguments).arg(file))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_an_old_system_has_may_be_needed() {
        for (line, passes) in [
            ("  0x0010:   Name: GLIBC_2.3.4  Flags: none  Version: 9", true),
            ("  0x0010:   Name: GLIBC_2.28  Flags: none  Version: 9", true),
            ("  0x0010:   Name: GLIBC_2.34  Flags: WEAK  Version: 9", false),
            ("  0x0010:   Name: GLIBC_ABI_DT_RELR  Flags: none  Version: 9", false),
            ("  0x0010:   Name: CXXABI_1.3.15  Flags: none  Version: 9", false),
            (" 0x01 (NEEDED)  Shared library: [libc.so.6]", true),
            (" 0x01 (NEEDED)  Shared library: [libstdc++.so.6]", false),
            (" 0x01 (NEEDED)  Shared library: [libze_loader.so.1]", false),
            (" 0x1d (RUNPATH) Library runpath: [$ORIGIN]", true),
            (" 0x0f (RPATH)   Library rpath: [$ORIGIN:/opt/lib]", false),
        ] {
            assert_eq!(check_need(line).is_ok(), passes, "{line}");
        }
    }
}
