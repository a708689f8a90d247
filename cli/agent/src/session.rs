//! The tracing of this process, from its first use of Level Zero to its end.

use crate::recording::Recording;
use crate::{dying, early, switch, system};
use pti_trace_request::Request;
use pti_trace_request::control::{Action, Control, Follower};
use std::process;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};

pub const FORKED: &str = "A process that is forked after its parent has started Level Zero cannot \
    be traced. Fork before the first GPU call, or start the workers as new programs.";

/// The recording that the launcher has asked of this process.
pub struct Session {
    pub recording: Recording,
    /// The way by which orders come from another shell, once tracing has started.
    follower: OnceLock<Follower>,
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

fn control() -> Option<Control> {
    Control::open(&request()?.control).ok()
}

/// Takes the last order from another shell, in a process that has no thread to do so.
pub fn obey_order() {
    control().inspect(|control| switch::obey(control.order()));
}

/// Whether the run has been stopped, so that no new capture is wanted.
pub fn has_been_stopped() -> bool {
    switch::is_stopped() || control().is_some_and(|it| it.order().action() == Some(Action::Stop))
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
            (!has_been_stopped()).then_some(())?;
            let recording = Recording::create(request.clone())?.with_switch(switch::is_on);
            system::after_fork(forked);
            Some(Self { recording, follower: OnceLock::new() })
        };
        let _ = OWNER.compare_exchange(0, process::id(), SeqCst, SeqCst);
        is_owner().then(|| SESSION.get_or_init(begin))?.as_ref()
    }

    /// Starts tracing unless that has been tried or refused. Says whether it has started.
    pub fn start(&self) -> bool {
        // With the seat taken first, every order is either seen here or waits for this process.
        let follower = control().map(Control::follow);
        follower.iter().for_each(|follower| switch::obey(follower.order()));
        self.write_early_ranges();
        let is_started = self.recording.start().is_ok();
        if let Some(follower) = follower.filter(|_| is_started) {
            self.follower.get_or_init(|| follower);
        }
        is_started
    }

    fn write_early_ranges(&self) {
        let ranges = early::take();
        if !self.recording.is_sealed() {
            self.recording.output.lock().early_ranges(ranges);
        }
    }

    /// Follows the last order, and brings the file up to date. Gives the time at which the window next opens or closes.
    pub fn catch_up(&self, is_exiting: bool) -> u64 {
        if HAS_FORKED.load(SeqCst) && !self.recording.is_sealed() {
            self.recording.output.explain_if_empty(FORKED);
        }
        if !dying::is_dying() {
            self.write_early_ranges();
        }
        if is_exiting {
            return self.recording.catch_up(true);
        }
        let order = self.follower.get().map(|follower| (follower, follower.order()));
        order.inspect(|&(_, order)| switch::obey(order));
        if switch::is_stopped() {
            self.recording.seal();
        }
        let change = self.recording.catch_up(false);
        order.inspect(|&(follower, order)| follower.confirm(order));
        change
    }
}
