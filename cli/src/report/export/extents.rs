//! When each device ran the work that a range launched, that of its inner ranges included.

use crate::report::trace::DeviceId;
use rustc_hash::FxHashMap;
use std::collections::BinaryHeap;

/// How many ranges may launch work in turn and still take one entry each.
const RECENT: usize = 1 << 12;

/// The time from the first start to the last end of a range's operations on one device.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Extent {
    pub range: u32,
    pub device: u32,
    pub start: u64,
    pub end: u64,
    pub operations: u32,
    /// The range's thread, which [`Extents::finish`] fills in.
    pub thread: u32,
}

/// What an extent needs to know of its range.
#[derive(Clone, Copy)]
pub struct Origin {
    pub range: u32,
    pub parent: u32,
    pub thread: u32,
}

#[derive(Default)]
pub struct Extents {
    origins: Vec<Origin>,
    recent: FxHashMap<(u32, u32), Extent>,
    /// A range may have several of these, which add up.
    parts: BinaryHeap<Extent>,
}

impl Extent {
    fn join(&mut self, other: &Self) {
        (self.start, self.end) = (self.start.min(other.start), self.end.max(other.end));
        self.operations = self.operations.saturating_add(other.operations);
    }
}

impl Extents {
    pub fn learn(&mut self, origin: Origin) {
        self.origins.push(origin);
    }

    /// Adds an operation that was launched in `range`.
    pub fn add(&mut self, range: u32, device: DeviceId, start: u64, end: u64) {
        let part = Extent { range, device: device as u32, start, end, operations: 1, thread: 0 };
        if self.recent.len() == RECENT {
            self.parts.extend(self.recent.drain().map(|entry| entry.1));
        }
        self.recent.entry((range, part.device)).and_modify(|it| it.join(&part)).or_insert(part);
    }

    /// The extents by their start, each before those of its inner ranges.
    pub fn finish(mut self) -> Vec<Extent> {
        self.parts.extend(self.recent.into_values());
        self.origins.sort_unstable_by_key(|origin| origin.range);
        let mut extents = Vec::new();
        // A range's id is above its parent's, so the highest that is left has all its parts.
        while let Some(mut extent) = self.parts.pop() {
            let key = (extent.range, extent.device);
            while let Some(part) = self.parts.peek().filter(|it| (it.range, it.device) == key) {
                extent.join(part);
                self.parts.pop();
            }
            let Ok(at) = self.origins.binary_search_by_key(&extent.range, |it| it.range) else {
                continue;
            };
            let Origin { range, parent, thread } = self.origins[at];
            if (1..range).contains(&parent) {
                self.parts.push(Extent { range: parent, ..extent });
            }
            extents.push(Extent { thread, ..extent });
        }
        extents.sort_unstable_by_key(|it| (it.start, u64::MAX - it.end, it.range, it.device));
        extents
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_range_covers_the_work_of_all_inside_it() {
        const RANGES: u32 = RECENT as u32 * 2;
        let mut random = fastrand::Rng::with_seed(3);
        let parents: Vec<_> = (0..=RANGES).map(|range| random.u32(..range.max(1))).collect();
        let mut extents = Extents::default();
        for range in (1..=RANGES).rev() {
            extents.learn(Origin { range, parent: parents[range as usize], thread: range + 1 });
        }
        let mut expected = FxHashMap::default();
        for _ in 0..RANGES * 3 {
            let (mut range, device, start) =
                (random.u32(1..=RANGES), random.u32(..2), random.u64(..1000));
            extents.add(range, device as DeviceId, start, start + 5);
            while range != 0 {
                let it = expected.entry((range, device)).or_insert((start, 0, 0, range + 1));
                *it = (it.0.min(start), it.1.max(start + 5), it.2 + 1, it.3);
                range = parents[range as usize];
            }
        }
        for it in extents.finish() {
            let found = (it.start, it.end, it.operations, it.thread);
            assert_eq!(expected.remove(&(it.range, it.device)), Some(found));
        }
        assert!(expected.is_empty());
    }
}
