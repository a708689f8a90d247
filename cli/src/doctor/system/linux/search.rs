//! Asks the dynamic linker what it would load, as `ldd` does. No code of the program runs.

use super::shell::quoted;
use crate::child_check::{Ending, Limit, watch};
use anyhow::{Result, bail};
use std::path::{Path, PathBuf};
use std::{collections::HashMap, env, fmt, fs, io, process::Command};

/// The names of the library. Programs link one of the first two. Triton's Proton opens the last.
pub const NAMES: &[&str] = &["libpti_view.so.1", "libpti_view.so.0", "libpti_view.so"];

/// How a program or a library begins.
pub const MAGIC: &[u8] = b"\x7fELF";

/// What a shell adds to the name of a program, and the interpreter of each sort of script.
pub const EXTENSIONS: &[(&str, Option<&str>)] = &[];

/// The names of Python's programs, before any version.
pub const PYTHONS: &[&str] = &["python"];

/// The parts of PyTorch that can hold its profiler.
pub const TORCH: [&str; 2] = ["torch/lib/libtorch_cpu.so", "torch/lib/libtorch_xpu.so"];

/// The dynamic linker, whose path the x86-64 ABI fixes.
const LINKER: &str = "/lib64/ld-linux-x86-64.so.2";

#[derive(Clone, Copy)]
pub enum Reason {
    Preload,
    Rpath,
    LibraryPath,
    Runpath,
    System,
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Preload => "LD_PRELOAD",
            Self::Rpath => "a run path (RPATH), which outranks LD_LIBRARY_PATH",
            Self::LibraryPath => "LD_LIBRARY_PATH",
            Self::Runpath => "a run path (RUNPATH)",
            Self::System => "the system's folders",
        })
    }
}

pub struct Found {
    pub file: PathBuf,
    pub reason: Reason,
}

/// The path of a program, as its search for libraries sees it. `$ORIGIN` in a run path means the
/// folder of the file itself, not of a link to it.
pub fn real_path(program: &Path) -> io::Result<PathBuf> {
    fs::canonicalize(program)
}

/// Each PTI library that `file` needs or is given, by name. The prefixes of a Python play no part.
pub fn needed(file: &Path, _: &[PathBuf], limit: Limit) -> Result<Vec<(String, Option<Found>)>> {
    list(file, None, limit)
}

/// The library that `file` would get if it opened that name. Without a file, any program is meant.
pub fn opened(
    name: &str,
    file: Option<&Path>,
    _: &[PathBuf],
    limit: Limit,
) -> Result<Option<Found>> {
    // This program has no run path.
    let file = file.map_or_else(env::current_exe, |file| Ok(file.to_owned()))?;
    let mut all = list(&file, Some(name), limit)?.into_iter();
    Ok(all.find(|(listed, _)| listed == name).and_then(|(_, found)| found))
}

/// The variables with which a library finds what lies beside it. Its run path does that.
pub fn variables_to_load(_library: &Path) -> Vec<(&'static str, String)> {
    Vec::new()
}

/// The remedy that puts `ours` ahead of the way in which another library was found.
pub fn outrank(ours: &Path, rival: Option<Reason>) -> String {
    let (folder, name) = (ours.parent().unwrap_or(ours), ours.file_name().unwrap_or_default());
    let command = match rival {
        Some(Reason::Preload | Reason::Rpath) if ours.to_string_lossy().contains([' ', ':']) => {
            return format!(
                "Only LD_PRELOAD outranks that, and it takes no path with a space or a colon. \
                 Make a symbolic link to {} that has none, and preload {} through it.",
                folder.display(),
                name.display()
            );
        }
        Some(Reason::Preload | Reason::Rpath) => format!("LD_PRELOAD=\"{}\"", quoted(ours)),
        _ => {
            format!("LD_LIBRARY_PATH=\"{}${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}\"", quoted(folder))
        }
    };
    format!("To use pti-rs:\n$ export {command}")
}

/// Each PTI library that `file` needs or is given, by name. `also` is one more to look for.
fn list(file: &Path, also: Option<&str>, limit: Limit) -> Result<Vec<(String, Option<Found>)>> {
    let mut verify = Command::new(LINKER);
    verify.arg("--verify").arg(file);
    // The linker would run a static program.
    match watch(verify, limit.time_limit, |_| {}) {
        Ending::Success => {}
        Ending::Failure(status) if status.code() == Some(2) => {}
        _ => bail!("{} is not dynamically linked for this machine", file.display()),
    }
    let mut command = Command::new(LINKER);
    command.arg(file).env("LD_TRACE_LOADED_OBJECTS", "1").env("LD_DEBUG", "libs");
    command.env_remove("LD_DEBUG_OUTPUT");
    if let Some(name) = also {
        let mut preload = env::var_os("LD_PRELOAD").unwrap_or_default();
        preload.push(format!(" {name}"));
        command.env("LD_PRELOAD", preload);
    }
    let mut listing = Listing::default();
    match watch(command, limit.time_limit, |line| listing.read(line)) {
        Ending::Success => Ok(listing.libraries),
        ending => bail!("the dynamic linker {ending}: {}", listing.last_line.trim()),
    }
}

#[derive(Default)]
struct Listing {
    /// The name that the linker is looking for.
    sought: String,
    /// The last place in which it looked for each name.
    reasons: HashMap<String, Reason>,
    libraries: Vec<(String, Option<Found>)>,
    last_line: String,
}

impl Listing {
    fn read(&mut self, line: &str) {
        self.last_line = line.into();
        if let Some(entry) = line.strip_prefix('\t') {
            self.read_entry(entry.rsplit_once(" (0x").map_or(entry, |(entry, _)| entry));
        } else if let Some((_, sought)) = line.split_once("find library=") {
            self.sought = sought.split(' ').next().unwrap_or_default().into();
        } else if line.contains(" search path=") || line.contains(" search cache=") {
            let reason = match line.rsplit('\t').next().unwrap_or_default() {
                source if source.starts_with("(RPATH") => Reason::Rpath,
                source if source.starts_with("(RUNPATH") => Reason::Runpath,
                "(LD_LIBRARY_PATH)" => Reason::LibraryPath,
                _ => Reason::System,
            };
            self.reasons.insert(self.sought.clone(), reason);
        }
    }

    /// Reads a line of the linker's list: `name => file`, `name => not found`, or the file alone if
    /// it was preloaded by its path.
    fn read_entry(&mut self, entry: &str) {
        let (asked, file) = entry.split_once(" => ").unwrap_or((entry, entry));
        let name = asked.rsplit('/').next().unwrap_or(asked);
        if name.starts_with("libpti_view.so") && self.libraries.iter().all(|known| known.0 != name)
        {
            let reason = self.reasons.get(asked).copied().unwrap_or(Reason::Preload);
            let found = (file != "not found").then(|| Found { file: file.into(), reason });
            self.libraries.push((name.into(), found));
        }
    }
}
