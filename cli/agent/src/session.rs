//! The tracing of this process, from its first use of Level Zero or PTI to its end.

use crate::recorder::Recorder;
use crate::tracing::{self, Tracing};
use crate::translate::Translator;
use crate::{devices, interpose, worker};
use pti_abi::{LIBRARY_NAME, Pti};
use pti_capture::{End, Record};
use pti_trace_request::{Request, now};
use std::cell::Cell;
use std::ops::{Deref, DerefMut};
use std::process;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

const FORKED: &str = "A process that is forked after its parent has started Level Zero cannot be \
    traced. Fork before the first GPU call, or start the workers as new programs.";

pub struct Session {
    pub request: &'static Request,
    /// Held while the library is called.
    stage: Mutex<Stage>,
    /// The buffer callbacks take this, so it is never held around a call that may run them.
    translator: Mutex<Translator>,
    pti: OnceLock<Result<Pti, String>>,
    /// The program has set a clock, on which records would not fit ours.
    has_foreign_clock: AtomicBool,
}

enum Stage {
    Waiting,
    Tracing(Tracing),
    /// Tracing failed to start, or the program has a profiler of its own.
    Over,
}

static SESSION: OnceLock<Option<Session>> = OnceLock::new();
/// The process that the session belongs to. A forked child has its memory, but not its threads.
static OWNER: AtomicU32 = AtomicU32::new(0);
static HAS_FORKED: AtomicBool = AtomicBool::new(false);

/// Safe in a signal handler.
pub fn is_owner() -> bool {
    let owner = OWNER.load(SeqCst);
    owner != 0 && owner == process::id()
}

/// Runs `work` on the session, which begins if it has not. Does nothing in a forked child, or
/// inside another such call.
fn with<R>(work: impl FnOnce(&'static Session) -> R) -> Option<R> {
    thread_local!(static INSIDE: Cell<bool> = const { Cell::new(false) });
    let request = crate::request()?;
    let _ = OWNER.compare_exchange(0, process::id(), SeqCst, SeqCst);
    if !is_owner() || INSIDE.replace(true) {
        return None;
    }
    let result = SESSION.get_or_init(|| Session::begin(request)).as_ref().map(|session| {
        let result = work(session);
        session.recorder().flush();
        result
    });
    INSIDE.set(false);
    result
}

pub fn current() -> Option<&'static Session> {
    SESSION.get()?.as_ref()
}

/// The program's `zeInit` or `zeInitDrivers` has given this result.
pub fn level_zero_started(result: u32) {
    with(|session| {
        if result != 0 {
            session.recorder().explain_if_empty(&format!(
                "The program could not start Level Zero (error {result:#x}). `pti-trace doctor` \
                 says why."
            ));
        }
        // The caller may be a constructor, whose end the thread that holds the stage is waiting for.
        if worker::is_started() {
            return;
        }
        if result != 0 {
            // There is no thread yet to do it when the process ends.
            return session.mark_end();
        }
        let mut stage = lock(&session.stage);
        if matches!(*stage, Stage::Waiting) {
            let start = |pti| Tracing::start(session, pti).map_err(|failure| failure.to_string());
            *stage = session.pti().and_then(start).map(Stage::Tracing).unwrap_or_else(|reason| {
                session.recorder().warn(&format!("Tracing failed to start: {reason}"));
                Stage::Over
            });
            worker::start(session);
        }
    });
    if !is_owner() {
        report_forked_child();
    }
}

fn report_forked_child() {
    static REPORTED_BY: AtomicU32 = AtomicU32::new(0);
    if REPORTED_BY.swap(process::id(), SeqCst) != process::id()
        && let Some(mut recorder) = crate::request().and_then(Recorder::create)
    {
        recorder.warn(FORKED);
        recorder.write(Record::End(End { time: now(), unfinished: 0 }));
        recorder.flush();
    }
}

/// The program is about to call this `ptiViewSetCallbacks`. A library has room for one client, and
/// the program's comes first. Says whether we can read its buffers.
pub fn give_way(set_callbacks: usize) -> bool {
    let give_way = |session: &'static Session| {
        session.stand_down();
        let file = interpose::file_of(set_callbacks).to_string_lossy();
        let own = session.loaded_pti().and_then(|pti| pti.ptiViewSetCallbacks);
        // A client of the older ABI gets other layouts, and is recognised by its callback.
        let is_readable = own
            .is_some_and(|own| tracer_behind(own as usize) == tracer_behind(set_callbacks))
            && !interpose::defines(c"libpti_view.so.0", c"ptiVersion");
        if !is_readable {
            session.recorder().warn(&format!(
                "The program started a profiler of its own on {file}, and the trace ends there. \
                 Switch that profiler off to trace it all."
            ));
        } else if !session.has_foreign_clock.load(SeqCst) {
            session.recorder().warn(
                "The program started a profiler of its own. From there on, the trace has only the \
                 records that this profiler took.",
            );
        }
        is_readable
    };
    with(give_way).unwrap_or(false)
}

