//! A map from one nanosecond clock to another, through readings of both taken together.

/// Offsets that differ by more than drift explains show that a clock was set.
const NOISE: i64 = 2_000;
const MOST_DRIFT: i64 = 100;

/// A factor in fixed point. Every record's times are scaled, and floats convert slowly.
#[derive(Clone, Copy, Default)]
pub struct Scale(i64);

impl Scale {
    /// Factors up to 32,768 fit, and a day is scaled to within a nanosecond.
    const FRACTION_BITS: u32 = 48;

    pub fn new(numerator: i64, denominator: i64) -> Self {
        Self(((i128::from(numerator) << Self::FRACTION_BITS) / i128::from(denominator)) as i64)
    }

    /// Rounds down.
    #[inline]
    pub fn of(self, value: i64) -> i64 {
        ((i128::from(value) * i128::from(self.0)) >> Self::FRACTION_BITS) as i64
    }
}

#[derive(Clone, Copy, Default)]
struct Reading {
    at: i64,
    offset: i64,
    /// How the offset changes up to the next reading.
    slope: Scale,
    /// For how long the slope holds: up to the next reading, or half way if a clock was set between.
    reach: u64,
}

impl Reading {
    #[inline]
    fn convert(&self, from: i64) -> Option<i64> {
        let into = from.wrapping_sub(self.at);
        ((into as u64) < self.reach)
            .then(|| from.wrapping_add(self.offset).wrapping_add(self.slope.of(into)))
    }
}

/// Interpolates between its readings, and keeps fewer of them the older they are.
#[derive(Clone, Copy)]
pub struct ClockMap<const N: usize> {
    readings: [Reading; N],
    count: usize,
}

impl<const N: usize> Default for ClockMap<N> {
    fn default() -> Self {
        Self { readings: [Reading::default(); N], count: 0 }
    }
}

impl<const N: usize> ClockMap<N> {
    /// Notes that the first clock showed `from` when the second showed `to`.
    pub fn add(&mut self, from: i64, to: i64) {
        self.count = self.readings().partition_point(|reading| reading.at < from);
        if self.count == N {
            self.thin(from);
        }
        self.readings[self.count] = Reading {
            at: from,
            offset: to.wrapping_sub(from),
            slope: Scale::default(),
            reach: i64::MAX as u64,
        };
        self.count += 1;
        self.join(self.count - 1);
    }

    #[inline(never)]
    pub fn convert(&self, from: i64) -> i64 {
        let readings = self.readings();
        let after = readings.partition_point(|reading| reading.at <= from);
        let interpolated = after.checked_sub(1).and_then(|before| readings[before].convert(from));
        interpolated
            .unwrap_or_else(|| from.wrapping_add(readings.get(after).map_or(0, |next| next.offset)))
    }

    /// The same as `convert`, and quicker for times that are recent and close to `near`.
    #[inline]
    pub fn converter(&self, near: i64) -> impl Fn(i64) -> i64 {
        let before = self.readings().iter().rfind(|reading| reading.at <= near);
        move |from| before.and_then(|it| it.convert(from)).unwrap_or_else(|| self.convert(from))
    }

    /// Sets the slope that leads to this reading.
    fn join(&mut self, index: usize) {
        if let [.., before, after] = &mut self.readings[..=index] {
            let (span, change) = (after.at - before.at, after.offset.wrapping_sub(before.offset));
            let is_drift = change.saturating_abs() <= NOISE + span / MOST_DRIFT;
            (before.slope, before.reach) = if is_drift {
                (Scale::new(change, span), span as u64)
            } else {
                (Scale::default(), span as u64 / 2)
            };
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
        let mut clock_map = ClockMap::<16>::default();
        (0..=10_000).for_each(|second| clock_map.add(second * SECOND, other(second * SECOND)));
        for time in [0, 12_345, 5_000 * SECOND + 1, 9_999 * SECOND + 333_333] {
            assert!((clock_map.convert(time) - other(time)).abs() <= 1, "{time}");
        }
    }

    #[test]
    fn setting_a_clock_stretches_no_duration_beside_it() {
        let mut clock_map = ClockMap::<16>::default();
        clock_map.add(0, 0);
        clock_map.add(10_000_000, 3_600 * SECOND);
        assert_eq!(clock_map.convert(2_000) - clock_map.convert(1_000), 1_000);
        assert_eq!(clock_map.convert(9_999_000), 3_600 * SECOND - 1_000);
    }

    #[test]
    fn the_quick_way_agrees_everywhere() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut clock_map = ClockMap::<16>::default();
        for step in 0..200 {
            let [near, time] = [(); 2].map(|()| random.i64(-SECOND..(step + 1) * SECOND));
            assert_eq!(clock_map.converter(near)(time), clock_map.convert(time));
            let was_set = step / 7 * 3_600 * SECOND;
            clock_map.add(step * SECOND, step * SECOND + random.i64(0..50_000) + was_set);
        }
    }

    #[test]
    fn new_readings_leave_recent_times_where_they_were() {
        let mut clock_map = ClockMap::<128>::default();
        let noisy = |step: i64| step * 10_000_000 + step * 7919 % 100;
        for step in 0..1_000 {
            let recent = (step - 5) * 10_000_000 + 1234;
            let before = clock_map.convert(recent);
            clock_map.add(step * 10_000_000, noisy(step));
            assert_eq!(clock_map.convert(recent), before);
        }
    }
}
