//! The ids that a program had pushed, for the latest of its calls.

use itertools::Itertools;
use pti_abi::pti_view_external_kind::PTI_VIEW_EXTERNAL_KIND_CUSTOM_0 as CUSTOM_0;
use pti_capture::ExternalId;
use rustc_hash::FxHashMap;
use std::mem;

/// The ids of at least this many calls are kept, which is all that the window can hold.
const GENERATION: usize = super::window::CAPACITY;

/// The kind and the id of each, by correlation id.
type Generation = FxHashMap<u32, Vec<(u32, u64)>>;

#[derive(Default)]
pub struct ExternalIds {
    newer: Generation,
    older: Generation,
}

impl ExternalIds {
    pub fn add(&mut self, ExternalId { correlation, kind, id }: ExternalId) {
        if self.newer.len() == GENERATION && !self.newer.contains_key(&correlation) {
            mem::swap(&mut self.newer, &mut self.older);
            self.newer.clear();
        }
        let ids = self.newer.entry(correlation).or_insert_with(|| Vec::with_capacity(1));
        // A runtime call and its driver calls each bring the same ids.
        ids.retain(|known| known.0 != kind);
        ids.push((kind, id));
    }

    /// The ids of a call, such as `custom_0=7 custom_2=40`.
    pub fn of(&self, correlation: u32) -> Option<String> {
        let ids = self.newer.get(&correlation).or_else(|| self.older.get(&correlation))?;
        let spell = |&(kind, id): &(u32, u64)| match kind.checked_sub(CUSTOM_0 as u32) {
            Some(custom) => format!("custom_{custom}={id}"),
            None => format!("unknown={id}"),
        };
        (correlation != 0).then(|| ids.iter().map(spell).join(" "))
    }
}