/// The program is about to set the clock of the records.
pub fn give_way_to_clock() {
    with(|session| {
        session.stand_down();
        session.has_foreign_clock.store(true, SeqCst);
        session.recorder().warn(
            "The program started a profiler with a clock of its own, and the trace ends there. \
             Switch that profiler off to trace it all.",
        );
    });
}

pub fn name_devices() {
    with(|session| {
        if session.recorder().device_names.is_empty() {
            let names = devices::names();
            session.recorder().device_names = names;
        }
    });
}

/// # Safety
/// The buffer must hold `used` bytes of records from the session's library.
pub unsafe fn record(buffer: *mut u8, used: usize) {
    if let Some(session) = current()
        && let Some(Ok(pti)) = session.pti.get()
        && !session.has_foreign_clock.load(SeqCst)
    {
        // SAFETY: the caller's duty.
        unsafe { lock(&session.translator).buffer(pti, buffer, used) };
        worker::advance();
    }
}

impl Session {
    fn begin(request: &'static Request) -> Option<Self> {
        extern "C" fn forked() {
            HAS_FORKED.store(true, SeqCst);
        }
        let recorder = Recorder::create(request)?;
        // SAFETY: the handler is never unloaded.
        unsafe { libc::pthread_atfork(None, Some(forked), None) };
        Some(Self {
            request,
            stage: Mutex::new(Stage::Waiting),
            translator: Mutex::new(Translator::new(recorder, request)),
            pti: OnceLock::new(),
            has_foreign_clock: AtomicBool::new(false),
        })
    }

    pub fn recorder(&self) -> LockedRecorder<'_> {
        LockedRecorder(lock(&self.translator))
    }

    /// The copy of our library that the process has, since SYCL reports to that one, or else the
    /// launcher's.
    fn pti(&self) -> Result<&Pti, String> {
        let open = || {
            let file =
                if has_our_library() { LIBRARY_NAME.as_ref() } else { &*self.request.library };
            // SAFETY: it is our library, which changes the environment in a way that threads survive.
            unsafe { Pti::open(file) }.map_err(|error| error.to_string())
        };
        self.pti.get_or_init(open).as_ref().map_err(String::clone)
    }

    /// The same, without loading it.
    fn loaded_pti(&self) -> Option<&Pti> {
        (self.pti.get().is_some() || has_our_library()).then(|| self.pti().ok())?
    }

    fn stand_down(&'static self) {
        let mut stage = lock(&self.stage);
        if let Stage::Tracing(tracing) = std::mem::replace(&mut *stage, Stage::Over) {
            tracing.stand_down();
        }
        worker::start(self);
    }

    /// Brings the file up to date. Gives the time at which the window next opens or closes.
    pub fn catch_up(&self, is_exiting: bool) -> u64 {
        let mut stage = lock(&self.stage);
        if let Stage::Tracing(tracing) = &mut *stage {
            if is_exiting {
                tracing.stop_counters();
            } else {
                tracing.follow_window();
            }
            tracing.flush();
        }
        if let Some(Ok(pti)) = self.pti.get() {
            tracing::record_losses(self, pti);
        }
        if HAS_FORKED.load(SeqCst) {
            self.recorder().explain_if_empty(FORKED);
        }
        let is_writable = self.recorder().flush();
        let Stage::Tracing(tracing) = &mut *stage else { return u64::MAX };
        if !is_writable && !is_exiting {
            tracing.close();
        }
        tracing.next_change()
    }

    pub fn mark_end(&self) {
        lock(&self.translator).explain_filter();
        let mut unfinished = 0;
        if let Some(Ok(pti)) = self.pti.get() {
            // SAFETY: the count is writable.
            unsafe { pti.ptixViewGetUnfinishedOperations(&mut unfinished) };
        }
        let mut recorder = self.recorder();
        recorder.write(Record::End(End { time: now(), unfinished }));
        recorder.flush();
    }
}

/// The standard library's mutex, since waiting for it never takes the dynamic linker's lock.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub struct LockedRecorder<'a>(MutexGuard<'a, Translator>);

impl Deref for LockedRecorder<'_> {
    type Target = Recorder;

    fn deref(&self) -> &Recorder {
        &self.0.recorder
    }
}

impl DerefMut for LockedRecorder<'_> {
    fn deref_mut(&mut self) -> &mut Recorder {
        &mut self.0.recorder
    }
}

/// Tells copies of our library apart by the address of their version, and sees through the wheel's
/// `libpti_view.so`, which only forwards. None for Intel's.
fn tracer_behind(function: usize) -> Option<usize> {
    let version = interpose::find_in(interpose::file_of(function), c"ptixVersionString");
    // SAFETY: that is its type, and null is None.
    let version: Option<extern "C" fn() -> usize> = unsafe { std::mem::transmute(version) };
    version.map(|version| version())
}

fn has_our_library() -> bool {
    interpose::defines(c"libpti_view.so.1", c"ptixVersionString")
}
