//! What the operating system says about this process.

use std::time::{Duration, Instant};

fn clock(id: libc::clockid_t) -> u64 {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the output is valid.
    unsafe { libc::clock_gettime(id, &mut now) };
    now.tv_sec as u64 * 1_000_000_000 + now.tv_nsec as u64
}

/// The clock of the device's ground truth.
pub extern "C" fn raw_clock() -> u64 {
    clock(libc::CLOCK_MONOTONIC_RAW)
}

/// The default clock of records.
pub extern "C" fn real_clock() -> u64 {
    clock(libc::CLOCK_REALTIME)
}

pub fn thread_id() -> u32 {
    // SAFETY: it has no preconditions.
    unsafe { libc::gettid() as u32 }
}

pub fn resident_bytes() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").expect("Linux has this file");
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).expect("and this line");
    line.trim_end_matches("kB").trim().parse::<u64>().expect("in kilobytes") * 1024
}

/// What `malloc` has handed out and not got back.
pub fn heap_bytes() -> u64 {
    // SAFETY: it has no preconditions.
    let heap = unsafe { libc::mallinfo2() };
    (heap.uordblks + heap.hblkhd) as u64
}

/// Waits for something that another thread does. The case's timeout bounds it.
pub fn wait_until(condition: impl Fn() -> bool) {
    while !condition() {
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// Waits for a condition for at most `limit`, and tells whether it came true.
pub fn wait_at_most(limit: Duration, mut condition: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while !condition() {
        if start.elapsed() > limit {
            return false;
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    true
}

/// Runs `work` on a new thread, to its end.
pub fn on_new_thread<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| scope.spawn(work).join().expect("the thread does not panic"))
}
