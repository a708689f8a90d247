//! The clocks, in nanoseconds.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::UNIX_EPOCH;
use windows_sys::Win32::System::Performance::{QueryPerformanceCounter, QueryPerformanceFrequency};

const SECOND: u64 = 1_000_000_000;

/// The time on the clock of all our own measurements, which is also the driver's host clock.
#[inline]
pub fn now() -> u64 {
    let mut ticks = 0;
    // SAFETY: `ticks` is writable.
    unsafe { QueryPerformanceCounter(&mut ticks) };
    nanoseconds(ticks as u64, frequency())
}

/// The time since 1970.
pub fn wall_time() -> u64 {
    UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64
}

#[inline]
fn frequency() -> u64 {
    static KNOWN: AtomicU64 = AtomicU64::new(0);
    if KNOWN.load(Relaxed) == 0 {
        let mut frequency = 0;
        // SAFETY: `frequency` is writable.
        unsafe { QueryPerformanceFrequency(&mut frequency) };
        KNOWN.store(frequency as u64, Relaxed);
    }
    KNOWN.load(Relaxed)
}

/// Scales exactly, as the driver does. The usual frequency needs no division.
#[inline]
fn nanoseconds(ticks: u64, frequency: u64) -> u64 {
    const USUAL: u64 = 10_000_000;
    match frequency {
        USUAL => ticks * (SECOND / USUAL),
        _ => ticks / frequency * SECOND + ticks % frequency * SECOND / frequency,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_year_of_ticks_is_scaled_exactly() {
        for frequency in [3_579_545, 10_000_000, 24_000_000, 3_800_000_001] {
            let ticks = frequency * 365 * 86_400 + frequency / 3;
            let exact = u128::from(ticks) * u128::from(SECOND) / u128::from(frequency);
            assert_eq!(u128::from(nanoseconds(ticks, frequency)), exact);
        }
    }
}
