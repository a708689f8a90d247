//! Our clock mapped to the client's. All records go through one map, so their order holds.

use crate::client::Clock;
use crate::os;
use crate::timeline::Timeline;
use once_cell::sync::Lazy;
use parking_lot::Mutex;

/// Readings per comparison; the one least disturbed by the scheduler is used.
const TRIES: usize = 4;

type Map = Timeline<128>;

/// The history of the client's clock. Users take a copy, and so convert with no lock held.
static SHARED: Lazy<Mutex<Map>> = Lazy::new(Mutex::default);

#[derive(Default)]
pub struct ClientTime(Map);

impl ClientTime {
    pub fn up_to_date() -> Self {
        let mut time = Self::default();
        time.compare_clocks();
        time
    }

    pub(super) fn change_clock(&mut self, clock: Clock) {
        let mut shared = SHARED.lock();
        clock.install();
        *shared = Map::default();
        drop(shared);
        self.compare_clocks();
    }

    pub(super) fn compare_clocks(&mut self) {
        loop {
            let clock = Clock::current();
            let reading = |_| {
                let (before, theirs, after) = (os::now(), clock.read()?, os::now());
                Some((after - before, before.midpoint(after), theirs))
            };
            let best = (0..TRIES).filter_map(reading).min();
            let mut shared = SHARED.lock();
            // A reading of a clock that was replaced meanwhile does not belong in the new map.
            if clock.is_current() {
                if let Some((_, ours, theirs)) = best {
                    shared.add(ours as i64, theirs as i64);
                }
                self.0 = *shared;
                return;
            }
        }
    }

    /// Converts the times of one record. They keep their order even if the client's clock was set
    /// back between them, and none becomes 0, which would mean unknown.
    #[inline(always)]
    pub fn convert<const N: usize>(&self, mut ascending: [u64; N]) -> [u64; N] {
        let on_their_clock = self.0.converter(ascending[0] as i64);
        let mut previous = (0, 1);
        for time in &mut ascending {
            let ours = *time;
            let mut theirs = on_their_clock(ours as i64).max(0) as u64;
            if theirs <= previous.1 && (theirs < previous.1 || ours > previous.0) {
                theirs =
                    previous.1 + if previous.0 == 0 { 0 } else { ours.saturating_sub(previous.0) };
            }
            (previous, *time) = ((ours, theirs), theirs);
        }
        ascending
    }
}

#[cfg(test)]
#[allow(unsafe_code)]
mod tests {
    use super::*;

    const HOUR: u64 = 3_600_000_000_000;

    #[test]
    fn a_reading_of_a_replaced_clock_is_dropped() {
        extern "C" fn new_clock() -> u64 {
            os::now() + HOUR
        }
        /// Is replaced while it is being read, as by another thread.
        extern "C" fn old_clock() -> u64 {
            // SAFETY: the function is always callable.
            ClientTime::default().change_clock(unsafe { Clock::new(new_clock) });
            os::now() + 100 * HOUR
        }
        // SAFETY: the function is always callable.
        unsafe { Clock::new(old_clock) }.install();
        let (time, now) = (ClientTime::up_to_date(), os::now());
        assert!(time.convert([now])[0].abs_diff(now + HOUR) < HOUR / 2);
    }
}
