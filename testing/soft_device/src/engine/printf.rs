//! Kernels' `printf`. A kernel whose name begins with `Printf` writes one line when it runs. As in
//! Intel's driver, the line is held until a call of the host's prints it.

use parking_lot::Mutex;
use std::ffi::CStr;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};

/// Each line's kernel, and the handle of the lane that ran it.
static HELD: Mutex<Vec<(&CStr, usize)>> = Mutex::new(Vec::new());
/// Spares the waits of other programs the lock.
static IS_USED: AtomicBool = AtomicBool::new(false);
static PRINTED: AtomicU64 = AtomicU64::new(0);

pub fn is_called_by(kernel: &CStr) -> bool {
    kernel.to_bytes().starts_with(b"Printf")
}

pub(super) fn hold(kernel: &'static CStr, lane: usize) {
    IS_USED.store(true, SeqCst);
    HELD.lock().push((kernel, lane));
}

pub fn print_kernel(kernel: &CStr) {
    print(|line| line.0 == kernel);
}

pub fn print_lane(lane: usize) {
    print(|line| line.1 == lane);
}

fn print(chosen: impl Fn(&(&CStr, usize)) -> bool) {
    if IS_USED.load(SeqCst) {
        let count = HELD.lock().extract_if(.., |line| chosen(line)).count();
        PRINTED.fetch_add(count as u64, SeqCst);
    }
}

pub fn printed() -> u64 {
    PRINTED.load(SeqCst)
}
