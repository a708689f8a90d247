//! External ids, and their repetition ahead of a device record that lies in a later buffer than its
//! call. PyTorch reads buffers in address order, so it is sure of an id only within one buffer.

use super::outbox::Outbox;
use crate::abi::api_tables::LEVEL_ZERO_APIS;
use crate::abi::pti_view_kind::PTI_VIEW_EXTERNAL_CORRELATION;
use crate::abi::{pti_view_record_api, pti_view_record_external_correlation as Record};
use rustc_hash::FxHashMap;
use std::mem;

/// At least this many of the latest ids are kept, and at most twice as many.
const GENERATION: usize = 100_000;

#[derive(Clone, Copy, PartialEq)]
pub struct ExternalId {
    pub kind: u32,
    pub id: u64,
}

/// The ids of the latest calls that may have appended an operation.
pub struct ExternalIds {
    /// Those of the call whose record comes next, and the buffer of the first.
    open: (Vec<ExternalId>, u32),
    newer: Generation,
    older: Generation,
    /// By API id: whether a device record can have that driver call's correlation id.
    appends: Vec<bool>,
}

#[derive(Default)]
struct Generation {
    calls: FxHashMap<u32, Entry>,
    ids: Vec<ExternalId>,
}

/// A call's range in [`Generation::ids`], and the last buffer that holds its ids.
#[derive(Clone, Copy)]
struct Entry {
    start: u32,
    end: u32,
    buffer: u32,
}

impl Entry {
    fn of(self, ids: &[ExternalId]) -> &[ExternalId] {
        &ids[self.start as usize..self.end as usize]
    }
}

impl Generation {
    fn insert(&mut self, correlation: u32, ids: &[ExternalId], buffer: u32) {
        let start = self.ids.len() as u32;
        let fresh = Entry { start, end: start + ids.len() as u32, buffer };
        let entry = self.calls.entry(correlation).or_insert(fresh);
        // A runtime call shares its id, and usually its external ids, with a driver call.
        if entry.start == start || entry.of(&self.ids) != ids {
            *entry = fresh;
            self.ids.extend(ids.iter().copied());
        }
        entry.buffer = buffer;
    }
}

impl ExternalIds {
    pub fn new() -> Self {
        let appends = |name: &str| {
            ["Append", "ExecuteCommandLists", "Instantiate"].iter().any(|verb| name.contains(verb))
        };
        let names = LEVEL_ZERO_APIS.iter().map(|api| api.and_then(|api| api.name.to_str().ok()));
        Self {
            open: Default::default(),
            newer: Generation::default(),
            older: Generation::default(),
            appends: names.map(|name| name.is_some_and(appends)).collect(),
        }
    }

    /// Writes an id of a call. `following` more come before the call's own record.
    #[inline]
    pub fn write(&mut self, outbox: &mut Outbox, id: ExternalId, correlation: u32, following: u32) {
        let bytes = (following as usize + 1) * size_of::<Record>();
        outbox.keep_together(bytes + size_of::<pti_view_record_api>());
        write(outbox, id, correlation);
        if self.open.0.is_empty() {
            self.open.1 = outbox.buffer_number();
        }
        self.open.0.push(id);
    }

    /// The call that the last ids belong to has come. `driver_api` is `None` for a runtime call.
    #[inline]
    pub fn end_call(&mut self, correlation: u32, driver_api: Option<u32>) {
        if self.open.0.is_empty() {
            return;
        }
        if driver_api.is_none_or(|api| self.appends.get(api as usize) != Some(&false)) {
            self.newer.insert(correlation, &self.open.0, self.open.1);
            self.age();
        }
        self.open.0.clear();
    }

    /// Makes sure that the next `bytes` share a buffer with the ids of that call, if one has room.
    #[inline]
    pub fn repeat(&mut self, outbox: &mut Outbox, correlation: u32, bytes: impl FnOnce() -> usize) {
        if let Some(entry) = self.newer.calls.get_mut(&correlation) {
            repeat(outbox, entry, &self.newer.ids, correlation, bytes());
        } else if let Some(mut entry) = self.older.calls.get(&correlation).copied() {
            repeat(outbox, &mut entry, &self.older.ids, correlation, bytes());
            // The operations of a regular list keep their call's id for as long as it runs.
            self.newer.insert(correlation, entry.of(&self.older.ids), entry.buffer);
            self.age();
        }
    }

    /// Frees all that is kept.
    pub fn forget(&mut self) {
        (self.newer, self.older) = Default::default();
    }

    #[inline]
    fn age(&mut self) {
        if self.newer.ids.len() >= GENERATION {
            mem::swap(&mut self.newer, &mut self.older);
            self.newer.calls.clear();
            self.newer.ids.clear();
        }
    }
}

#[inline]
fn repeat(outbox: &mut Outbox, entry: &mut Entry, all: &[ExternalId], call: u32, bytes: usize) {
    if entry.buffer == outbox.buffer_number() && outbox.room() >= bytes {
        return;
    }
    let ids = entry.of(all);
    let bytes = bytes + ids.len() * size_of::<Record>();
    outbox.keep_together(bytes);
    if outbox.room() >= bytes {
        ids.iter().for_each(|id| write(outbox, *id, call));
        entry.buffer = outbox.buffer_number();
    }
}

#[inline]
fn write(outbox: &mut Outbox, ExternalId { kind, id }: ExternalId, correlation: u32) {
    outbox.write(PTI_VIEW_EXTERNAL_CORRELATION as u32, |record: &mut Record| {
        (record._correlation_id, record._external_id) = (correlation, id);
        record._external_kind = kind;
    });
}
