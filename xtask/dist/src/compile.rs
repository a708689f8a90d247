//! Builds the shipped packages.

use anyhow::{Context, Result};
use serde_json::Value;
use std::{
    collections::BTreeSet,
    env,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};
use workbench::process::{cargo, stdout_of};

const TARGET: &str = "x86_64-unknown-linux-gnu";

pub enum Toolchain {
    /// The machine's own compilers.
    Local,
    /// The `gcc` of an old glibc.
    Portable(PathBuf),
}

pub struct Built {
    /// Holds the files, under Cargo's names.
    pub folder: PathBuf,
    /// The source folders of other people's crates that are linked in.
    pub crates: BTreeSet<PathBuf>,
}

impl Toolchain {
    pub fn cc(&self) -> Command {
        Command::new(match self {
            Self::Local => Path::new("cc"),
            Self::Portable(gcc) => gcc,
        })
    }

    /// With `--target`, none of this applies to build scripts.
    fn cargo_build(&self) -> Command {
        let mut command = cargo();
        command.args(["build", "--release", "--locked", "--target", TARGET]);
        if let Self::Portable(gcc) = self {
            let mut flags = vec![format!("-Clinker={}", gcc.display())];
            flags.extend(env::home_dir().map(|h| format!("--remap-path-prefix={}=~", h.display())));
            command.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
            command.env(format!("CC_{TARGET}"), gcc);
        }
        command
    }
}

pub fn all(toolchain: &Toolchain) -> Result<Built> {
    let libraries = ["--package=pti-rs", "--package=pti_view_0"].as_slice();
    // Link-time optimisation would gain these little, and take minutes.
    let tools =
        ["--package=pti-trace", "--package=pti_trace_agent", "--config=profile.release.lto='off'"];
    let folder = workbench::target_dir().join(TARGET).join("release");
    let mut crates = BTreeSet::new();
    for arguments in [libraries, &tools] {
        let mut build = toolchain.cargo_build();
        build.args(arguments).arg("--message-format=json-render-diagnostics");
        // Not `stdout_of` alone, which would hold back the progress.
        let messages = stdout_of(build.stderr(Stdio::inherit()))?;
        for line in messages.lines() {
            let message = serde_json::from_str(line).context("reading Cargo's messages")?;
            crates.extend(linked_crate(&message, &folder));
        }
    }
    Ok(Built { folder, crates })
}

/// Macros and the dependencies of build scripts are built outside `folder`.
fn linked_crate(message: &Value, folder: &Path) -> Option<PathBuf> {
    let is_foreign = message["package_id"].as_str()?.starts_with("registry+");
    let is_linked = Path::new(message["filenames"][0].as_str()?).starts_with(folder);
    let source = Path::new(message["manifest_path"].as_str()?).parent()?;
    (is_foreign && is_linked).then(|| source.to_owned())
}
