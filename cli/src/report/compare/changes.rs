//! Holds two runs against each other, row by row.

use super::noise::{Bar, Difference, Samples};
use super::run::{Labels, Run, Work};
use crate::report::analysis::idle::Cause;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use std::hash::Hash;
use std::iter;

/// Gaps are regular if there are at least so many, and if they follow at least one in so many runs of
/// an operation. A busy host makes gaps too, but at random places.
const REGULAR: u64 = 10;
/// The factor by which a count that is noisy must change.
const COUNT_FACTOR: u64 = 4;
/// The least change of idle time, as a part of the usual time of work and gaps together.
const LEAST_IDLE: f64 = 0.05;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    Total,
    Kernel,
    Transfer,
    Range,
    RangeHost,
    Idle,
}

pub struct Row {
    pub kind: Kind,
    /// Its name for scripts, and for people.
    pub name: String,
    pub label: String,
    pub difference: Difference,
}

/// The rows of each kind with the largest change first. The totals lead: `work`, `idle` and
/// `work_and_idle`.
pub fn rows(runs: &[Run; 2], labels: &Labels) -> Vec<Row> {
    let (device, host) = bars(runs);
    let mut sums = FxHashMap::<_, Difference>::default();
    let mut work = Difference::default();
    for (group, samples) in paired(runs.each_ref().map(|run| &run.operations)) {
        let difference = compare(samples, &device);
        let key = match group.work {
            Work::Kernel(name) => (Kind::Kernel, name),
            Work::Transfer(name) => (Kind::Transfer, name),
        };
        *sums.entry(key).or_default() += difference;
        work += difference;
    }
    let mut with_inner = FxHashMap::<_, Difference>::default();
    for ((range, group), samples) in paired(runs.each_ref().map(|run| &run.in_ranges)) {
        let difference = compare(samples, &device);
        for range in iter::successors(Some(range), |inner| labels.parents.get(inner).copied()) {
            *with_inner.entry((range, group)).or_default() += difference;
        }
    }
    for ((range, group), mut difference) in with_inner {
        // A runtime that launches late, or from a thread of its own, lets some work slip from its
        // range.
        let counts = runs.each_ref().map(|run| run.operations.get(&group).map(|it| it.all.count));
        let [before, after] = difference.counts;
        let is_moved = before.max(after) >= REGULAR.max(before.min(after) * COUNT_FACTOR);
        if counts[0] == counts[1] && !is_moved {
            difference = difference.with_change(difference.timing);
        }
        *sums.entry((Kind::Range, range)).or_default() += difference;
    }
    for (range, samples) in paired(runs.each_ref().map(|run| &run.ranges)) {
        let mut difference = compare(samples, &host);
        // How often a thread pool's ranges run depends on the load. They launch nothing.
        if !sums.contains_key(&(Kind::Range, range)) {
            difference = difference.with_change(difference.timing);
        }
        sums.insert((Kind::RangeHost, range), difference);
    }

    let causes = idle_by_cause(runs, &host, &work);
    let (mut idle, mut both) = (Difference::default(), work.with_change(work.change()));
    causes.values().for_each(|&it| idle += it.with_change(it.change()));
    // Gaps that only move from one cause to another leave a remainder.
    let moved: f64 = causes.values().map(|it| it.change().abs()).sum();
    idle = idle.with_change(if idle.timing.abs() > moved / 4.0 { idle.change() } else { 0.0 });
    both += idle;

    let row = |kind, [name, label]: [&str; 2], difference| Row {
        kind,
        name: name.into(),
        label: label.into(),
        difference,
    };
    let named = sums.into_iter().map(|((kind, name), it)| row(kind, [&labels.texts[name]; 2], it));
    let causes =
        causes.into_iter().map(|(cause, it)| row(Kind::Idle, [cause.key(), cause.label()], it));
    let rest =
        named.chain(causes).sorted_by_cached_key(|Row { kind, name, difference, .. }| {
            let size =
                (difference.change().abs() as u64, difference.totals[1], difference.totals[0]);
            (*kind, std::cmp::Reverse(size), name.clone())
        });
    let totals = [
        (["work", "GPU work"], work),
        (["idle", "GPU idle time"], idle),
        (["work_and_idle", "GPU work and idle time"], both),
    ];
    totals.into_iter().map(|(name, it)| row(Kind::Total, name, it)).chain(rest).collect()
}

