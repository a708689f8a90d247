//! Tells a change from noise. `docs/scripts.md` states the method.
//!
//! Noise only ever adds time, and mostly to a few of many samples. So medians are compared, and the
//! fastest sample must agree.

use crate::report::analysis::distribution::Distribution;
use itertools::Itertools;
use std::ops::AddAssign;

/// With fewer samples than this, their spread says nothing.
pub const REPEATED: u64 = 5;
/// How many samples are compared one by one.
const PAIRS: usize = 256;

/// The durations of something that should take the same time whenever it happens.
#[derive(Clone, Default)]
pub struct Samples {
    pub all: Distribution,
    first: Vec<u64>,
}

/// What a difference must exceed, apart from the samples' own spread.
#[derive(Clone, Copy)]
pub struct Bar {
    /// The factor between repeated samples, if the run before or the run after is the slower.
    pub repeated: [f64; 2],
    /// The same for a few samples.
    pub few: [f64; 2],
    /// The nanoseconds between a few samples.
    pub few_time: f64,
    /// The nanoseconds above which a sample is more than held up, in each run.
    pub stall: [u64; 2],
}

/// How a group of samples, or a sum of groups, differs between the runs. Times are nanoseconds.
#[derive(Clone, Copy, Default)]
pub struct Difference {
    pub counts: [u64; 2],
    pub totals: [u64; 2],
    /// The count times the median.
    pub usual: [f64; 2],
    /// The part of `totals[1]` that had too few samples to show a small change.
    pub unjudged: u64,
    /// What the samples that both runs have became longer by.
    pub timing: f64,
    /// The time of the samples that only the run after has, or only the run before.
    pub gained: f64,
    pub lost: f64,
    /// The noise in `gained` and `lost`.
    doubt: f64,
}

impl Samples {
    pub fn add(&mut self, duration: u64) {
        self.all.add(duration);
        if self.first.len() < PAIRS {
            self.first.push(duration);
        }
    }

    pub fn median(&self) -> f64 {
        self.all.percentile(50) as f64
    }

    /// The time of the samples that are far longer than any of `other`, if those recur.
    fn stalls(&self, other: &Self, least: u64) -> f64 {
        let least = least.max(other.all.max.saturating_mul(2));
        let stalls = || self.all.buckets().iter().filter(|bucket| bucket.0 > least);
        let count: u64 = stalls().map(|bucket| bucket.1).sum();
        if other.all.count == 0 || count < REPEATED.max(self.all.count / 20) {
            return 0.0;
        }
        stalls().map(|&(length, count)| (length as f64 - other.median()) * count as f64).sum()
    }

    fn spread(&self) -> f64 {
        spread((self.all.percentile(75) - self.all.percentile(25)) as f64, self.all.count)
    }
}

/// How far a median may be off: twice the interquartile range, and more if that is of few samples.
fn spread(interquartile_range: f64, count: u64) -> f64 {
    2.0 * interquartile_range * (1.0 + 10.0 / count as f64)
}

/// Whether the samples differ alike when they are compared one by one. That shows a change in a
/// kernel whose time depends on its arguments, where the spread is no noise.
fn pairs_agree(before: &Samples, after: &Samples, is_slower: bool) -> bool {
    if before.all.count != after.all.count || before.first.is_empty() {
        return false;
    }
    let ratio = |(&before, &after): (&u64, &u64)| (after.max(1) as f64 / before.max(1) as f64).ln();
    let ratios = before.first.iter().zip(&after.first).map(ratio);
    let ratios = ratios.sorted_by(f64::total_cmp).collect_vec();
    let [low, median, high] = [1, 2, 3].map(|quarter| ratios[(ratios.len() - 1) * quarter / 4]);
    (median > 0.0) == is_slower && median.abs() > spread(high - low, ratios.len() as u64)
}

