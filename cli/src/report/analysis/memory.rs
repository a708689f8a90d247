//! The memory that the program had from the driver: at its peak, at the end, and never freed.

use super::site::Site;
use super::sorter::Sorter;
use crate::report::trace::{DeviceId, Process, Trace};
use anyhow::Result;
use indexmap::IndexSet;
use pti_capture::{Allocation, Free, Memory};
use rustc_hash::{FxBuildHasher, FxHashMap};

/// One kind of memory of one device, or else of one host.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Pool {
    /// A place in [`Usage::hosts`].
    pub host: usize,
    pub device: Option<DeviceId>,
    pub kind: Memory,
}

/// Figures in bytes, but for the count.
#[derive(Clone, Copy, Default)]
pub struct Level {
    /// How many allocations were made in the selected time.
    pub allocations: u64,
    pub allocated: u64,
    pub peak: u64,
    /// At the end of the selected time, or of the recording if that is earlier.
    pub live: u64,
    /// At the end of the trace.
    pub never_freed: u64,
    /// Whether a pause may have hidden a free, so that `never_freed` is not known.
    pub is_unsettled: bool,
}

#[derive(Default)]
pub struct Usage {
    pub hosts: IndexSet<String>,
    pub pools: FxHashMap<Pool, Level>,
    pub sites: FxHashMap<(Pool, Site), Level>,
}

/// The allocations and frees, in any order.
#[derive(Default)]
pub(super) struct Ledger {
    /// Time, tag, address and size. The tag is [`ALLOCATION`] with a place in `owners`, [`EXIT`]
    /// with a process, or for a free just the process. An exit has an [`Ending`] for an address.
    sorter: Sorter<4>,
    /// The process, pool and site of allocations.
    owners: IndexSet<(usize, Pool, Site), FxBuildHasher>,
    /// When each address was last freed, in the processes that have pauses.
    last_frees: FxHashMap<(usize, u64), u64>,
    usage: Usage,
}

/// Marks an allocation, which so comes after a free of the same time.
const ALLOCATION: u64 = 1 << 63;

impl Ledger {
    pub fn allocate(&mut self, index: usize, process: &Process, it: &Allocation) -> Result<()> {
        let hosts = &mut self.usage.hosts;
        let host = hosts.get_index_of(&process.host);
        let host = host.unwrap_or_else(|| hosts.insert_full(process.host.clone()).0);
        let pool = Pool { host, device: process.device(it.device), kind: it.kind() };
        let owner = self.owners.insert_full((index, pool, Site::of(process, it.range, it.stack))).0;
        self.sorter.add([it.time, ALLOCATION | owner as u64, it.address, it.bytes])
    }

    pub fn free(&mut self, index: usize, process: &Process, it: &Free) -> Result<()> {
        if !process.windows.is_empty() {
            let last = self.last_frees.entry((index, it.address)).or_default();
            *last = it.time.max(*last);
        }
        self.sorter.add([it.time, index as u64, it.address, 0])
    }

