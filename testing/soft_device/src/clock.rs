//! The devices' clocks, each a linear function of the host's.

use crate::config::CONFIG;
use crate::system::host_ns;
use parking_lot::Mutex;

const NS_PER_SECOND: u64 = 1_000_000_000;

pub struct Clock {
    origin_ns: u64,
    origin_ticks: u64,
    /// Ticks per nanosecond, times 2^64.
    rate: u128,
    /// A time in which the clock certainly advances.
    pub tick_ns: u64,
    /// The last value of `sample`.
    sampled: Mutex<u64>,
}

impl Clock {
    /// Each device lags the one before by a millisecond, so that mixing up their clocks shows.
    pub fn new(device: u32) -> Self {
        let profile = &CONFIG.profile;
        let ticks_in = |us: u64| (u128::from(us) * u128::from(profile.clock_hz) / 1_000_000) as u64;
        let first = match profile.wrap_after_us {
            Some(us) => ticks_in(us).wrapping_neg(),
            None => 0x0203_1000_0000,
        };
        let nominal = (u128::from(profile.clock_hz) << 64) / u128::from(NS_PER_SECOND);
        let rate = nominal * (1_000_000 + profile.drift_ppm) as u128 / 1_000_000;
        Self {
            origin_ns: host_ns(),
            origin_ticks: first.wrapping_sub(ticks_in(1000 * u64::from(device))),
            rate,
            tick_ns: (1u128 << 64).div_ceil(rate) as u64,
            sampled: Mutex::new(0),
        }
    }

    fn ticks(&self, host_ns: u64) -> u64 {
        let elapsed = u128::from(host_ns.saturating_sub(self.origin_ns));
        self.origin_ticks.wrapping_add(((elapsed * self.rate) >> 64) as u64)
    }

    pub fn global_ticks(&self, host_ns: u64) -> u64 {
        self.ticks(host_ns) & mask(CONFIG.profile.clock_bits)
    }

    pub fn kernel_ticks(&self, host_ns: u64) -> u64 {
        self.ticks(host_ns) & mask(CONFIG.profile.kernel_clock_bits)
    }

    pub fn metric_ticks(&self, host_ns: u64) -> u64 {
        let profile = &CONFIG.profile;
        self.ticks(host_ns).wrapping_mul(profile.metric_ratio()) & mask(profile.metric_bits())
    }

    /// The metric clock in nanoseconds, by its nominal frequency.
    pub fn metric_ns(&self, host_ns: u64) -> u64 {
        let scaled = u128::from(self.metric_ticks(host_ns)) * u128::from(NS_PER_SECOND);
        (scaled / u128::from(CONFIG.profile.metric_hz())) as u64
    }

    /// Host and device time. As in Intel's driver, the latter is extended by those wraps that
    /// successive calls reveal, and no others.
    pub fn sample(&self) -> (u64, u64) {
        let mut sampled = self.sampled.lock();
        let now = host_ns();
        let advance = self.ticks(now).wrapping_sub(*sampled) & mask(CONFIG.profile.clock_bits);
        *sampled = sampled.wrapping_add(advance);
        (now, *sampled & mask(CONFIG.profile.read_clock_bits))
    }
}

fn mask(bits: u32) -> u64 {
    u64::MAX >> (64 - bits)
}
