//! The agent's main thread. Ten times a second it flushes the library, which also finds the
//! operations that nobody has waited for.
//!
//! A thread that ends the process also leaves the work to it: that thread may be in a signal
//! handler, with a lock of the library or the allocator in its hand.

use crate::panics::guarded;
use crate::session::{self, Session};
use crate::system::{self, ThreadClock};
use crate::{dying, writer};
use pti_os::{Background, Pause};
use pti_trace_request::now;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Once, OnceLock};
use std::time::{Duration, Instant};

const PERIOD: Duration = Duration::from_millis(100);

/// How long the end of the process waits for a thread that is getting nowhere.
const PATIENCE: Duration = Duration::from_secs(5);

/// How long it waits if the thread may need a lock that the waiting one holds: after a fatal
/// signal, or while the thread does not run at all.
const PATIENCE_WITH_LOCK: Duration = Duration::from_secs(1);

static THREAD: Background = Background::new("pti-trace");
static CLOCK: ThreadClock = ThreadClock::new();
static SESSION: OnceLock<&Session> = OnceLock::new();
/// How many ticks have been asked for, and how many of those are done.
static ASKED: AtomicU64 = AtomicU64::new(0);
static ANSWERED: AtomicU64 = AtomicU64::new(0);
static WANTS_END: AtomicBool = AtomicBool::new(false);
/// Set at exit. The driver may then go at any moment, so the thread works only when waited for.
static EXITING: AtomicBool = AtomicBool::new(false);

/// Starts the thread, and the writer. Level Zero must have started, so that our exit handler runs before its own.
pub fn start(session: &'static Session) {
    static START: Once = Once::new();
    let start_both = || writer::start(&session.recording).and(THREAD.start(|| tick(session)));
    START.call_once(|| match start_both() {
        Ok(()) => {
            SESSION.get_or_init(|| session);
            pti_os::at_exit(exiting);
            system::at_unseen_exit(finish);
        }
        Err(error) => session.recording.output.warn(&format!(
            "The last records are missing, because no thread could be started: {error}"
        )),
    });
}

pub fn is_started() -> bool {
    SESSION.get().is_some()
}

/// The session, if the thread has been started in this very process, and the system has not killed it.
pub fn own_session() -> Option<&'static Session> {
    SESSION.get().copied().filter(|_| session::is_owner() && !pti_os::is_shutting_down())
}

/// Switches the views on the calling thread. That may be running a constructor, whose end this thread
/// is waiting for. The change is then left to this one.
pub fn follow_switch(session: &Session) {
    if !EXITING.load(SeqCst) {
        dying::holds_within(PATIENCE, || session.recording.try_follow_switch());
        writer::follow(&session.recording);
        if session.recording.samples_stalls() {
            THREAD.wake();
        }
    }
}

/// Has the agent's threads write all that a dying process has, and says whether it has a capture.
/// This thread may hold any lock, so it only waits, and not for ever. Safe in a signal handler.
pub fn complete_capture(signal: u32) -> bool {
    let session = own_session().filter(|session| !session.recording.is_sealed());
    let Some(session) = session else { return false };
    dying::begin();
    session.recording.avoid_heap(true);
    let ticket = ASKED.fetch_add(1, SeqCst) + 1;
    THREAD.wake();
    dying::holds_within(PATIENCE_WITH_LOCK, || ANSWERED.load(SeqCst) >= ticket);
    writer::end_capture(signal);
    true
}

/// Flushes the library of a process that has begun to exit, and ends the regular work.
pub extern "C" fn exiting() {
    EXITING.store(true, SeqCst);
    writer::retire();
    wait_for_tick();
}

/// Completes the capture. If the process goes on, as after a failed `exec`, so does the capture.
pub extern "C" fn finish() {
    if pti_os::is_shutting_down() {
        return finish_alone();
    }
    let Some(session) = own_session() else { return };
    WANTS_END.store(true, SeqCst);
    if !wait_for_tick() && !session.recording.is_sealed() {
        dying::begin();
        session.recording.avoid_heap(true);
        writer::end_capture(0);
        dying::cancel();
    }
}

/// Completes the capture on the process's last thread, if ours have ended by themselves. Any that
/// were killed may have held a lock.
fn finish_alone() {
    let Some(session) = SESSION.get() else { return };
    guarded(|| {
        session.recording.count_work_in_shutdown();
        if !THREAD.is_running() && !writer::is_running() {
            session.recording.deliver();
            session.recording.mark_end();
        }
    });
}

/// Asks the thread for a tick, and waits for its end while it gets on. Says whether it has ended.
fn wait_for_tick() -> bool {
    /// The thread's processor time when a wait was last given up.
    static STUCK_AT: AtomicU64 = AtomicU64::new(u64::MAX);
    let Some(session) = own_session() else { return true };
    system::take_pending_signal();
    let ticket = ASKED.fetch_add(1, SeqCst) + 1;
    THREAD.wake();
    let (mut capture, mut processor) = (Progress::new(), Progress::new());
    while ANSWERED.load(SeqCst) < ticket {
        // It has ended if the program's threads have, and then the last runs the exit handlers.
        if !THREAD.is_running() && system::uncancelled(|| THREAD.start(|| tick(session))).is_err() {
            break;
        }
        let used = CLOCK.processor_time();
        if (used != 0 && STUCK_AT.load(SeqCst) == used)
            || capture.halted_for(session.recording.output.progress()) > PATIENCE
            || processor.halted_for(used) > PATIENCE_WITH_LOCK
        {
            STUCK_AT.store(used, SeqCst);
            break;
        }
        system::nap();
    }
    // Without us, a signal that has come would already have ended the process.
    dying::wait();
    ANSWERED.load(SeqCst) >= ticket
}

/// A number that grows while work is being done, and when it last did.
struct Progress(u64, Instant);

impl Progress {
    fn new() -> Self {
        Self(0, Instant::now())
    }

    fn halted_for(&mut self, number: u64) -> Duration {
        if number != self.0 {
            *self = Self(number, Instant::now());
        }
        self.1.elapsed()
    }
}

/// One round of the thread.
fn tick(session: &Session) -> Pause {
    let (asked, is_exiting) = (ASKED.load(SeqCst), EXITING.load(SeqCst));
    let mut pause = PERIOD;
    CLOCK.follow_this_thread();
    if dying::is_dying() {
        system::unblock_faults();
    }
    if !is_exiting || asked > ANSWERED.load(SeqCst) {
        guarded(|| {
            let wants_end = asked > ANSWERED.load(SeqCst) && WANTS_END.swap(false, SeqCst);
            let change = session.catch_up(is_exiting);
            writer::follow(&session.recording);
            if dying::is_dying() {
                writer::note_unfinished(session.recording.unfinished_operations());
            } else if wants_end {
                session.recording.mark_end();
            }
            pause = pause.min(Duration::from_nanos(change.saturating_sub(now())));
        });
    }
    ANSWERED.store(asked, SeqCst);
    // A lock that this thread slept on may have used up the wake-up.
    Pause::For(if ASKED.load(SeqCst) == asked { pause } else { Duration::ZERO })
}
