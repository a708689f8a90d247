//! A device's wrapping tick counter, mapped to our clock.

use crate::clock_map::{ClockMap, Scale};
use crate::driver::Ticks;

const SECOND: u64 = 1_000_000_000;
/// The most bits of the clock that are used. Some Linux kernels give no more, whatever the device
/// states.
const MOST_CLOCK_BITS: u32 = 36;

/// A counter of which only the low bits are known.
#[derive(Clone, Copy)]
pub struct Counter {
    mask: u64,
    /// The bits of an event's two readings, which may be more than the clock has.
    length_mask: u64,
    nanoseconds_per_tick: Scale,
    ticks_per_nanosecond: Scale,
}

impl Counter {
    pub fn new(ticks_per_second: u64, bits: u32) -> Self {
        Self {
            mask: u64::MAX >> (64 - bits.min(MOST_CLOCK_BITS)),
            length_mask: u64::MAX >> (64 - bits),
            nanoseconds_per_tick: Scale::new(SECOND as i64, ticks_per_second as i64),
            ticks_per_nanosecond: Scale::new(ticks_per_second as i64, SECOND as i64),
        }
    }

    /// Nanoseconds from one of an event's readings forward to another.
    pub fn between(self, from: u64, to: u64) -> u64 {
        self.nanoseconds((to.wrapping_sub(from) & self.length_mask) as i64) as u64
    }

    /// Nanoseconds from one reading to the nearest with another's low bits, of a clock or an event.
    pub fn within_wrap(self, from: u64, to: u64) -> i64 {
        self.nanoseconds(self.unwrap(to.wrapping_sub(from), 0, self.mask / 2))
    }

    /// The whole count with these low bits, from `slack` below `expected` upward.
    fn unwrap(self, reading: u64, expected: i64, slack: u64) -> i64 {
        let lowest = expected.wrapping_sub(slack as i64);
        lowest.wrapping_add((reading.wrapping_sub(lowest as u64) & self.mask) as i64)
    }

    fn nanoseconds(self, ticks: i64) -> i64 {
        self.nanoseconds_per_tick.of(ticks)
    }

    /// The nanoseconds of whole wraps that an operation's length lacks, given how long it seems to
    /// have waited. A wait of almost exactly whole wraps is far less likely than a long operation.
    #[inline(always)]
    fn hidden_wraps(self, waited: i64) -> i64 {
        if waited < SECOND as i64 / 1_000 || self.length_mask != self.mask {
            return 0;
        }
        let wrap = self.nanoseconds(self.mask as i64 + 1).max(1);
        let wraps = (waited + wrap / 2) / wrap * wrap;
        if (waited - wraps).abs() <= wrap / 128 { wraps } else { 0 }
    }
}

/// What is known about an operation's times without the device's help.
#[derive(Clone, Copy)]
pub struct Bounds {
    pub submitted: u64,
    /// The end of the operation before it, on an in-order list.
    pub previous_end: u64,
    /// The time at which it was last seen to be unfinished.
    pub unfinished_at: u64,
    /// A time at which it had finished.
    pub finished_by: u64,
}

#[derive(Clone, Copy)]
pub struct DeviceClock {
    counter: Counter,
    /// The first comparison's reading, from which whole counts are measured.
    origin: u64,
    /// Our time and the whole count at the last comparison.
    latest: Option<(u64, i64)>,
    clock_map: ClockMap<8>,
}

impl DeviceClock {
    pub fn new(counter: Counter) -> Self {
        Self { counter, origin: 0, latest: None, clock_map: ClockMap::default() }
    }

    /// Notes that the counter showed `reading` at our time `host`.
    pub fn compare(&mut self, host: u64, reading: u64) {
        if self.latest.is_none() {
            self.origin = reading;
        }
        let count = self.count(reading, host, self.counter.mask / 2).unwrap_or(0);
        self.latest = Some((host, count));
        self.clock_map.add(self.counter.nanoseconds(count), host as i64);
    }

    #[inline]
    fn count(&self, reading: u64, near: u64, slack: u64) -> Option<i64> {
        let (host, count) = self.latest?;
        let elapsed = self.counter.ticks_per_nanosecond.of(near.wrapping_sub(host) as i64);
        Some(self.counter.unwrap(
            reading.wrapping_sub(self.origin),
            count.wrapping_add(elapsed),
            slack,
        ))
    }

    /// What the counter shows at our time `host`, in the bits that all its readings have.
    pub fn reading_at(&self, host: u64) -> Option<u64> {
        let (compared, count) = self.latest?;
        let elapsed = self.counter.ticks_per_nanosecond.of(host.wrapping_sub(compared) as i64);
        Some(self.origin.wrapping_add_signed(count.wrapping_add(elapsed)) & self.counter.mask)
    }

