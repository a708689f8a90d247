//! What the operating system says about this process.

#[cfg_attr(unix, path = "linux.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod native;

pub use native::*;

use std::time::{Duration, Instant, UNIX_EPOCH};

/// The default clock of records.
pub extern "C" fn real_clock() -> u64 {
    UNIX_EPOCH.elapsed().expect("it is later than 1970").as_nanos() as u64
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