impl Difference {
    pub fn of([before, after]: [&Samples; 2], bar: &Bar) -> Self {
        let counts = [before.all.count, after.all.count];
        let (common, medians) = (counts[0].min(counts[1]), [before.median(), after.median()]);
        let (step, is_slower) = (medians[1] - medians[0], medians[1] > medians[0]);
        let [fast, slow] = if is_slower { [before, after] } else { [after, before] };
        let factors = if common < REPEATED { bar.few } else { bar.repeated };
        let factor = factors[usize::from(is_slower)];
        let is_beyond_bar = slow.median() > fast.median() * factor
            && slow.all.min as f64 > fast.all.min as f64 * factor;
        let is_beyond_spread = match common {
            0 => false,
            1..REPEATED => step.abs() > bar.few_time,
            _ => {
                step.abs() > before.spread().max(after.spread())
                    || pairs_agree(before, after, is_slower)
            }
        };
        let is_change = is_beyond_bar && is_beyond_spread;

        let stalls = after.stalls(before, bar.stall[1]) - before.stalls(after, bar.stall[0]);

        let more = if counts[1] > counts[0] { after } else { before };
        let extra = counts[0].abs_diff(counts[1]) as f64;
        // Further samples count at the old length, unless that has changed.
        let length = if is_change || common == 0 { more.median() } else { medians[0] };
        let [lost, gained] = counts.map(|count| if count > common { extra * length } else { 0.0 });
        let least_noise = more.median() * (bar.repeated[0] - 1.0);
        Self {
            counts,
            totals: [before.all.total, after.all.total],
            usual: [0, 1].map(|run| counts[run] as f64 * medians[run]),
            unjudged: if (1..REPEATED).contains(&common) && !is_change {
                after.all.total
            } else {
                0
            },
            timing: if is_change { common as f64 * step } else { stalls },
            gained,
            lost,
            doubt: extra * more.spread().max(least_noise),
        }
    }

    /// The time that was added beyond noise. Counts are exact, but where one kernel takes the place
    /// of another, the difference of their times is as noisy as any. It is never more than
    /// was measured.
    pub fn change(&self) -> f64 {
        let net = self.gained - self.lost;
        let replaced = 2.0 * self.gained.min(self.lost) / (self.gained + self.lost);
        let is_noise = net.abs() <= self.doubt * replaced;
        let measured = self.totals[1] as f64 - self.totals[0] as f64;
        (self.timing + if is_noise { 0.0 } else { net }).clamp(measured.min(0.0), measured.max(0.0))
    }

    /// The change as a part of the usual time before. It is infinite for what is new.
    pub fn fraction(&self) -> f64 {
        if self.change() == 0.0 { 0.0 } else { self.change() / self.usual[0] }
    }

    /// The same measurements, with `change` as the verdict.
    pub fn with_change(self, change: f64) -> Self {
        Self { timing: change, gained: 0.0, lost: 0.0, doubt: 0.0, ..self }
    }
}

impl AddAssign for Difference {
    fn add_assign(&mut self, other: Self) {
        for run in 0..2 {
            self.counts[run] += other.counts[run];
            self.totals[run] = self.totals[run].saturating_add(other.totals[run]);
            self.usual[run] += other.usual[run];
        }
        self.unjudged = self.unjudged.saturating_add(other.unjudged);
        self.timing += other.timing;
        self.gained += other.gained;
        self.lost += other.lost;
        self.doubt += other.doubt;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use fastrand::Rng;

    const BAR: Bar =
        Bar { repeated: [1.02; 2], few: [1.5; 2], few_time: 1e8, stall: [50_000_000; 2] };

    /// Samples with 1% of jitter, of which the part `load` is held up for up to 50 times as long.
    fn measure(random: &mut Rng, lengths: &[f64], load: f64) -> Samples {
        let mut samples = Samples::default();
        for length in lengths {
            let delay = if random.f64() < load { 50f64.powf(random.f64()) } else { 1.0 };
            samples.add((length * (1.0 + random.f64() * 0.01) * delay) as u64);
        }
        samples
    }

    #[test]
    fn load_is_no_change() {
        let mut random = Rng::with_seed(1);
        for _ in 0..2000 {
            let lengths = vec![1e5; random.usize(1..100)];
            let [before, after] = [(); 2].map(|()| {
                let load = random.f64() * 0.7;
                measure(&mut random, &lengths, load)
            });
            assert_eq!(Difference::of([&before, &after], &BAR).change(), 0.0);
        }
    }

    #[test]
    fn five_percent_show_through_some_load_and_any_mix_of_lengths() {
        let mut random = Rng::with_seed(2);
        for round in 0..500 {
            let mixed = if round % 2 == 0 { 1.0 } else { 100f64 };
            let lengths = (0..100).map(|_| 1e5 * mixed.powf(random.f64())).collect_vec();
            let longer = lengths.iter().map(|length| length * 1.05).collect_vec();
            let [short, long] = [&lengths, &longer].map(|it| measure(&mut random, it, 0.0));
            let loaded = if mixed == 1.0 { measure(&mut random, &longer, 0.1) } else { long };
            let [up, down] = [[&short, &loaded], [&loaded, &short]]
                .map(|runs| Difference::of(runs, &BAR).fraction());
            assert!((0.03..0.07).contains(&up) && (-0.07..-0.03).contains(&down), "{up} {down}");
        }
    }
}
