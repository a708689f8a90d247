//! Tells whether the program has a thread left. Ours are known by their description, whichever copy
//! of this crate started them.

use super::thread_list::thread_ids;
use super::threads::{self, has_ended};
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use windows_sys::Win32::System::Threading::{GetExitCodeThread, WaitForSingleObject};

/// The end of the description of each of our threads.
pub const MARK: &str = " (pti-rs)";

/// Whether a thread can end without running its destructors, as it does by `TerminateThread`.
pub const CAN_KILL_THREADS: bool = true;

/// A thread of the program. Listing threads is slow, so that is done only once this one has ended.
#[derive(Clone)]
struct Witness {
    thread: Arc<OwnedHandle>,
    is_ending: bool,
}

static WITNESS: Mutex<Option<Witness>> = Mutex::new(None);
static LAST_EXIT_CODE: AtomicU32 = AtomicU32::new(0);

fn witness() -> MutexGuard<'static, Option<Witness>> {
    WITNESS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Notes that one of our threads has started, or is about to end. Its description tells that here.
pub fn count_ours(_is_running: bool) {}

/// Notes that the calling thread of the program is ending, and may be its last.
pub fn witness_this_thread() {
    let thread = threads::open(threads::thread_id());
    *witness() = thread.map(|thread| Witness { thread: thread.into(), is_ending: true });
}

/// Notes the calling thread unless one is known, so that its exit code is kept if it is killed.
pub fn offer_this_thread() {
    let mut known = witness();
    if known.is_none() {
        let thread = threads::open(threads::thread_id());
        *known = thread.map(|thread| Witness { thread: thread.into(), is_ending: false });
    }
}

/// The code with which the program's last thread ended, as far as we have seen. A process ends with
/// that of its last thread, so ours end with this one.
pub fn last_exit_code() -> u32 {
    /// How long a thread may take from telling us of its end to that end, in milliseconds.
    const PATIENCE: u32 = 1000;
    let last = witness().clone();
    if let Some(Witness { thread, is_ending }) = last {
        // SAFETY: the handle is open.
        unsafe {
            WaitForSingleObject(thread.as_raw_handle(), if is_ending { PATIENCE } else { 0 })
        };
        note_end(&thread);
    }
    LAST_EXIT_CODE.load(SeqCst)
}

pub fn only_ours_are_left() -> bool {
    let last = witness().clone();
    // A thread of ours has no description in its first moment, so each look asks again.
    if last.is_some_and(|it| !note_end(&it.thread) && !is_ours(&it.thread)) {
        return false;
    }
    let Ok(ids) = thread_ids(std::process::id()) else { return false };
    let mut threads = ids.into_iter().filter_map(threads::open);
    let found = threads.find(|thread| !has_ended(thread) && !is_ours(thread));
    found
        .map(|thread| *witness() = Some(Witness { thread: thread.into(), is_ending: false }))
        .is_none()
}

/// The thread of the program that was last seen alive.
pub fn program_thread() -> Option<Arc<OwnedHandle>> {
    witness().as_ref().map(|it| it.thread.clone())
}

/// Keeps the thread's exit code if it has ended, and says whether it has.
fn note_end(thread: &OwnedHandle) -> bool {
    let (has_ended, mut code) = (has_ended(thread), 0);
    // SAFETY: the handle is open, and `code` is writable.
    if has_ended && unsafe { GetExitCodeThread(thread.as_raw_handle(), &mut code) } != 0 {
        LAST_EXIT_CODE.store(code, SeqCst);
    }
    has_ended
}

fn is_ours(thread: &OwnedHandle) -> bool {
    threads::description(thread).is_some_and(|description| description.ends_with(MARK))
}
