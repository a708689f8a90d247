//! What Intel's driver holds on to, or leaves unguarded, in a command list.

use crate::config::CONFIG;
use crate::engine::Operation;
use crate::failure::misuse;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::SeqCst};

static QUERY_BUFFERS: AtomicU64 = AtomicU64::new(0);

/// The device memory, 64 KiB or more, that an appended timestamp query takes. Its list keeps it
/// until a reset, even an immediate list.
pub struct QueryBuffer(());

impl QueryBuffer {
    pub fn of(operation: &Operation) -> Option<Self> {
        matches!(operation, Operation::QueryTimestamps(_)).then(|| {
            QUERY_BUFFERS.fetch_add(1, SeqCst);
            Self(())
        })
    }

    pub fn live() -> u64 {
        QUERY_BUFFERS.load(SeqCst)
    }
}

impl Drop for QueryBuffer {
    fn drop(&mut self) {
        QUERY_BUFFERS.fetch_sub(1, SeqCst);
    }
}

/// The calls that are under way on an immediate list. A wait empties containers that an append
/// fills, and neither takes a lock.
#[derive(Default)]
pub struct Callers {
    appending: AtomicU32,
    waiting: AtomicU32,
}

pub struct Caller<'a>(&'a AtomicU32);

impl Callers {
    pub fn append(&self) -> Option<Caller<'_>> {
        Caller::enter(&self.appending, &self.waiting)
    }

    pub fn wait(&self) -> Option<Caller<'_>> {
        Caller::enter(&self.waiting, &self.appending)
    }
}

impl<'a> Caller<'a> {
    fn enter(own: &'a AtomicU32, others: &AtomicU32) -> Option<Self> {
        CONFIG.profile.traps.then(|| {
            own.fetch_add(1, SeqCst);
            if others.load(SeqCst) > 0 {
                misuse("one thread waits for a list while another appends to it");
            }
            Self(own)
        })
    }
}

impl Drop for Caller<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, SeqCst);
    }
}