    /// An operation's start and end on our clock.
    #[inline(always)]
    pub fn place(&self, ticks: &Ticks, bounds: Bounds) -> (u64, u64) {
        let Bounds { submitted, previous_end, unfinished_at, finished_by } = bounds;
        let length = ticks.global.kernelEnd.wrapping_sub(ticks.global.kernelStart);
        let length = (length & self.counter.length_mask) as i64;
        // The end lies in the one wrap that begins shortly before it was last seen unfinished.
        let end =
            self.count(ticks.global.kernelEnd, submitted.max(unfinished_at), self.counter.mask / 8);
        let (start, end) = match end {
            Some(end) => {
                let start = self.counter.nanoseconds(end.wrapping_sub(length));
                let on_host = self.clock_map.converter(start);
                let earliest = submitted.max(previous_end) as i64;
                let wraps = self.counter.hidden_wraps(on_host(start).saturating_sub(earliest));
                (on_host(start - wraps), on_host(self.counter.nanoseconds(end)))
            }
            None => (submitted as i64, submitted as i64 + self.counter.nanoseconds(length)),
        };
        // Clock error moves the whole operation; real overlap only trims it, or it would add up.
        let length =
            (end.saturating_sub(start).max(0) as u64).min(finished_by.saturating_sub(submitted));
        let start = (start.max(0) as u64).min(finished_by.saturating_sub(length)).max(submitted);
        let trimmed = start.max(previous_end);
        (trimmed, (start + length).max(trimmed + 1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOUR: u64 = 3_600 * SECOND;

    /// The reading of a counter of 12.5 MHz that is 80 ppm fast, and 3 ms before a wrap at time
    /// zero.
    fn reading(bits: u32, time: u64) -> u64 {
        (((time + time / 12_500) / 80).wrapping_sub(37_500)) & (u64::MAX >> (64 - bits))
    }

    #[inline(always)]
    fn place(
        bits: u32,
        comparisons: &[u64],
        (start, end): (u64, u64),
        bounds: Bounds,
    ) -> (u64, u64) {
        let mut clock = DeviceClock::new(Counter::new(12_500_000, bits));
        comparisons.iter().for_each(|&time| clock.compare(time, reading(bits, time)));
        let mut ticks = Ticks::default();
        (ticks.global.kernelStart, ticks.global.kernelEnd) =
            (reading(bits, start), reading(bits, end));
        clock.place(&ticks, bounds)
    }

    fn bounds(submitted: u64, finished_by: u64) -> Bounds {
        Bounds { submitted, previous_end: 0, unfinished_at: 0, finished_by }
    }

    fn assert_near(placed: (u64, u64), truth: (u64, u64)) {
        assert!(
            placed.0.abs_diff(truth.0) <= 160 && placed.1.abs_diff(truth.1) <= 160,
            "{placed:?} for {truth:?}"
        );
    }

    #[test]
    fn an_operation_across_a_wrap_is_read_hours_later() {
        let truth = (2_000_000, 4_000_000);
        for bits in [32, 36, 64] {
            assert_near(place(bits, &[1_000, 5 * HOUR], truth, bounds(1_500_000, 5 * HOUR)), truth);
        }
    }

    #[test]
    fn an_operation_that_waited_many_wraps_is_placed_by_the_last_look() {
        let truth = (3 * HOUR, 3 * HOUR + 50_000);
        let bounds = Bounds { unfinished_at: 3 * HOUR - SECOND, ..bounds(2_000, 4 * HOUR) };
        assert_near(place(32, &[1_000, 4 * HOUR], truth, bounds), truth);
    }

    #[test]
    fn a_start_just_before_the_submission_is_moved_by_that_little() {
        let (start, end) = place(32, &[1_000, SECOND], (99_000, 109_000), bounds(100_000, SECOND));
        assert_eq!(start, 100_000);
        assert!(end.abs_diff(110_000) <= 160);
    }

    #[test]
    fn an_operation_longer_than_a_wrap_has_its_true_length() {
        let truth = (2_000_000, 3 * HOUR);
        let bounds = Bounds { unfinished_at: 3 * HOUR - SECOND, ..bounds(1_900_000, 4 * HOUR) };
        for bits in [32, 36, 64] {
            let (start, end) = place(bits, &[1_000, 4 * HOUR], truth, bounds);
            assert!(start.abs_diff(truth.0) <= 200_000 && end.abs_diff(truth.1) <= 160, "{bits}");
        }
    }

    #[test]
    fn a_clock_of_36_bits_places_events_of_64() {
        let mut clock = DeviceClock::new(Counter::new(12_500_000, 64));
        [2 * HOUR, 2 * HOUR + SECOND].iter().for_each(|&at| clock.compare(at, reading(36, at)));
        let (truth, mut ticks) = ((2 * HOUR + 5_000_000, 2 * HOUR + 6_000_000), Ticks::default());
        (ticks.global.kernelStart, ticks.global.kernelEnd) =
            (reading(64, truth.0), reading(64, truth.1));
        assert_near(clock.place(&ticks, bounds(2 * HOUR, 2 * HOUR + SECOND)), truth);
    }

    #[test]
    fn without_any_comparison_the_length_still_holds() {
        assert_near(place(36, &[], (500_000, 600_000), bounds(7_000, SECOND)), (7_000, 107_000));
    }
}
