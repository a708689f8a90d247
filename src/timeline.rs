//! A map from one nanosecond clock to another, through readings of both taken together.

/// Offsets that differ by more than drift explains show that a clock was set.
const NOISE: i64 = 2_000;
const MOST_DRIFT: i64 = 100;

#[derive(Clone, Copy, Default)]
struct Reading {
    at: i64,
    offset: i64,
    /// How the offset changes up to the next reading. `None` if a clock was set in between.
    slope: Option<f64>,
}

/// Interpolates between its readings, and keeps fewer of them the older they are.
#[derive(Clone, Copy)]
pub struct Timeline<const N: usize> {
    readings: [Reading; N],
    count: usize,
}

impl<const N: usize> Default for Timeline<N> {
    fn default() -> Self {
        Self { readings: [Reading::default(); N], count: 0 }
    }
}

impl<const N: usize> Timeline<N> {
    /// Notes that the first clock showed `from` when the second showed `to`.
    pub fn add(&mut self, from: i64, to: i64) {
        self.count = self.readings().partition_point(|reading| reading.at < from);
        if self.count == N {
            self.thin(from);
        }
        self.readings[self.count] =
            Reading { at: from, offset: to.wrapping_sub(from), slope: Some(0.0) };
        self.count += 1;
        self.join(self.count - 1);
    }

    #[inline]
    pub fn convert(&self, from: i64) -> i64 {
        from.wrapping_add(self.offset_at(from))
    }

    #[inline]
    fn offset_at(&self, at: i64) -> i64 {
        let readings = self.readings();
        // Searching from the end is quickest, since nearly all times are recent.
        let Some(index) = readings.iter().rposition(|reading| reading.at <= at) else {
            return readings.first().map_or(0, |first| first.offset);
        };
        let before = &readings[index];
        let into = at - before.at;
        match (before.slope, readings.get(index + 1)) {
            (Some(slope), _) => before.offset + (slope * into as f64) as i64,
            (None, Some(after)) if into > after.at - at => after.offset,
            (None, _) => before.offset,
        }
    }

    /// Sets the slope that leads to this reading.
    fn join(&mut self, index: usize) {
        if let [.., before, after] = &mut self.readings[..=index] {
            let (span, change) = (after.at - before.at, after.offset.wrapping_sub(before.offset));
            let is_drift = change.saturating_abs() <= NOISE + span / MOST_DRIFT;
            before.slope = is_drift.then(|| change as f64 / span as f64);
        }
    }

    fn readings(&self) -> &[Reading] {
        &self.readings[..self.count]
    }

    /// Drops the reading that leaves the smallest gap for its age.
    fn thin(&mut self, now: i64) {
        let gap = |index: usize| {
            let [before, this, after] =
                [index - 1, index, index + 1].map(|index| self.readings[index].at);
            (after - before) as f64 / (now - this) as f64
        };
        let dropped = (1..N - 1).min_by_key(|&index| gap(index).to_bits()).unwrap_or(0);
        self.readings.copy_within(dropped + 1.., dropped);
        self.count -= 1;
        self.join(dropped);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: i64 = 1_000_000_000;

    #[test]
    fn steady_drift_is_followed_after_most_readings_are_gone() {
        let other = |time: i64| 77 * SECOND + time + time / 10_000;
        let mut timeline = Timeline::<16>::default();
        (0..=10_000).for_each(|second| timeline.add(second * SECOND, other(second * SECOND)));
        for time in [0, 12_345, 5_000 * SECOND + 1, 9_999 * SECOND + 333_333] {
            assert!((timeline.convert(time) - other(time)).abs() <= 1, "{time}");
        }
    }

    #[test]
    fn setting_a_clock_stretches_no_duration_beside_it() {
        let mut timeline = Timeline::<16>::default();
        timeline.add(0, 0);
        timeline.add(10_000_000, 3_600 * SECOND);
        assert_eq!(timeline.convert(2_000) - timeline.convert(1_000), 1_000);
        assert_eq!(timeline.convert(9_999_000), 3_600 * SECOND - 1_000);
    }

    #[test]
    fn new_readings_leave_recent_times_where_they_were() {
        let mut timeline = Timeline::<128>::default();
        let noisy = |step: i64| step * 10_000_000 + step * 7919 % 100;
        for step in 0..1_000 {
            let recent = (step - 5) * 10_000_000 + 1234;
            let before = timeline.convert(recent);
            timeline.add(step * 10_000_000, noisy(step));
            assert_eq!(timeline.convert(recent), before);
        }
    }
}
