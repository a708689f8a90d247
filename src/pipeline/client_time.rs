//! Our clock mapped to the client's. All records go through one map, so their order holds.

use crate::client::Clock;
use crate::os;
use crate::timeline::Timeline;

/// Readings per comparison; the one least disturbed by the scheduler is used.
const TRIES: usize = 4;

#[derive(Default)]
pub struct ClientTime(Timeline<128>);

impl ClientTime {
    pub fn compare_clocks(&mut self) {
        let clock = Clock::current();
        let reading = |_| {
            let (before, theirs, after) = (os::now(), clock.read()?, os::now());
            Some((after - before, before.midpoint(after), theirs))
        };
        if let Some((_, ours, theirs)) = (0..TRIES).filter_map(reading).min() {
            self.0.add(ours as i64, theirs as i64);
        }
    }

    /// Converts the times of one record. They keep their order even if the client's clock was set
    /// back between them, and none becomes 0, which would mean unknown.
    #[inline]
    pub fn convert<const N: usize>(&self, ascending: [u64; N]) -> [u64; N] {
        let mut previous = (0, 1);
        ascending.map(|ours| {
            let mut theirs = self.0.convert(ours as i64).max(0) as u64;
            if theirs < previous.1 || (theirs == previous.1 && ours > previous.0) {
                theirs =
                    previous.1 + if previous.0 == 0 { 0 } else { ours.saturating_sub(previous.0) };
            }
            previous = (ours, theirs);
            theirs
        })
    }
}
