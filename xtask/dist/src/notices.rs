//! The licences of the crates that are linked in.

use anyhow::Result;
use std::{
    collections::BTreeSet,
    fmt::Write,
    fs,
    path::{Path, PathBuf},
};

const INTRODUCTION: &str = "\
The programs and libraries of pti-rs hold code from the Rust standard library, which is under the
MIT or the Apache 2.0 licence, and from the crates below.
";

pub fn text(crates: &BTreeSet<PathBuf>) -> Result<String> {
    let mut text = INTRODUCTION.to_owned();
    for folder in crates {
        writeln!(text, "\n==== {} ====", name(folder))?;
        // Some crates have no licence file, so this is all that they say.
        let manifest = fs::read_to_string(folder.join("Cargo.toml"))?;
        for line in manifest.lines().filter(|line| line.starts_with("license = ")) {
            writeln!(text, "{line}")?;
        }
        let files = folder.read_dir()?.map(|entry| Ok(entry?.path()));
        for file in files.collect::<Result<BTreeSet<_>>>()?.iter().filter(|file| is_notice(file)) {
            write!(text, "\n-- {} --\n{}", name(file), fs::read_to_string(file)?)?;
        }
    }
    Ok(text)
}

fn is_notice(file: &Path) -> bool {
    let name = name(file).to_uppercase();
    file.is_file() && ["LICEN", "COPYING", "NOTICE"].iter().any(|start| name.starts_with(start))
}

fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
