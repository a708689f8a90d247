//! Lets a thread of the program wait until the full buffers have been handed over.
//!
//! The drain's thread does that work, so no callback runs inside a driver call or under a lock that
//! the waiting thread holds. A callback that needs such a lock only makes the wait give up.

use super::worker;
use crate::client;
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
// Unlike parking_lot's, these never take the dynamic linker's lock.
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// A buffer up to this size has room for only a few records.
const SMALL_BUFFER: usize = 16 << 10;
/// A wait gives up when the drain has made no progress for this long.
const PATIENCE: Duration = Duration::from_secs(1);

struct Requests {
    made: u64,
    served: u64,
}

static REQUESTS: Mutex<Requests> = Mutex::new(Requests { made: 0, served: 0 });
static SERVED: Condvar = Condvar::new();
static BUFFERS_ARE_SMALL: AtomicBool = AtomicBool::new(false);
/// No thread waits while this is set, so a blocked callback costs the program one timeout.
static GAVE_UP: AtomicBool = AtomicBool::new(false);

thread_local!(static IS_DRAIN_THREAD: Cell<bool> = const { Cell::new(false) });

fn requests() -> MutexGuard<'static, Requests> {
    REQUESTS.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn note_buffer_size(bytes: usize) {
    BUFFERS_ARE_SMALL.store(bytes <= SMALL_BUFFER, Relaxed);
}

#[inline]
pub fn has_small_buffers() -> bool {
    BUFFERS_ARE_SMALL.load(Relaxed)
}

/// The client's callbacks have been seen to return.
pub(super) fn resume() {
    GAVE_UP.store(false, Relaxed);
}

/// For the end of a successful wait of the program's. Call it with no lock held.
#[inline]
pub fn after_wait() {
    if has_small_buffers() && can_wait() {
        wait();
    }
}

/// A subscriber's callback may run on the drain's thread too.
#[cold]
pub(super) fn can_wait() -> bool {
    !client::is_inside_callback() && !IS_DRAIN_THREAD.get() && !worker::is_stopped()
}

/// Returns after a whole sweep that began after this call.
#[cold]
pub(super) fn wait() {
    let mut requests = requests();
    requests.made += 1;
    let ticket = requests.made;
    worker::wake();
    while requests.served < ticket && !GAVE_UP.load(Relaxed) {
        let progress = worker::progress();
        let is_waiting = |requests: &mut Requests| requests.served < ticket;
        let woken = SERVED.wait_timeout_while(requests, PATIENCE, is_waiting);
        requests = woken.unwrap_or_else(PoisonError::into_inner).0;
        if requests.served < ticket && worker::progress() == progress {
            GAVE_UP.store(true, Relaxed);
            log::warn!("a buffer callback is blocked, so full buffers may come late");
        }
    }
}

/// Runs a round of the drain's thread, which is told whether a thread is waiting for it.
pub(super) fn serve(round: impl FnOnce(bool)) {
    IS_DRAIN_THREAD.set(true);
    let Requests { made, served } = *requests();
    round(made > served);
    if made > served {
        requests().served = made;
        SERVED.notify_all();
    }
}
