//! The ranges that begin before tracing has started. They wait here until there is a capture.

use crate::dying;
use pti_abi::{ptix_range_kind::PTIX_RANGE_MARKER, ptix_view_record_range};
use rustc_hash::{FxBuildHasher, FxHashSet};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;
use std::{mem, process};

/// How many are kept. A process may never start Level Zero.
const MOST: usize = 100_000;

pub const TOO_MANY: &str = "More than 100,000 ranges began before Level Zero started.";

/// What has come since it was last taken, on the clock of the capture.
#[derive(Default)]
pub struct Ranges {
    pub starts: Vec<ptix_view_record_range>,
    /// Ids and times.
    pub ends: Vec<(u32, u64)>,
    pub lost: u64,
}

// SAFETY: the library's strings are never freed.
unsafe impl Send for Ranges {}

struct Store {
    /// The process that the rest belongs to. A forked child begins anew.
    process: u32,
    /// The capture's clock less the library's.
    offset: u64,
    ranges: Ranges,
    /// The ids of those that have been kept, and whose end has not come this way.
    open: FxHashSet<u32>,
}

static STORE: Mutex<Store> = Mutex::new(Store {
    process: 0,
    offset: 0,
    ranges: Ranges { starts: Vec::new(), ends: Vec::new(), lost: 0 },
    open: FxHashSet::with_hasher(FxBuildHasher),
});
/// Whether tracing has started, so that no more beginnings are kept.
static IS_OVER: AtomicBool = AtomicBool::new(false);
/// Whether ends may still come. Without that, a range takes no lock.
static AWAITS_ENDS: AtomicBool = AtomicBool::new(false);

/// Takes the lock, which a forked child may never get.
fn store() -> Option<MutexGuard<'static, Store>> {
    static IS_STUCK: AtomicBool = AtomicBool::new(false);
    let (patience, mut store) = (Duration::from_secs((!IS_STUCK.load(SeqCst)).into()), None);
    let is_locked = dying::holds_within(patience, || {
        store = STORE.try_lock().ok();
        store.is_some()
    });
    IS_STUCK.store(!is_locked, SeqCst);
    let (mut store, process) = (store?, process::id());
    if store.process != process {
        let offset = pti_os::wall_time().wrapping_sub(pti_os::now());
        *store = Store { process, offset, ranges: Ranges::default(), open: FxHashSet::default() };
    }
    Some(store)
}

pub fn is_over() -> bool {
    IS_OVER.load(SeqCst)
}

pub fn begin(mut range: ptix_view_record_range) {
    let Some(mut store) = store().filter(|_| !is_over()) else { return };
    if store.ranges.starts.len() == MOST {
        store.ranges.lost += 1;
        return;
    }
    range._start_timestamp = range._start_timestamp.wrapping_add(store.offset);
    store.ranges.starts.push(range);
    if range._kind != PTIX_RANGE_MARKER as u32 {
        store.open.insert(range._range_id);
        AWAITS_ENDS.store(true, SeqCst);
    }
}

pub fn end(id: u32, time: u64) {
    if AWAITS_ENDS.load(SeqCst)
        && let Some(mut store) = store()
        && store.open.remove(&id)
    {
        let time = time.wrapping_add(store.offset);
        store.ranges.ends.push((id, time));
        AWAITS_ENDS.store(!store.open.is_empty(), SeqCst);
    }
}

/// Takes what has come. After the first call, only the ends of those ranges are kept.
pub fn take() -> Ranges {
    IS_OVER.store(true, SeqCst);
    store().map(|mut store| mem::take(&mut store.ranges)).unwrap_or_default()
}
