//! All that one root device counts, under one lock. Times are read under that lock, so they never
//! decrease, and the engine takes its own from here, so counters and timestamps agree exactly.

use super::catalog::EXPORTED;
use super::raw::{Report, counter, counter_report};
use super::stream::Stream;
use super::totals::{Quantity, Tally, Totals, Work};
use crate::clock::Clock;
use crate::system::{DmaBuffer, host_ns};
use parking_lot::{Condvar, Mutex, MutexGuard};
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

/// How long `sample_ahead` waits for a read.
const PATIENCE: Duration = Duration::from_secs(10);

static MONITORS: Mutex<Vec<&Monitor>> = Mutex::new(Vec::new());
/// How many things need the counters.
static USERS: AtomicUsize = AtomicUsize::new(0);

/// All that a command pays while nothing is counted.
pub fn is_counting() -> bool {
    USERS.load(Relaxed) > 0
}

pub struct Monitor {
    pub clock: &'static Clock,
    state: Mutex<State>,
    was_read: Condvar,
}

#[derive(Default)]
struct State {
    /// How far `sample_ahead` has moved the metric clock.
    ahead_ns: u64,
    /// For each tile.
    tallies: Vec<Tally>,
    /// For each virtual function and tile that has had work.
    functions: BTreeMap<(u32, usize), Tally>,
    /// By the handle of their streamer or tracer.
    streams: BTreeMap<usize, Stream>,
    exports: Vec<(Arc<DmaBuffer>, Range<usize>)>,
}

/// Where a lane's work runs.
#[derive(Clone)]
pub struct Site {
    pub monitor: &'static Monitor,
    pub tiles: Range<usize>,
    /// The virtual function that it counts for besides, or 0.
    pub function: u32,
}

impl Monitor {
    pub fn create(clock: &'static Clock, tiles: usize) -> &'static Self {
        let state = State { tallies: vec![Tally::default(); tiles], ..State::default() }.into();
        let monitor = &*Box::leak(Box::new(Self { clock, state, was_read: Condvar::new() }));
        MONITORS.lock().push(monitor);
        monitor
    }

    /// Adds or removes a reason to count.
    pub fn need(needed: bool) {
        if needed {
            USERS.fetch_add(1, Relaxed)
        } else {
            USERS.fetch_sub(1, Relaxed)
        };
    }

    /// The state, with every stream brought up to the time given.
    fn now(&self) -> (MutexGuard<'_, State>, u64) {
        let mut guard = self.state.lock();
        let State { ahead_ns, tallies, streams, .. } = &mut *guard;
        let now_ns = host_ns() + *ahead_ns;
        for stream in streams.values_mut() {
            stream.catch_up(tallies, self.clock, now_ns);
            stream.notify_if_due();
        }
        (guard, now_ns)
    }

    /// The host's time, and the metric clock's ticks then.
    pub fn sample_clock(&self) -> (u64, u64) {
        let (state, now_ns) = self.now();
        (now_ns - state.ahead_ns, self.clock.metric_ticks(now_ns))
    }

    /// `make` gets the present time.
    pub fn open(&self, handle: usize, make: impl FnOnce(u64) -> Stream) {
        let (mut state, now_ns) = self.now();
        state.streams.insert(handle, make(now_ns));
        Self::need(true);
    }

    pub fn close(&self, handle: usize) {
        self.state.lock().streams.remove(&handle);
        self.was_read.notify_all();
        Self::need(false);
    }

    /// `None` once it is closed.
    pub fn with_stream<T>(&self, handle: usize, act: impl FnOnce(&mut Stream) -> T) -> Option<T> {
        let result = self.now().0.streams.get_mut(&handle).map(act);
        self.was_read.notify_all();
        result
    }

    /// Signals the stream's event if it is due, and else tells in how many nanoseconds to ask again.
    pub fn poll(&self, handle: usize) -> u64 {
        let (state, now_ns) = self.now();
        let due_ns = state.streams.get(&handle).and_then(Stream::due_ns);
        due_ns.map_or(u64::MAX, |due_ns| due_ns.saturating_sub(now_ns))
    }

    fn sample_ahead(&self, mut left_ns: u64) -> bool {
        loop {
            let (mut state, now_ns) = self.now();
            let timed = || {
                state
                    .streams
                    .values()
                    .filter_map(|stream| Some((stream.due_ns()?, stream.is_due())))
            };
            if timed().any(|(_, is_due)| is_due) {
                if self.was_read.wait_for(&mut state, PATIENCE).timed_out() {
                    return false;
                }
            } else if left_ns == 0 {
                return true;
            } else {
                let step_ns = timed().map(|(due_ns, _)| due_ns - now_ns).fold(left_ns, u64::min);
                state.ahead_ns += step_ns;
                left_ns -= step_ns;
            }
        }
    }
}

impl Site {
    /// Gives the host's time.
    pub fn begin(&self, work: &Work) -> u64 {
        self.change(work, None)
    }

