//! Builds the shipped packages, and learns from Cargo's messages what went into them.

use crate::files::root;
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::{
    collections::BTreeSet,
    env,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

/// Cargo's arguments for each of the builds of a release.
pub const RELEASE: [&[&str]; 2] = [
    &["--release", "--package=pti-rs", "--package=pti_view_0"],
    // Link-time optimisation would gain these little, and take minutes.
    &[
        "--release",
        "--package=pti-trace",
        "--package=pti_trace_agent",
        "--config=profile.release.lto='off'",
    ],
];

#[derive(Default)]
pub struct Built {
    /// Holds the files, under Cargo's names.
    pub folder: PathBuf,
    /// The source folders of other people's crates that are linked in.
    pub crates: BTreeSet<PathBuf>,
}

/// `cargo build`. With a target, its flags do not apply to build scripts.
pub fn build_for(target: &str) -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    command.current_dir(root()).args(["build", "--target", target]);
    command
}

/// Runs `build` once with each list of arguments.
pub fn run(build: impl Fn() -> Result<Command>, all: &[&[&str]]) -> Result<Built> {
    let mut built = Built::default();
    for arguments in all {
        let mut command = build()?;
        command.args(*arguments).args(["--locked", "--message-format=json-render-diagnostics"]);
        let output = command.stderr(Stdio::inherit()).output().context("cannot start Cargo")?;
        ensure!(output.status.success(), "`cargo build {}` failed", arguments.join(" "));
        let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter();
        let messages: Vec<Value> =
            messages.collect::<Result<_, _>>().context("reading Cargo's messages")?;
        // Nothing needs what is built last, so that is one of the packages.
        let last = messages.iter().rev().find_map(file_of).and_then(Path::parent);
        built.folder = last.context("Cargo built no file")?.to_owned();
        built.crates.extend(messages.iter().filter_map(|it| linked_crate(it, &built.folder)));
    }
    Ok(built)
}

fn file_of(message: &Value) -> Option<&Path> {
    message["filenames"][0].as_str().map(Path::new)
}

/// Macros and the dependencies of build scripts are built outside `folder`.
fn linked_crate(message: &Value, folder: &Path) -> Option<PathBuf> {
    let is_foreign = message["package_id"].as_str()?.starts_with("registry+");
    let is_linked = file_of(message)?.starts_with(folder);
    let source = Path::new(message["manifest_path"].as_str()?).parent()?;
    (is_foreign && is_linked).then(|| source.to_owned())
}
