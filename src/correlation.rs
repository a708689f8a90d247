//! The ids that tie records together: ours for calls and operations, the client's for its own work.

use crate::os::{self, per_thread};
use std::cell::{Cell, RefCell};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub fn next_call_id() -> u32 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    // Zero means "none" to clients, so the 32-bit id skips it when it wraps.
    loop {
        let id = NEXT.fetch_add(1, Relaxed) as u32;
        if id != 0 {
            return id;
        }
    }
}

pub fn next_operation_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Relaxed)
}

#[inline]
pub fn thread_id() -> u32 {
    thread_local!(static ID: Cell<u32> = const { Cell::new(0) });
    ID.with(|id| {
        if id.get() == 0 {
            id.set(os::thread_id());
        }
        id.get()
    })
}

/// One thread's external ids: a stack for each kind, in ascending order of kind.
#[derive(Default)]
pub struct ExternalIds(Vec<Stack>);

struct Stack {
    kind: u32,
    ids: Vec<u64>,
    /// Popped by a subscriber, which pushes and pops within a call and means that call's record.
    owed: Option<u64>,
}

per_thread!(static EXTERNAL: RefCell<ExternalIds>);

#[inline]
pub fn with_external_ids<R>(use_ids: impl FnOnce(&mut ExternalIds) -> R) -> R {
    EXTERNAL.with(|ids| use_ids(&mut ids.borrow_mut()))
}

impl ExternalIds {
    pub fn push(&mut self, kind: u32, id: u64) {
        let index = self.find(kind).unwrap_or_else(|index| {
            self.0.insert(index, Stack { kind, ids: Vec::new(), owed: None });
            index
        });
        self.0[index].ids.push(id);
        self.0[index].owed = None;
    }

    pub fn pop(&mut self, kind: u32, by_subscriber: bool) -> Option<u64> {
        let index = self.find(kind).ok()?;
        let id = self.0[index].ids.pop()?;
        self.0[index].owed = by_subscriber.then_some(id);
        Some(id)
    }

    /// How many ids `take_current` will give.
    pub fn count(&self) -> usize {
        self.0.iter().filter(|stack| stack.owed.is_some() || !stack.ids.is_empty()).count()
    }

    /// The kind and id of each stack that has one for the next API record.
    pub fn take_current(&mut self) -> impl Iterator<Item = (u32, u64)> {
        self.0.iter_mut().filter_map(|stack| {
            Some((stack.kind, stack.owed.take().or(stack.ids.last().copied())?))
        })
    }

    fn find(&self, kind: u32) -> Result<usize, usize> {
        self.0.binary_search_by_key(&kind, |stack| stack.kind)
    }
}
