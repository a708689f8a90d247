//! The agent's thread. It writes the capture ten times a second, so that a crash costs little.
//!
//! A thread that ends the process also leaves the work to it: that thread may be in a signal
//! handler, with a lock of the library or the allocator in its hand.

use crate::session::{self, Session};
use crate::{guarded, last_thread};
use pti_trace_request::now;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Once, OnceLock};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};
use std::{mem, ptr};

const PERIOD: Duration = Duration::from_millis(100);

/// How long the end of the process waits for a thread that is getting nowhere.
const PATIENCE: Duration = Duration::from_secs(5);

static THREAD: OnceLock<Thread> = OnceLock::new();
static ASKED: AtomicU64 = AtomicU64::new(0);
static ANSWERED: AtomicU64 = AtomicU64::new(0);
static PROGRESS: AtomicU64 = AtomicU64::new(0);
static WANTS_END: AtomicBool = AtomicBool::new(false);
/// The driver may be taken down at any moment, so the thread works only while it is waited for.
static EXITING: AtomicBool = AtomicBool::new(false);

/// Call after Level Zero has started, so that the exit handler runs before the driver's.
pub fn start(session: &'static Session) {
    static START: Once = Once::new();
    unsafe extern "C" {
        fn __cxa_at_quick_exit(handler: extern "C" fn(), library: *const ()) -> i32;
    }
    extern "C" fn exiting() {
        EXITING.store(true, SeqCst);
        wait_for_turn();
    }
    START.call_once(|| match spawn_without_signals(move || work(session)) {
        // SAFETY: the handlers are never unloaded.
        Ok(thread) => unsafe {
            THREAD.get_or_init(|| thread);
            libc::atexit(exiting);
            __cxa_at_quick_exit(finish, ptr::null());
        },
        Err(error) => session.recorder().warn(&format!(
            "The last records are missing, because no thread could be started: {error}"
        )),
    });
}

pub fn is_started() -> bool {
    THREAD.get().is_some()
}

/// Completes the capture. If the process goes on, as after a failed `exec`, so does the capture.
pub extern "C" fn finish() {
    if session::is_owner() {
        WANTS_END.store(true, SeqCst);
        wait_for_turn();
    }
}

/// Shows a waiting thread that records are being written.
pub fn advance() {
    PROGRESS.fetch_add(1, SeqCst);
}

fn wait_for_turn() {
    let Some(worker) = THREAD.get().filter(|_| session::is_owner()) else { return };
    let ticket = ASKED.fetch_add(1, SeqCst) + 1;
    worker.unpark();
    let (mut progress, mut since) = (PROGRESS.load(SeqCst), Instant::now());
    while ANSWERED.load(SeqCst) < ticket && since.elapsed() < PATIENCE {
        thread::sleep(Duration::from_micros(200));
        if mem::replace(&mut progress, PROGRESS.load(SeqCst)) != progress {
            since = Instant::now();
        }
    }
}

fn work(session: &Session) {
    loop {
        let (asked, is_exiting) = (ASKED.load(SeqCst), EXITING.load(SeqCst));
        let mut pause = PERIOD;
        if !is_exiting || asked > ANSWERED.load(SeqCst) {
            guarded(|| {
                let wants_end = asked > ANSWERED.load(SeqCst) && WANTS_END.swap(false, SeqCst);
                let change = session.catch_up(is_exiting);
                if wants_end {
                    session.mark_end();
                }
                last_thread::exit_if_only_ours_are_left();
                pause = pause.min(Duration::from_nanos(change.saturating_sub(now())));
            });
        }
        ANSWERED.store(asked, SeqCst);
        // A lock that this thread slept on may have used up the wake-up.
        if ASKED.load(SeqCst) == asked {
            thread::park_timeout(pause);
        }
    }
}

fn spawn_without_signals(work: impl FnOnce() + Send + 'static) -> std::io::Result<Thread> {
    // SAFETY: both sets are plain data, and the caller's mask is put back.
    unsafe {
        let [mut every_signal, mut mask] = mem::zeroed::<[libc::sigset_t; 2]>();
        libc::sigfillset(&mut every_signal);
        libc::pthread_sigmask(libc::SIG_BLOCK, &every_signal, &mut mask);
        let handle = thread::Builder::new().name("pti-trace".into()).spawn(work);
        libc::pthread_sigmask(libc::SIG_SETMASK, &mask, ptr::null_mut());
        handle.map(|handle| handle.thread().clone())
    }
}
