//! Lets a process complete its capture before another one terminates it.
//!
//! `TerminateProcess` tells its target nothing. So a process with something to lose has two named
//! events, and a thread that listens. The terminating process sets one, and waits for the other.

use super::jobs;
use crate::{dying, worker};
use pti_os::{Background, Pause};
use pti_trace_request::system::Event;
use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::process;
use std::sync::OnceLock;
use std::time::Duration;
use windows_sys::Win32::System::Threading::{
    OpenProcess, PROCESS_SYNCHRONIZE, WaitForSingleObject,
};

/// The number of `SIGTERM` in a capture, which is Linux's.
const TOLD_TO_END: u32 = 15;

/// How long either side waits for the other.
const PATIENCE: Duration = Duration::from_secs(3);

/// How often the listener looks whether the program has a thread left.
const PERIOD: Duration = Duration::from_millis(250);

struct Events {
    warned: Event,
    ready: Event,
}

impl Events {
    fn of(pid: u32, get: fn(&str) -> Option<Event>) -> Option<Self> {
        let get = |name| get(&format!("{pid}.{name}"));
        Some(Self { warned: get("warned")?, ready: get("ready")? })
    }
}

/// Has this process listen for a warning from now on.
pub fn listen() {
    static THREAD: Background = Background::without_linker("pti-listener");
    static EVENTS: OnceLock<Option<Events>> = OnceLock::new();
    if let Some(events) = EVENTS.get_or_init(|| Events::of(process::id(), Event::create)) {
        let _ = THREAD.start(|| {
            if events.warned.is_set_within(PERIOD) {
                prepare_to_end(events);
            }
            Pause::For(Duration::ZERO)
        });
    }
}

/// Completes the captures that end with this process. If the end does not come, they go on.
fn prepare_to_end(events: &Events) {
    let dependants = Warning::give(jobs::dependants());
    let has_capture = worker::complete_capture(TOLD_TO_END);
    dependants.await_captures();
    events.ready.set();
    dying::holds_within(PATIENCE, || !events.warned.is_set());
    events.warned.reset();
    events.ready.reset();
    dependants.withdraw();
    if has_capture {
        dying::cancel();
    }
}

/// The processes that have been told of their end.
pub struct Warning(Vec<(Events, OwnedHandle)>);

impl Warning {
    /// Tells those of the processes that listen.
    pub fn give(pids: impl IntoIterator<Item = u32>) -> Self {
        let warn = |pid| {
            let events = Events::of(pid, Event::open)?;
            // SAFETY: the handle is new, or null.
            let process =
                unsafe { HandleOrNull::from_raw_handle(OpenProcess(PROCESS_SYNCHRONIZE, 0, pid)) };
            let process = process.try_into().ok()?;
            events.warned.set();
            Some((events, process))
        };
        Self(pids.into_iter().filter_map(warn).collect())
    }

    /// Waits until each is ready or has ended, but not for ever: one may be suspended.
    pub fn await_captures(&self) {
        let is_over = |(events, process): &(Events, OwnedHandle)| {
            // SAFETY: the handle is open.
            events.ready.is_set() || unsafe { WaitForSingleObject(process.as_raw_handle(), 0) } == 0
        };
        dying::holds_within(PATIENCE, || self.0.iter().all(is_over));
    }

    /// Lets them go on.
    pub fn withdraw(self) {
        self.0.iter().for_each(|(events, _)| events.warned.reset());
    }
}
