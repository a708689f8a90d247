//! The clocks, in nanoseconds.

/// The time on the clock of all our own measurements, which is also the driver's host clock.
#[inline]
pub fn now() -> u64 {
    read_clock(libc::CLOCK_MONOTONIC_RAW)
}

/// The time since 1970.
pub fn wall_time() -> u64 {
    read_clock(libc::CLOCK_REALTIME)
}

#[inline]
fn read_clock(clock: libc::clockid_t) -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is writable.
    unsafe { libc::clock_gettime(clock, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}
