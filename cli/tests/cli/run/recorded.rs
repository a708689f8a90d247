//! The records of a run's one capture, for tests of what the agent writes.

use super::sandbox::{Sandbox, names_in};
use anyhow::{Result, ensure};
use pti_capture::{Reader, Record};
use std::collections::HashMap;
use std::fs::File;

pub struct Recorded {
    pub records: Vec<Record>,
    names: HashMap<u32, String>,
}

/// The records of one kind, in their order.
macro_rules! all {
    ($recorded:expr, $kind:ident) => {
        $recorded.records.iter().filter_map(|record| match record {
            pti_capture::Record::$kind(it) => Some(it),
            _ => None,
        })
    };
}
pub(super) use all;

impl Recorded {
    /// Reads what `--captures kept` has kept.
    pub fn of(sandbox: &Sandbox) -> Result<Self> {
        let mut files = names_in(&sandbox.path("kept"))?;
        files.retain(|name| name.ends_with(pti_capture::EXTENSION));
        ensure!(files.len() == 1, "{files:?}");
        let mut reader = Reader::new(File::open(sandbox.path("kept").join(&files[0]))?)?;
        let records = std::iter::from_fn(|| reader.read().transpose()).collect::<Result<_, _>>()?;
        let mut it = Self { records, names: HashMap::new() };
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        it.names = all!(it, Name).map(|name| (name.id, text(&name.text))).collect();
        Ok(it)
    }

    /// The text of a name, which is empty for 0.
    pub fn name(&self, id: u32) -> &str {
        if id == 0 { "" } else { &self.names[&id] }
    }
}
