//! The durations of one row, in a size that does not grow with their number.

use rustc_hash::FxHashMap;
use std::hash::Hash;

/// Durations that agree in so many leading bits share a bucket, and so differ by less than 1%.
const BITS: u32 = 8;

/// Durations in nanoseconds. Count, total and extremes are exact.
#[derive(Clone, Debug, Default)]
pub struct Distribution {
    pub count: u64,
    pub total: u64,
    pub min: u64,
    pub max: u64,
    /// In rising order: the least duration of each bucket, and how many it holds.
    buckets: Vec<(u64, u64)>,
}

impl Distribution {
    pub fn add(&mut self, duration: u64) {
        self.count_in(duration, duration, 1, duration);
        self.put(duration, 1);
    }

    pub fn merge(&mut self, other: &Self) {
        if other.count > 0 {
            self.count_in(other.min, other.max, other.count, other.total);
            other.buckets.iter().for_each(|&(duration, count)| self.put(duration, count));
        }
    }

    fn count_in(&mut self, min: u64, max: u64, count: u64, total: u64) {
        self.min = if self.count == 0 { min } else { self.min.min(min) };
        self.max = self.max.max(max);
        self.count += count;
        self.total = self.total.saturating_add(total);
    }

    fn put(&mut self, duration: u64, count: u64) {
        let rest = (1 << (u64::BITS - duration.leading_zeros()).saturating_sub(BITS)) - 1;
        let at = self.buckets.partition_point(|bucket| bucket.0 < duration & !rest);
        match self.buckets.get_mut(at) {
            Some(bucket) if bucket.0 <= duration | rest => {
                *bucket = (bucket.0.min(duration), bucket.1 + count)
            }
            None if at == 0 => self.buckets = vec![(duration, count)],
            _ => self.buckets.insert(at, (duration, count)),
        }
    }

    /// Durations that occurred, in rising order, each with the number of those within 1% above it.
    pub fn buckets(&self) -> &[(u64, u64)] {
        &self.buckets
    }

    /// A duration that occurred, less than 1% below the one of that rank. 0 if there is none.
    pub fn percentile(&self, percent: u64) -> u64 {
        let mut rank = (self.count * percent).div_ceil(100);
        let reaches = |bucket: &&(u64, u64)| {
            rank = rank.saturating_sub(bucket.1);
            rank == 0
        };
        self.buckets().iter().find(reaches).map_or(0, |bucket| bucket.0)
    }
}

/// Merges the distributions that have the same key.
pub fn merged<'a, K: Hash + Eq>(
    parts: impl IntoIterator<Item = (K, &'a Distribution)>,
) -> FxHashMap<K, Distribution> {
    let mut merged = FxHashMap::<K, Distribution>::default();
    parts.into_iter().for_each(|(key, part)| merged.entry(key).or_default().merge(part));
    merged
}

/// A sum that stops at the largest number, since a damaged capture may hold any time or size.
pub fn sum(numbers: impl IntoIterator<Item = u64>) -> u64 {
    numbers.into_iter().fold(0, u64::saturating_add)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_occurred_and_are_within_one_percent() {
        let mut random = fastrand::Rng::with_seed(1);
        for count in [1, 2, 3, 20, 5000] {
            let mut all: Vec<_> =
                (0..count).map(|_| random.u64(..) >> random.u32(20..64)).collect();
            let mut halves = [Distribution::default(), Distribution::default()];
            all.iter().for_each(|&duration| halves[random.usize(..2)].add(duration));
            let [mut whole, other] = halves;
            whole.merge(&other);
            all.sort();
            assert_eq!([whole.min, whole.max], [all[0], all[count - 1]]);
            assert_eq!([whole.count, whole.total], [count as u64, all.iter().sum()]);
            for percent in [50, 95, 100] {
                let exact = all[(count * percent).div_ceil(100) - 1];
                let found = whole.percentile(percent as u64);
                assert!(all.contains(&found) && exact - found <= exact / 100, "{found} {exact}");
            }
        }
    }
}
