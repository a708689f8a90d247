//! Asks the dynamic linker what it would load, as `ldd` does. No code of the program runs.

use crate::child_check::{Ending, Limit, watch};
use anyhow::{Result, bail};
use std::path::{Path, PathBuf};
use std::{collections::HashMap, env, fmt, process::Command};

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

/// Each PTI library that `file` needs or is given, by name. `also` is one more to look for.
pub fn list(file: &Path, also: Option<&str>, limit: Limit) -> Result<Vec<(String, Option<Found>)>> {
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
