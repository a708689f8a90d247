//! Puts files in their places in a prefix.

use crate::{cargo::Built, notices};
use anyhow::{Context, Result};
use std::{fs, path::Path};

/// Files and folders of the checkout, and their places.
const COPIED: &[(&str, &str)] =
    &[("packaging/prefix", ""), ("include", "include"), ("LICENSE", "share/doc/pti-rs/LICENSE")];

/// The top of the checkout.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("this crate is two levels down")
}

/// Lays out what every system has, and the folder of `packaging` that is named after `system`.
/// `places` gives Cargo's name for each built file, and its place.
pub fn lay_out(system: &str, built: &Built, places: &[(&str, &str)], prefix: &Path) -> Result<()> {
    for (folder, files) in [(built.folder.as_path(), places), (root(), COPIED)] {
        for (file, place) in files {
            copy(&folder.join(file), &prefix.join(place))?;
        }
    }
    copy(&root().join("packaging").join(system), prefix)?;
    let notices = notices::text(&built.crates)?;
    Ok(fs::write(prefix.join("share/doc/pti-rs/THIRD-PARTY-NOTICES"), notices)?)
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    if from.is_dir() {
        return from.read_dir()?.try_for_each(|entry| {
            let name = entry?.file_name();
            copy(&from.join(&name), &to.join(&name))
        });
    }
    fs::create_dir_all(to.parent().expect("it is in a prefix"))?;
    fs::copy(from, to).map(drop).with_context(|| format!("copying {}", from.display()))
}
