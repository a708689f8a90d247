//! What all tables are made from, and with.

use crate::report::analysis::distribution::Distribution;
use crate::report::analysis::{Analysis, Site};
use crate::report::table::{Cell, Column};
use crate::report::trace::{DeviceId, Trace};
use itertools::Itertools;
use std::cmp::Reverse;

pub type Rows = Vec<Vec<Cell>>;

/// A table's columns, and the function that makes its rows.
pub type Definition = (&'static [Column], fn(&Source) -> Rows);

pub struct Source<'a> {
    pub trace: &'a Trace<'a>,
    pub analysis: &'a Analysis,
    pub has_hosts: bool,
}

impl Source<'_> {
    /// Such as `GPU 0`, with its host in front if there are several.
    pub fn device(&self, device: DeviceId) -> String {
        let (key, _) = self.trace.devices.get_index(device).expect("ids are places");
        self.on_host(&key.host, &self.trace.device_label(Some(device)))
    }

    pub fn on_host(&self, host: &str, name: &str) -> String {
        if self.has_hosts { format!("{host} {name}") } else { name.into() }
    }

    pub fn range(&self, site: Site) -> Cell {
        self.trace.path_label(site.path).into()
    }

    pub fn line(&self, site: Site) -> Cell {
        site.line.map(|line| self.trace.line_label(line)).into()
    }
}

/// The entries with the most time first. Their keys settle a tie.
pub fn by_time<K: Ord + Copy>(
    entries: impl IntoIterator<Item = (K, Distribution)>,
) -> impl Iterator<Item = (K, Distribution)> {
    entries.into_iter().sorted_by_key(|(key, times)| (Reverse(times.total), *key))
}

/// Makes a row of anything that a cell can hold.
macro_rules! row {
    ($($cell:expr),* $(,)?) => { vec![$(crate::report::table::Cell::from($cell)),*] };
}
pub(super) use row;
