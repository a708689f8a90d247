//! The tracing of this process, from its first use of Level Zero to its end.

use crate::recording::Recording;
use pti_trace_request::Request;
use std::process;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};

pub const FORKED: &str = "A process that is forked after its parent has started Level Zero cannot \
    be traced. Fork before the first GPU call, or start the workers as new programs.";

/// The recording that the launcher has asked of this process.
pub struct Session {
    pub recording: Recording,
}

/// The process that the session belongs to. A forked child has its memory, but not its threads.
static OWNER: AtomicU32 = AtomicU32::new(0);
static HAS_FORKED: AtomicBool = AtomicBool::new(false);

/// What the launcher has asked for, or `None` in a process that no launcher has started.
pub fn request() -> Option<&'static Arc<Request>> {
    static REQUEST: OnceLock<Option<Arc<Request>>> = OnceLock::new();
    REQUEST.get_or_init(|| Request::read(|name| std::env::var_os(name)).map(Arc::new)).as_ref()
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
            let recording = Recording::create(request.clone())?;
            // SAFETY: the handler is never unloaded.
            unsafe { libc::pthread_atfork(None, Some(forked), None) };
            Some(Self { recording })
        };
        let _ = OWNER.compare_exchange(0, process::id(), SeqCst, SeqCst);
        is_owner().then(|| SESSION.get_or_init(begin))?.as_ref()
    }

    /// Brings the file up to date. Gives the time at which the window next opens or closes.
    pub fn catch_up(&self, is_exiting: bool) -> u64 {
        if HAS_FORKED.load(SeqCst) {
            self.recording.output.explain_if_empty(FORKED);
        }
        self.recording.catch_up(is_exiting)
    }
}
