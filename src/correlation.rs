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
pub struct ExternalIds(Vec<(u32, Vec<u64>)>);

per_thread!(static EXTERNAL: RefCell<ExternalIds>);

#[inline]
pub fn with_external_ids<R>(use_ids: impl FnOnce(&mut ExternalIds) -> R) -> R {
    EXTERNAL.with(|ids| use_ids(&mut ids.borrow_mut()))
}

impl ExternalIds {
    pub fn push(&mut self, kind: u32, id: u64) {
        match self.find(kind) {
            Ok(index) => self.0[index].1.push(id),
            Err(index) => self.0.insert(index, (kind, vec![id])),
        }
    }

    pub fn pop(&mut self, kind: u32) -> Option<u64> {
        let index = self.find(kind).ok()?;
        self.0[index].1.pop()
    }

    /// The kind and top id of each stack that has one.
    pub fn current(&self) -> impl Iterator<Item = (u32, u64)> + Clone {
        self.0.iter().filter_map(|(kind, stack)| Some((*kind, *stack.last()?)))
    }

    fn find(&self, kind: u32) -> Result<usize, usize> {
        self.0.binary_search_by_key(&kind, |(kind, _)| *kind)
    }
}