/// The bars for times on the device and on the host. A run that was disturbed must be that much
/// slower.
fn bars(runs: &[Run; 2]) -> (Bar, Bar) {
    let device = runs.each_ref().map(|run| run.device_outliers().unwrap_or(f64::INFINITY).max(1.5));
    let host = runs.each_ref().map(|run| run.host_outliers().unwrap_or(2.0).max(1.5));
    let stall = runs.each_ref().map(|run| run.longest_append().saturating_mul(2).max(50_000_000));
    (
        Bar { repeated: [1.02; 2], few: device, few_time: 0.1e9, stall },
        Bar { repeated: host, few: host.map(|factor| 2.0 * factor), few_time: 0.5e9, stall },
    )
}

/// Each key of either run, with its samples in both.
fn paired<K: Copy + Eq + Hash>(
    [before, after]: [&FxHashMap<K, Samples>; 2],
) -> impl Iterator<Item = (K, [Option<&Samples>; 2])> {
    let keys = before.keys().chain(after.keys().filter(|key| !before.contains_key(key)));
    keys.map(|key| (*key, [before.get(key), after.get(key)]))
}

fn compare(samples: [Option<&Samples>; 2], bar: &Bar) -> Difference {
    let none = Samples::default();
    Difference::of(samples.map(|it| it.unwrap_or(&none)), bar)
}

/// Unlike that of kernels, the number of gaps is not the program's alone, and so it is noisy too.
fn idle_by_cause(runs: &[Run; 2], bar: &Bar, work: &Difference) -> FxHashMap<Cause, Difference> {
    let mut launches = FxHashMap::<Work, [u64; 2]>::default();
    for (place, run) in runs.iter().enumerate() {
        for (group, samples) in &run.operations {
            launches.entry(group.work).or_default()[place] += samples.all.count;
        }
    }
    let mut causes = FxHashMap::<Cause, Difference>::default();
    let mut longest = FxHashMap::<Cause, [u64; 2]>::default();
    for ((cause, before), samples) in paired(runs.each_ref().map(|run| &run.gaps)) {
        let mut difference = compare(samples, bar);
        let (counts, longest) = (difference.counts, longest.entry(cause).or_default());
        let launches = before.and_then(|it| launches.get(&it)).copied().unwrap_or_default();
        let is_regular = |run: usize| counts[run] >= REGULAR.max(launches[run] / REGULAR);
        let mut change = 0.0;
        if is_regular(0) || is_regular(1) {
            let more = usize::from(counts[1] > counts[0]);
            change = difference.timing;
            if is_regular(more) && counts[more] >= counts[1 - more] * COUNT_FACTOR {
                let length = samples[more].map_or(0, |it| it.all.percentile(25));
                change += (counts[1] as f64 - counts[0] as f64) * length as f64;
            }
        } else {
            difference.usual = [0.0; 2];
            *longest = [0, 1].map(|run| longest[run].max(samples[run].map_or(0, |it| it.all.max)));
        }
        *causes.entry(cause).or_default() += difference.with_change(change);
    }
    let usual = |run: usize| work.usual[run] + causes.values().map(|it| it.usual[run]).sum::<f64>();
    let least = LEAST_IDLE * usual(0).max(usual(1));
    for (cause, difference) in &mut causes {
        // Of the irregular gaps only the longest is compared.
        let [before, after] = longest[cause].map(|duration| {
            let mut samples = Samples::default();
            samples.add(duration);
            samples
        });
        let stray = Difference::of([&before, &after], bar);
        if stray.change() != 0.0 {
            difference.usual[0] += stray.usual[0];
        }
        let change = difference.change() + stray.change();
        *difference = difference.with_change(if change.abs() > least { change } else { 0.0 });
    }
    causes
}
