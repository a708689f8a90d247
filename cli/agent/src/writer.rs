//! The thread that keeps the capture file a few milliseconds behind the program, and completes it
//! when a signal ends the process, or the worker cannot.
//!
//! It never calls the driver or the dynamic linker, and shares no lock with the program's Level Zero
//! calls. So it goes on where the worker would wait for a thread that has crashed.

use crate::panics::{guarded, lock};
use crate::recording::Recording;
use crate::{dying, system};
use pti_os::{Background, Pause};
use std::io;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};
use std::time::Duration;

/// The most that `kill -9` costs while the thread gets its turns.
const PERIOD: Duration = Duration::from_millis(10);
const PERIOD_WHILE_PAUSED: Duration = Duration::from_millis(250);

/// How long a dying thread waits for this one.
const PATIENCE: Duration = Duration::from_secs(5);

static THREAD: Background = Background::without_linker("pti-capture");
/// The signal that the capture is to end with, or 0 for an exit. It is [`NO_END`] once that is written.
static SIGNAL: AtomicU32 = AtomicU32::new(NO_END);
const NO_END: u32 = u32::MAX;
/// The operations that were unfinished when the signal came, if the worker could count them.
static UNFINISHED: Mutex<Option<u64>> = Mutex::new(None);
/// Whether the thread is in a long sleep, or about to be.
static IS_IDLE: AtomicBool = AtomicBool::new(false);
static IS_RETIRED: AtomicBool = AtomicBool::new(false);

pub fn start(recording: &'static Recording) -> io::Result<()> {
    THREAD.start(|| tick(recording))
}

pub fn is_running() -> bool {
    THREAD.is_running()
}

/// Brings the thread back to its short period if the recording has resumed.
pub fn follow(recording: &Recording) {
    if recording.is_open() && IS_IDLE.swap(false, SeqCst) {
        THREAD.wake();
    }
}

/// Ends the regular writes, so that none follows the capture's end.
pub fn retire() {
    IS_RETIRED.store(true, SeqCst);
}

pub fn note_unfinished(count: u64) {
    *lock(&UNFINISHED) = Some(count);
}

/// Has the capture completed, and waits for that. The process must be dying. Safe in a signal
/// handler.
pub fn end_capture(signal: u32) {
    SIGNAL.store(signal, SeqCst);
    dying::holds_within(PATIENCE, || {
        // A lock that the thread sleeps on may use up a wake-up.
        THREAD.wake();
        SIGNAL.load(SeqCst) == NO_END || !THREAD.is_running()
    });
}

fn tick(recording: &Recording) -> Pause {
    let signal = SIGNAL.load(SeqCst);
    if signal != NO_END {
        system::unblock_faults();
        let unfinished = lock(&UNFINISHED).take();
        guarded(|| {
            recording.end_by_signal(signal, unfinished, || {
                SIGNAL.store(NO_END, SeqCst);
                dying::wait();
            })
        });
        SIGNAL.store(NO_END, SeqCst);
        recording.avoid_heap(dying::is_dying());
    } else if !IS_RETIRED.load(SeqCst) {
        guarded(|| recording.deliver());
    }
    IS_IDLE.store(true, SeqCst);
    if !recording.is_open() {
        return Pause::For(PERIOD_WHILE_PAUSED);
    }
    IS_IDLE.store(false, SeqCst);
    Pause::For(PERIOD)
}