    /// Gives the host's time.
    pub fn end(&self, work: &Work, start_ns: u64) -> u64 {
        self.change(work, Some(start_ns))
    }

    fn change(&self, work: &Work, start_ns: Option<u64>) -> u64 {
        let (mut state, now_ns) = self.monitor.now();
        let (host_ns, metric_ns) = (now_ns - state.ahead_ns, self.monitor.clock.metric_ns(now_ns));
        let change = if start_ns.is_some() { Tally::end } else { Tally::begin };
        for (nth, tile) in self.tiles.clone().enumerate() {
            let share = work.share(nth, self.tiles.len());
            change(&mut state.tallies[tile], &share, now_ns);
            if self.function > 0 {
                change(state.functions.entry((self.function, tile)).or_default(), &share, now_ns);
            }
            for stream in state.streams.values_mut() {
                stream.observe(
                    tile,
                    &share,
                    start_ns.map(|start_ns| host_ns - start_ns),
                    metric_ns,
                );
                stream.notify_if_due();
            }
        }
        state.write_exports(now_ns);
        host_ns
    }

    /// Those of each tile, as its function sees them.
    pub fn totals(&self) -> Vec<Totals> {
        let (state, now_ns) = self.monitor.now();
        let tally = |tile| match self.function {
            0 => state.tallies[tile],
            function => state.functions.get(&(function, tile)).copied().unwrap_or_default(),
        };
        self.tiles.clone().map(|tile| tally(tile).at(now_ns)).collect()
    }

    /// A report for each tile on what has happened since `totals` gave `earlier`.
    pub fn reports_since(&self, earlier: &[Totals]) -> Vec<Report> {
        let report = |(nth, (now, earlier)): (usize, (Totals, &Totals))| {
            let begin_ns = self.monitor.clock.metric_ns(earlier[Quantity::Elapsed]);
            counter_report(now.since(earlier), begin_ns, nth)
        };
        self.totals().into_iter().zip(earlier).enumerate().map(report).collect()
    }

    /// Ends a row in the counter streams that see these tiles.
    pub fn mark(&self, value: u32) {
        let (mut state, now_ns) = self.monitor.now();
        let State { tallies, streams, .. } = &mut *state;
        for stream in streams.values_mut().filter(|stream| self.overlaps(&stream.tiles)) {
            stream.report(tallies, self.monitor.clock, now_ns, (counter::MARKER, value.into()));
        }
    }

    pub fn overlaps(&self, tiles: &Range<usize>) -> bool {
        self.tiles.start < tiles.end && tiles.start < self.tiles.end
    }

    /// Whether a stream that `matches` is open on any of these tiles.
    pub fn has_stream(&self, matches: impl Fn(&Stream) -> bool) -> bool {
        let state = self.monitor.state.lock();
        state.streams.values().any(|stream| self.overlaps(&stream.tiles) && matches(stream))
    }

    /// Keeps the totals of these tiles in `buffer`, or with `None` no longer anywhere.
    pub fn export_to(&self, buffer: Option<Arc<DmaBuffer>>) {
        let (mut state, now_ns) = self.monitor.now();
        state.exports.retain(|(_, tiles)| *tiles != self.tiles);
        state.exports.extend(buffer.map(|buffer| (buffer, self.tiles.clone())));
        state.write_exports(now_ns);
    }
}

impl State {
    fn write_exports(&self, now_ns: u64) {
        for (buffer, tiles) in &self.exports {
            let tallies = &self.tallies[tiles.clone()];
            let sum =
                |field: usize| tallies.iter().map(|tally| tally.at(now_ns).0[field]).sum::<u64>();
            let words = EXPORTED.map(|metric| sum(metric.formula.field).to_ne_bytes());
            buffer.write(words.as_flattened());
        }
    }
}

pub fn overflow() {
    for monitor in MONITORS.lock().iter() {
        monitor.now().0.streams.values_mut().for_each(Stream::overflow);
    }
}

pub fn sample_ahead(nanoseconds: u64) -> bool {
    let monitors = MONITORS.lock().clone();
    monitors.iter().all(|monitor| monitor.sample_ahead(nanoseconds))
}
