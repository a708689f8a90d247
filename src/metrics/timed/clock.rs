//! The metric clock: its wraps undone, and its map to ours.

use crate::clients::Client;
use crate::clock_map::ClockMap;
use crate::driver::metrics::Group;
use crate::error::Result;
use crate::metrics::MetricsError;
use crate::metrics::device::MetricDevice;
use std::sync::Arc;

/// Adds whole periods to times, so that each tile's keep rising.
pub struct Unwrapper {
    pub period: u64,
    latest: Vec<u64>,
}

impl Unwrapper {
    pub fn new(period: u64) -> Self {
        Self { period: period.max(1), latest: Vec::new() }
    }

    /// The first time from `earliest` on at which the clock showed `time`.
    fn first_from(&self, time: u64, earliest: u64) -> u64 {
        let wraps = earliest.saturating_sub(time).div_ceil(self.period);
        wraps.checked_mul(self.period).and_then(|added| added.checked_add(time)).unwrap_or(time)
    }

    fn nearest(&self, time: u64, to: u64) -> u64 {
        self.first_from(time, to.saturating_sub(self.period / 2))
    }

    /// Unwraps a time that is within half a period of `near`, or of the tile's time before. Also
    /// says whether it repeats that one.
    pub fn unwrap(&mut self, tile: usize, time: u64, near: Option<u64>) -> (u64, bool) {
        if self.latest.len() <= tile {
            self.latest.resize(tile + 1, 0);
        }
        let latest = self.latest[tile];
        let time =
            near.map_or_else(|| self.first_from(time, latest), |near| self.nearest(time, near));
        self.latest[tile] = time;
        (time, time == latest)
    }
}

pub struct MetricClock {
    group: Arc<Group>,
    ticks_per_second: Option<u64>,
    pub unwrapper: Unwrapper,
    /// The last comparison: the unwrapped metric time, and ours.
    reading: Option<(u64, u64)>,
    to_host: ClockMap<128>,
}

impl MetricClock {
    pub fn new(device: &MetricDevice, group: &Arc<Group>) -> Self {
        // So that the first samples lie between two readings of the client's clock.
        Client::default().pipeline.clock.compare();
        let rate = group.clock_rate();
        let period = rate.map_or(u64::MAX, |(_, period)| period).min(device.root.wrap_period);
        Self {
            group: group.clone(),
            ticks_per_second: rate.map(|(ticks, _)| ticks),
            unwrapper: Unwrapper::new(period),
            reading: None,
            to_host: ClockMap::default(),
        }
    }

    /// Reads both clocks. Ours tells how many wraps a long pause has hidden.
    pub fn compare(&mut self) {
        let Some(rate) = self.ticks_per_second else { return };
        let Ok((host, ticks)) = self.group.read_clocks() else { return };
        let shown = (u128::from(ticks) * 1_000_000_000 / u128::from(rate)
            % u128::from(self.unwrapper.period)) as u64;
        let time = self.reading.map_or(shown, |(time, then)| {
            self.unwrapper.nearest(shown, time.saturating_add(host - then))
        });
        self.reading = Some((time, host));
        self.to_host.add(time as i64, host as i64);
    }

    /// Like [`Unwrapper::unwrap`], for a time that was read since the comparison before the last.
    pub fn unwrap(&mut self, tile: usize, time: u64) -> (u64, bool) {
        self.unwrapper.unwrap(tile, time, self.reading.map(|(now, _)| now))
    }

    pub fn host_time(&self, time: u64) -> Option<u64> {
        self.reading.map(|_| self.to_host.convert(time as i64) as u64)
    }

    pub fn require_host_time(&mut self, time: u64) -> Result<u64> {
        if self.reading.is_none() {
            self.compare();
        }
        self.host_time(time)
            .ok_or_else(|| MetricsError::lacking("global timestamps of that metric group"))
    }
}

/// Moves the times that are known to the client's clock, by the map that kernel records use.
pub fn to_client_time<'a>(client: &Client, times: impl IntoIterator<Item = &'a mut u64>) {
    let map = client.pipeline.clock.compare();
    times.into_iter().filter(|time| **time != 0).for_each(|time| [*time] = map.convert([*time]));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_tile_rises_through_wraps_on_its_own() {
        let mut times = Unwrapper::new(100);
        let seen = [(0, 90), (1, 95), (0, 10), (0, 10), (1, 99), (0, 5), (1, 1)];
        let unwrapped = seen.map(|(tile, time)| times.unwrap(tile, time, None));
        assert_eq!(unwrapped.map(|(time, _)| time), [90, 95, 110, 110, 99, 205, 101]);
        assert_eq!(unwrapped.iter().position(|(_, repeats)| *repeats), Some(3));
    }

    #[test]
    fn a_reading_of_the_clock_reveals_the_wraps_of_a_pause() {
        let mut times = Unwrapper::new(100);
        assert_eq!(times.unwrap(0, 20, Some(25)).0, 20);
        assert_eq!(times.unwrap(0, 98, Some(703)).0, 698);
        assert_eq!(times.unwrap(0, 4, Some(703)).0, 704);
    }

    #[test]
    fn a_clock_that_never_wraps_is_left_alone() {
        let mut times = Unwrapper::new(u64::MAX);
        assert_eq!([7, 3].map(|time| times.unwrap(0, time, None).0), [7, 3]);
    }
}
