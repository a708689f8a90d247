//! Lets a thread of the program wait until a client's full buffers have been handed over.
//!
//! The drain's thread does that work, so no callback runs inside a driver call or under a lock that
//! the waiting thread holds. A callback that needs such a lock only makes the wait give up.

use super::status::Status;
use crate::callbacks;
use crate::demand::{ClientSet, SharedClientSet};
use crate::os::Background;
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
// Unlike parking_lot's, these never take the dynamic linker's lock.
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// A buffer up to this size has room for only a few records.
const SMALL_BUFFER: usize = 16 << 10;
/// A wait gives up when the drain has made no progress for this long.
const PATIENCE: Duration = Duration::from_secs(1);

static WITH_SMALL_BUFFERS: SharedClientSet = SharedClientSet::new();

thread_local!(static IS_DRAIN_THREAD: Cell<bool> = const { Cell::new(false) });

/// Notes the size of the client's latest buffer, or that it will lend no more.
pub(super) fn note_buffer_size(client: ClientSet, bytes: Option<usize>) {
    WITH_SMALL_BUFFERS.set(client, bytes.is_some_and(|bytes| bytes <= SMALL_BUFFER));
}

/// The clients that expect their full buffers by the end of the program's wait.
#[inline]
pub fn with_small_buffers() -> ClientSet {
    WITH_SMALL_BUFFERS.get()
}

pub(super) struct CatchUp {
    requests: Mutex<Requests>,
    served: Condvar,
    /// No thread waits while this is set, so a blocked callback costs the program one timeout.
    gave_up: AtomicBool,
}

struct Requests {
    made: u64,
    served: u64,
}

impl CatchUp {
    pub const fn new() -> Self {
        let requests = Mutex::new(Requests { made: 0, served: 0 });
        Self { requests, served: Condvar::new(), gave_up: AtomicBool::new(false) }
    }

    fn requests(&self) -> MutexGuard<'_, Requests> {
        self.requests.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Lets threads wait again, once the client's callbacks have been seen to return.
    pub fn resume(&self) {
        self.gave_up.store(false, Relaxed);
    }

    /// Whether this thread may wait. A subscriber's callback can run on a drain's thread too.
    pub fn can_wait(status: &Status) -> bool {
        !callbacks::is_inside_callback() && !IS_DRAIN_THREAD.get() && !status.is_stopped()
    }

    /// Returns after a whole sweep that began after this call, or at once with false.
    pub fn wait(&self, status: &Status, thread: &Background) -> bool {
        if !Self::can_wait(status) || !thread.is_running() {
            return false;
        }
        let mut requests = self.requests();
        requests.made += 1;
        let ticket = requests.made;
        thread.wake();
        while requests.served < ticket && !self.gave_up.load(Relaxed) {
            let progress = status.progress();
            let is_waiting = |requests: &mut Requests| requests.served < ticket;
            let woken = self.served.wait_timeout_while(requests, PATIENCE, is_waiting);
            requests = woken.unwrap_or_else(PoisonError::into_inner).0;
            if requests.served < ticket && status.progress() == progress {
                self.gave_up.store(true, Relaxed);
                log::warn!("a buffer callback is blocked, so full buffers may come late");
            }
        }
        true
    }

    /// Runs a round of the drain's thread, which is told whether a thread is waiting for it.
    pub fn serve(&self, round: impl FnOnce(bool)) {
        IS_DRAIN_THREAD.set(true);
        let Requests { made, served } = *self.requests();
        round(made > served);
        if made > served {
            self.requests().served = made;
            self.served.notify_all();
        }
    }
}
