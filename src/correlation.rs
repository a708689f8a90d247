//! The ids that tie records together: ours for calls and operations, the client's for its own work.

use crate::demand::ClientSet;
use crate::os::{self, per_thread};
use std::cell::{Cell, RefCell};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A thread takes ids this many at a time, so that threads do not contend for each one.
const BLOCK: u64 = 64;

struct Ids {
    thread: Cell<u32>,
    call: Cell<u64>,
    operation: Cell<u64>,
}

thread_local!(static IDS: Ids = const { Ids { thread: Cell::new(0), call: Cell::new(0), operation: Cell::new(0) } });

/// Multiples of the block size are skipped, and with them zero, which means "none" to clients.
#[inline]
fn take(next: &Cell<u64>, blocks: &AtomicU64) -> u64 {
    let mut id = next.get();
    if id.is_multiple_of(BLOCK) {
        id = blocks.fetch_add(BLOCK, Relaxed) + 1;
    }
    next.set(id + 1);
    id
}

#[inline]
pub fn next_call_id() -> u32 {
    static BLOCKS: AtomicU64 = AtomicU64::new(0);
    IDS.with(|ids| take(&ids.call, &BLOCKS)) as u32
}

#[inline]
pub fn next_operation_id() -> u64 {
    static BLOCKS: AtomicU64 = AtomicU64::new(0);
    IDS.with(|ids| take(&ids.operation, &BLOCKS))
}

#[inline]
pub fn thread_id() -> u32 {
    IDS.with(|ids| {
        if ids.thread.get() == 0 {
            ids.thread.set(os::thread_id());
        }
        ids.thread.get()
    })
}

/// One thread's external ids: a stack for each kind, in ascending order of kind.
#[derive(Default)]
pub struct ExternalIds(Vec<Stack>);

struct Stack {
    kind: u32,
    ids: Vec<u64>,
    /// Popped by a subscriber, which pushes and pops within a call and means that call's record.
    owed: u64,
    /// The clients that have not had a record since.
    owed_to: ClientSet,
}

per_thread!(static EXTERNAL: RefCell<ExternalIds>);

#[inline]
pub fn with_external_ids<R>(use_ids: impl FnOnce(&mut ExternalIds) -> R) -> R {
    EXTERNAL.with(|ids| use_ids(&mut ids.borrow_mut()))
}

impl ExternalIds {
    pub fn push(&mut self, kind: u32, id: u64) {
        let index = self.find(kind).unwrap_or_else(|index| {
            self.0
                .insert(index, Stack { kind, ids: Vec::new(), owed: 0, owed_to: ClientSet::NONE });
            index
        });
        self.0[index].ids.push(id);
        self.0[index].owed_to = ClientSet::NONE;
    }

    pub fn pop(&mut self, kind: u32, by_subscriber: bool) -> Option<u64> {
        let index = self.find(kind).ok()?;
        let id = self.0[index].ids.pop()?;
        self.0[index].owed = id;
        self.0[index].owed_to = if by_subscriber { ClientSet::ALL } else { ClientSet::NONE };
        Some(id)
    }

    /// How many ids `take_current` will give.
    pub fn count(&self, client: ClientSet) -> usize {
        self.0.iter().filter(|stack| stack.owed_to.meets(client) || !stack.ids.is_empty()).count()
    }

    /// The kind and id of each stack that has one for the client's next API record.
    pub fn take_current(&mut self, client: ClientSet) -> impl Iterator<Item = (u32, u64)> {
        self.0.iter_mut().filter_map(move |stack| {
            if stack.owed_to.meets(client) {
                stack.owed_to = stack.owed_to - client;
                return Some((stack.kind, stack.owed));
            }
            Some((stack.kind, *stack.ids.last()?))
        })
    }

    fn find(&self, kind: u32) -> Result<usize, usize> {
        self.0.binary_search_by_key(&kind, |stack| stack.kind)
    }
}
