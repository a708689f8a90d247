//! The tracing of this process, from its first use of Level Zero to its end.

use crate::client::Client;
use crate::output::Output;
use crate::panics::lock;
use crate::tracing::Tracing;
use crate::{devices, library};
use pti_abi::Pti;
use pti_trace_request::Request;
use std::error::Error;
use std::process;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};
use std::sync::{Mutex, OnceLock};

pub const FORKED: &str = "A process that is forked after its parent has started Level Zero cannot \
    be traced. Fork before the first GPU call, or start the workers as new programs.";

/// This process's capture, and the tracing that fills it.
pub struct Session {
    request: &'static Request,
    pub output: Output,
    /// Held while the library is called.
    stage: Mutex<Stage>,
}

enum Stage {
    Waiting,
    Tracing(Tracing),
    /// Tracing failed to start, or another PTI library came first.
    Refused,
}

/// The process that the session belongs to. A forked child has its memory, but not its threads.
static OWNER: AtomicU32 = AtomicU32::new(0);
static HAS_FORKED: AtomicBool = AtomicBool::new(false);

/// What the launcher has asked for, or `None` in a process that no launcher has started.
pub fn request() -> Option<&'static Request> {
    static REQUEST: OnceLock<Option<Request>> = OnceLock::new();
    REQUEST.get_or_init(|| Request::read(|name| std::env::var_os(name))).as_ref()
}

/// Whether the session is this process's own. Safe in a signal handler.
pub fn is_owner() -> bool {
    OWNER.load(SeqCst) == process::id()
}

impl Session {
    /// The session, which begins if it has not. A child that was forked after that has none.
    pub fn get() -> Option<&'static Self> {
        static SESSION: OnceLock<Option<Session>> = OnceLock::new();
        extern "C" fn forked() {
            HAS_FORKED.store(true, SeqCst);
        }
        let request = request()?;
        let begin = || {
            let output = Output::create(request)?;
            // SAFETY: the handler is never unloaded.
            unsafe { libc::pthread_atfork(None, Some(forked), None) };
            Some(Self { request, output, stage: Mutex::new(Stage::Waiting) })
        };
        let _ = OWNER.compare_exchange(0, process::id(), SeqCst, SeqCst);
        is_owner().then(|| SESSION.get_or_init(begin))?.as_ref()
    }

    /// Starts tracing unless that has been tried or refused. Says whether it has started.
    pub fn start(&'static self) -> bool {
        let mut stage = lock(&self.stage);
        if matches!(*stage, Stage::Waiting) {
            *stage = self.open().map(Stage::Tracing).unwrap_or_else(|reason| {
                self.output.warn(&format!("Tracing failed to start: {reason}"));
                Stage::Refused
            });
        }
        matches!(*stage, Stage::Tracing(_))
    }

    fn open(&'static self) -> Result<Tracing, Box<dyn Error>> {
        // SAFETY: it is our library, which changes the environment in a way that threads survive.
        let pti = unsafe { Pti::open(library::ours(self.request)) }?;
        let client = Client::open(pti, &self.output)?;
        let names = devices::names();
        self.output.lock().recorder.device_names = names;
        Ok(Tracing::start(client, self.request))
    }

    /// Ends the tracing for good, or keeps it from starting.
    pub fn stop(&self) {
        match &mut *lock(&self.stage) {
            Stage::Tracing(tracing) => {
                tracing.close_window();
                tracing.flush();
            }
            stage => *stage = Stage::Refused,
        }
    }

    /// Brings the file up to date. Gives the time at which the window next opens or closes.
    pub fn catch_up(&self, is_exiting: bool) -> u64 {
        let Stage::Tracing(tracing) = &mut *lock(&self.stage) else { return u64::MAX };
        if is_exiting {
            tracing.stop_counters();
        } else {
            tracing.follow_window();
        }
        tracing.flush();
        if HAS_FORKED.load(SeqCst) {
            self.output.explain_if_empty(FORKED);
        }
        if !self.output.flush() && !is_exiting {
            tracing.close_window();
        }
        tracing.next_change()
    }

    /// Marks the capture as complete up to here.
    pub fn mark_end(&self) {
        let unfinished = match &*lock(&self.stage) {
            Stage::Tracing(tracing) => tracing.client.unfinished_operations(),
            _ => 0,
        };
        let mut translator = self.output.lock();
        translator.explain_filter();
        translator.recorder.end(unfinished);
    }
}