    pub fn settle(self, trace: &Trace) -> Result<Usage> {
        let Self { mut sorter, owners, last_frees, mut usage } = self;
        let (from, to) = (trace.selection.from, trace.selection.to);
        // A process's memory goes with it, and is no part of a later peak.
        for (index, process) in trace.processes.iter().enumerate() {
            let mut add = |time, it: Ending| sorter.add([time, EXIT | index as u64, it as u64, 0]);
            let mut windows = process.windows.iter().peekable();
            while let Some(window) = windows.next() {
                if !window.is_open {
                    let is_last = windows.peek().is_none_or(|next| next.time >= to);
                    add(window.time, if is_last { Ending::LastPause } else { Ending::Pause })?;
                }
            }
            let last_change = process.windows.last().map_or(0, |window| window.time);
            add(process.span.map_or(0, |it| it.1).max(last_change), Ending::Exit)?;
        }
        let mut blocks = vec![FxHashMap::<u64, (usize, u64)>::default(); trace.processes.len()];
        let mut pools = FxHashMap::<Pool, Gauge>::default();
        let mut sites = FxHashMap::<(Pool, Site), Gauge>::default();
        sorter.drain(|[time, tag, address, bytes]| {
            let mut book = |owner: usize, change: &dyn Fn(&mut Gauge)| {
                let (_, pool, site) = owners[owner];
                for gauge in
                    [pools.entry(pool).or_default(), sites.entry((pool, site)).or_default()]
                {
                    gauge.observe(time > from);
                    change(gauge);
                    gauge.observe(time >= from);
                }
            };
            let index = (tag & !EXIT) as usize;
            if tag & EXIT == EXIT && address != Ending::Exit as u64 {
                // A block counts beyond a pause only if a later free shows that it outlived it.
                let is_known =
                    |at: &u64| last_frees.get(&(index, *at)).is_some_and(|it| *it > time);
                let is_live = time >= to || (address == Ending::LastPause as u64 && time >= from);
                for (_, (owner, bytes)) in blocks[index].extract_if(|at, _| !is_known(at)) {
                    book(owner, &|gauge| gauge.lose_sight(bytes, is_live));
                }
                return;
            }
            if tag & EXIT == EXIT {
                for (owner, bytes) in std::mem::take(&mut blocks[index]).into_values() {
                    book(owner, &|gauge| gauge.abandon(bytes, time >= from));
                }
                return;
            }
            // An address that is given out again was freed, though a pause may have hidden that.
            let process = if tag & ALLOCATION == 0 { index } else { owners[index].0 };
            if let Some((owner, bytes)) = blocks[process].remove(&address) {
                book(owner, &|gauge| gauge.free(bytes, time < to));
            }
            if tag & ALLOCATION != 0 {
                blocks[process].insert(address, (index, bytes));
                book(index, &|gauge| gauge.allocate(bytes, time >= from));
            }
        })?;
        let is_used = |level: &Level| level.allocations > 0 || level.peak > 0;
        usage
            .pools
            .extend(pools.into_iter().map(|(key, it)| (key, it.level)).filter(|it| is_used(&it.1)));
        usage
            .sites
            .extend(sites.into_iter().map(|(key, it)| (key, it.level)).filter(|it| is_used(&it.1)));
        Ok(usage)
    }
}

/// Marks the end of a process, which so comes after all else of the same time.
const EXIT: u64 = 3 << 62;

/// How a stretch of a process's recording ends.
enum Ending {
    Pause,
    /// No more of the selected time is recorded.
    LastPause,
    Exit,
}

/// A [`Level`] as time passes.
#[derive(Default)]
struct Gauge {
    level: Level,
    now: u64,
}

impl Gauge {
    /// No allocation after the selected time is booked, so the level cannot rise there.
    fn observe(&mut self, has_begun: bool) {
        if has_begun {
            self.level.peak = self.level.peak.max(self.now);
        }
    }

    fn allocate(&mut self, bytes: u64, is_selected: bool) {
        self.now = self.now.saturating_add(bytes);
        if is_selected {
            self.level.allocations += 1;
            self.level.allocated = self.level.allocated.saturating_add(bytes);
        }
    }

    fn free(&mut self, bytes: u64, is_before_end: bool) {
        self.now = self.now.saturating_sub(bytes);
        if !is_before_end {
            self.level.live = self.level.live.saturating_add(bytes);
        }
    }

    /// Books a block that may have been freed during a pause.
    fn lose_sight(&mut self, bytes: u64, is_live: bool) {
        self.free(bytes, !is_live);
        self.level.is_unsettled = true;
    }

    /// Books a block that its process never freed.
    fn abandon(&mut self, bytes: u64, is_selected: bool) {
        self.free(bytes, !is_selected);
        if is_selected {
            self.level.never_freed = self.level.never_freed.saturating_add(bytes);
        }
    }
}
