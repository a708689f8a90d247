//! Our clock mapped to the client's. All records go through one map, so their order holds.

use crate::callbacks::Clock;
use crate::clock_map::ClockMap;
use crate::os;
use crossbeam_utils::atomic::AtomicCell;
use parking_lot::Mutex;

/// Readings per comparison; the one least disturbed by the scheduler is used.
const TRIES: usize = 4;

/// A client's clock, and the history of its comparisons with ours.
pub struct ClientClock {
    clock: AtomicCell<Clock>,
    /// Users take a copy, and so convert with no lock held.
    history: Mutex<Option<Box<ClientTime>>>,
}

impl ClientClock {
    pub const fn new() -> Self {
        Self { clock: AtomicCell::new(Clock::REAL_TIME), history: Mutex::new(None) }
    }

    /// `None` if the client's function threw.
    pub fn now(&self) -> Option<u64> {
        self.clock.load().read()
    }

    pub(super) fn is_locked(&self) -> bool {
        self.history.is_locked()
    }

    pub(super) fn replace(&self, clock: Clock) {
        let mut history = self.history.lock();
        self.clock.store(clock);
        *history = None;
    }

    /// Compares the clocks once more, and gives the map so far.
    pub fn compare(&self) -> ClientTime {
        loop {
            let clock = self.clock.load();
            let reading = |_| {
                let (before, theirs, after) = (os::now(), clock.read()?, os::now());
                Some((after - before, before.midpoint(after), theirs))
            };
            let best = (0..TRIES).filter_map(reading).min();
            let mut history = self.history.lock();
            // A reading of a clock that was replaced meanwhile does not belong in the new map.
            if clock == self.clock.load() {
                let history = history.get_or_insert_default();
                best.inspect(|&(_, ours, theirs)| history.0.add(ours as i64, theirs as i64));
                return **history;
            }
        }
    }
}

/// The map from our clock to a client's.
#[derive(Clone, Copy, Default)]
pub struct ClientTime(ClockMap<128>);

impl ClientTime {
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
        static CLOCK: ClientClock = ClientClock::new();
        fn install(function: extern "C" fn() -> u64) {
            // SAFETY: the function is always callable.
            CLOCK.replace(unsafe { Clock::new(function as usize, 0) });
        }
        extern "C" fn new_clock() -> u64 {
            os::now() + HOUR
        }
        /// Is replaced while it is being read, as by another thread.
        extern "C" fn old_clock() -> u64 {
            install(new_clock);
            os::now() + 100 * HOUR
        }
        install(old_clock);
        let (time, now) = (CLOCK.compare(), os::now());
        assert!(time.convert([now])[0].abs_diff(now + HOUR) < HOUR / 2);
    }
}
