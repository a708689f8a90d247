//! The bytes that a process has allocated and not freed.

use pti_capture::{Allocation, Memory, Window};
use rustc_hash::FxHashMap;

/// A kind of memory on one of the process's devices, or on none.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Pool {
    pub device: u32,
    pub kind: Memory,
}

/// How many bytes of a pool are live from a time on.
#[derive(Clone, Copy, Default)]
pub struct Level {
    pub time: u64,
    pub bytes: u64,
    /// The most so far.
    pub peak: u64,
}

#[derive(Default)]
pub struct Live {
    blocks: FxHashMap<u64, (Pool, u64)>,
    levels: FxHashMap<Pool, Level>,
    /// How many of the process's windows have been passed.
    windows: usize,
}

impl Live {
    pub fn allocate(&mut self, allocation: &Allocation) -> (Pool, Level) {
        let pool = Pool { device: allocation.device, kind: allocation.kind() };
        self.blocks.insert(allocation.address, (pool, allocation.bytes));
        (pool, self.change(pool, allocation.time, |bytes| bytes.saturating_add(allocation.bytes)))
    }

    /// Gives the pool, its level and the size of the block, unless no block is known there.
    pub fn free(&mut self, address: u64, time: u64) -> Option<(Pool, Level, u64)> {
        let (pool, size) = self.blocks.remove(&address)?;
        Some((pool, self.change(pool, time, |bytes| bytes.saturating_sub(size)), size))
    }

    pub fn into_levels(self) -> impl Iterator<Item = (Pool, Level)> {
        self.levels.into_iter()
    }

    /// Forgets all blocks at a pause before `time`, which may hide their frees. Gives the new levels.
    pub fn pass_pauses(&mut self, windows: &[Window], time: u64) -> Vec<(Pool, Level)> {
        let ahead = &windows[self.windows..];
        // A record can be a little later than the pause that followed its call.
        let passed = ahead.iter().take_while(|it| it.time <= time).enumerate();
        let Some((last, _)) = passed.filter(|(_, it)| it.is_open).last() else { return Vec::new() };
        self.windows += last + 1;
        let Some(pause) = ahead[..last].iter().find(|it| !it.is_open) else { return Vec::new() };
        self.blocks.clear();
        let mut pools: Vec<_> = self.levels.keys().copied().collect();
        pools.sort_by_key(|pool| (pool.device, pool.kind));
        pools.into_iter().map(|pool| (pool, self.change(pool, pause.time, |_| 0))).collect()
    }

    /// A level's time never goes back, since a viewer would then show an older one as the last.
    fn change(&mut self, pool: Pool, time: u64, change: impl Fn(u64) -> u64) -> Level {
        let level = self.levels.entry(pool).or_default();
        let bytes = change(level.bytes);
        *level = Level { time: level.time.max(time), bytes, peak: level.peak.max(bytes) };
        *level
    }
}
