//! Wine, unpacked from Debian 12's packages. All programs share one prefix in the cache.

use super::{mingw, packages::microsoft_runtime};
use crate::built::{Once, once};
use crate::fetch::{cached, content_hash, debian};
use crate::files::write_script;
use crate::process::stdout_of;
use anyhow::Result;
use std::{
    ffi::OsStr,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

const SCRIPT: &str = include_str!("wine.sh");
const PROCESS_PRNG: &str = include_str!("process_prng.c");
/// Without the preloader, one start in some thousands fails: Linux has put the heap at an address
/// that Windows programs need.
const PACKAGES: [&str; 5] =
    ["wine64=8.0*", "wine64-preloader=8.0*", "libwine=8.0*", "libz-mingw-w64", "libunwind8"];
/// It fills the prefix, which would otherwise claim to be Windows 7.
const FIRST_COMMAND: [&str; 3] = ["winecfg", "-v", "win10"];
const MICROSOFTS: [&str; 4] =
    ["ucrtbase.dll", "vcruntime140.dll", "vcruntime140_1.dll", "msvcp140.dll"];

/// A command for a Windows program, which is a file of this machine or a name such as `cmd`.
pub fn wine(program: impl AsRef<OsStr>) -> Result<Command> {
    let mut command = Command::new(launcher()?);
    command.arg(program);
    Ok(command)
}

/// An absolute path of this machine, as Windows programs see it.
pub fn path(path: impl AsRef<Path>) -> String {
    format!("Z:{}", path.as_ref().display()).replace('/', "\\")
}

/// A value for `WINEPATH`, which Wine puts in front of the program's `PATH`.
pub fn search_path(folders: &[PathBuf]) -> String {
    folders.iter().map(path).collect::<Vec<_>>().join(";")
}

/// The script that runs its arguments under Wine.
pub(super) fn launcher() -> Result<PathBuf> {
    static LAUNCHER: Once = Once::new();
    once(&LAUNCHER, || {
        let name = format!(
            "wine-prefix-{}",
            content_hash((SCRIPT, PACKAGES, PROCESS_PRNG, FIRST_COMMAND, MICROSOFTS))
        );
        Ok(cached(&name, "a prefix for Wine", make_prefix)?.join("wine"))
    })
}

fn make_prefix(prefix: &Path) -> Result<()> {
    let (files, launcher) = (files()?, prefix.join("wine"));
    let names = format!("files='{}' prefix='{}'", files.display(), prefix.display());
    write_script(&launcher, &format!("{names}\n{SCRIPT}"))?;
    stdout_of(Command::new(launcher).args(FIRST_COMMAND))?;
    let system = prefix.join("drive_c/windows/system32");
    for name in MICROSOFTS {
        // Wine's services have the old file mapped.
        fs::remove_file(system.join(name))?;
        fs::copy(microsoft_runtime()?.join(name), system.join(name))?;
    }
    let source = prefix.join("process_prng.c");
    fs::write(&source, PROCESS_PRNG)?;
    let mut compile = Command::new(mingw("gcc")?);
    compile.args(["-shared", "-Wall", "-Wextra", "-Werror", "-o"]);
    stdout_of(compile.arg(system.join("bcryptprimitives.dll")).arg(source)).map(drop)
}

fn files() -> Result<PathBuf> {
    let files = debian::packages("wine-8.0-with-preloader", "bookworm", &PACKAGES)?;
    // Installing `libwine` would make this file: MinGW's zlib, marked as one of Wine's own.
    let mut zlib = fs::read(files.join("usr/x86_64-w64-mingw32/lib/zlib1.dll"))?;
    zlib[64..96].fill(0);
    zlib[64..80].copy_from_slice(b"Wine builtin DLL");
    let place = files.join("usr/lib/x86_64-linux-gnu/wine/x86_64-windows/zlib1.dll");
    if !place.exists() {
        fs::write(place, zlib)?;
    }
    Ok(files)
}
