//! The host's clock, and the GPU's as a function of it.

pub const FREQUENCY_HZ: u32 = 19_200_000;

/// Keeps the two clocks from having the same origin.
const TICKS_AT_BOOT: u64 = 12_345_678;

/// `CLOCK_MONOTONIC_RAW`, in nanoseconds.
pub fn now() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the output is valid.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC_RAW, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// The GPU's timestamp at a time of the host.
pub fn ticks(nanoseconds: u64) -> u64 {
    (u128::from(nanoseconds) * u128::from(FREQUENCY_HZ) / 1_000_000_000) as u64 + TICKS_AT_BOOT
}
