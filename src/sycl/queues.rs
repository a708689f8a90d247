//! The queue of each task that has been created and has not begun, perhaps on another thread.
//! The table has a fixed size and no lock: if it overflows, an old task loses its queue.

use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const ROWS: usize = 2048;
const EMPTY: u64 = 0;

/// A cache line of entries: a tag of the node in the high half, and its queue in the low half.
#[repr(align(64))]
struct Row([AtomicU64; 8]);

static TABLE: [Row; ROWS] = [const { Row([const { AtomicU64::new(EMPTY) }; 8]) }; ROWS];

fn place_of(node: u64) -> (&'static [AtomicU64; 8], u64) {
    let hash = FxBuildHasher.hash_one(node);
    (&TABLE[hash as usize % ROWS].0, hash >> 32 | 1)
}

pub fn remember(node: u64, queue: u64) {
    // The runtime reuses the ids of nodes, and some never begin.
    take(node);
    let ((row, tag), Ok(queue)) = (place_of(node), u32::try_from(queue)) else { return };
    let entry = tag << 32 | u64::from(queue);
    let claim = |slot: &AtomicU64| {
        slot.load(Relaxed) == EMPTY && slot.compare_exchange(EMPTY, entry, Relaxed, Relaxed).is_ok()
    };
    if !row.iter().any(claim) {
        row[(tag >> 1) as usize % row.len()].store(entry, Relaxed);
    }
}

pub fn take(node: u64) -> Option<u64> {
    let (row, tag) = place_of(node);
    row.iter().find_map(|slot| {
        let entry =
            slot.fetch_update(Relaxed, Relaxed, |entry| (entry >> 32 == tag).then_some(EMPTY));
        entry.ok().map(|entry| u64::from(entry as u32))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waiting_tasks_outlast_any_number_that_begin_at_once() {
        let node = |number: u64| 0x5600_0000_0000 + number * 0x130;
        (0..1000).for_each(|number| remember(node(number), 7));
        (0..1000).for_each(|number| remember(node(number), number));
        for number in 1000..200_000 {
            remember(node(number), 1);
            assert_eq!(take(node(number)), Some(1));
        }
        assert!((0..1000).all(|number| take(node(number)) == Some(number)));
        assert_eq!(take(node(0)), None);
    }
}
