//! Reads the tables of a program or a DLL.

use anyhow::{Context, Result};
use object::{Object, read::pe::PeFile64};
use std::{collections::BTreeSet, fs, path::Path};

pub struct Image {
    pub exports: BTreeSet<String>,
    /// The DLLs that it imports, in lower case.
    pub needs: BTreeSet<String>,
}

impl Image {
    pub fn read(file: &Path) -> Result<Self> {
        let read = || Self::parse(&fs::read(file)?);
        read().with_context(|| format!("reading {}", file.display()))
    }

    fn parse(bytes: &[u8]) -> Result<Self> {
        let (image, text) = (PeFile64::parse(bytes)?, String::from_utf8_lossy);
        // This table, unlike `Object::exports`, has those that are forwarded too.
        let exports = image.export_table()?.map(|table| table.exports()).transpose()?;
        let names = exports.iter().flatten().filter_map(|export| export.name);
        Ok(Self {
            exports: names.map(|name| text(name).into()).collect(),
            needs: image.imports()?.iter().map(|it| text(it.library()).to_lowercase()).collect(),
        })
    }
}
