//! Keeps a change of the active metric groups apart from submissions.
//!
//! Intel's driver has a map of each device's active groups. An activation changes it, and each
//! execution of lists begins by walking it. Neither takes a lock.

use crate::abi::api_tables::level_zero_id::*;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread::sleep;
use std::time::{Duration, Instant};

/// A call that has lasted this long is past the walk. It may be waiting for the device, and the
/// device for the thread that wants to activate, so that thread goes ahead.
const LONGEST_WALK: Duration = Duration::from_millis(250);
const PAUSE: Duration = Duration::from_micros(50);

static SUBMISSIONS: AtomicUsize = AtomicUsize::new(0);
static ACTIVATIONS: AtomicUsize = AtomicUsize::new(0);

/// Whether the call with that API id walks the active groups.
#[inline(always)]
pub const fn submits(api: u32) -> bool {
    api == zeCommandQueueExecuteCommandLists
        || api == zeCommandListImmediateAppendCommandListsExp
        || api == zeCommandListImmediateAppendCommandListsWithParameters
        || api == zeCommandListAppendGraphExt
}

/// Waits for any activation to end, and holds back the next until [`end_submission`]. Nothing but
/// the driver's call may come between the two.
pub fn begin_submission() {
    loop {
        SUBMISSIONS.fetch_add(1, SeqCst);
        if ACTIVATIONS.load(SeqCst) == 0 {
            return;
        }
        end_submission();
        while ACTIVATIONS.load(SeqCst) > 0 {
            sleep(PAUSE);
        }
    }
}

pub fn end_submission() {
    SUBMISSIONS.fetch_sub(1, SeqCst);
}

/// Makes a driver call of our own that walks the active groups.
pub fn submitting<R>(call: impl FnOnce() -> R) -> R {
    begin_submission();
    let result = call();
    end_submission();
    result
}

/// Makes a driver call that changes the active groups.
pub(super) fn activating<R>(call: impl FnOnce() -> R) -> R {
    ACTIVATIONS.fetch_add(1, SeqCst);
    let start = Instant::now();
    while SUBMISSIONS.load(SeqCst) > 0 && start.elapsed() < LONGEST_WALK {
        sleep(PAUSE);
    }
    let result = call();
    ACTIVATIONS.fetch_sub(1, SeqCst);
    result
}
