//! An event of the program's: what kind it is, what signals it, and the times that it carries.

use crate::driver::{Driver, EventHandle, Ticks};
use crate::gpu::immediate::lane::Lane;
use crate::gpu::recorded::recording::Recording;
use crate::settings::SETTINGS;
use level_zero_sys::*;
use once_cell::sync::OnceCell;
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::time::Duration;

#[derive(Clone, Copy, PartialEq)]
pub enum EventKind {
    /// It carries no times, so a later command may signal it in the operation's place.
    Plain,
    /// The program wants the operation's own times in it, so it stays on the operation.
    Timestamp { host_visible: bool, surely_ordinary: bool },
    /// It has no pool and we did not see it made; no query tells whether it carries times.
    /// It is treated as plain, and we answer the program's timestamp query ourselves.
    Unknown,
}

impl EventKind {
    pub fn of_pool(flags: ze_event_pool_flags_t, surely_ordinary: bool) -> Self {
        if flags
            & (ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP | ZE_EVENT_POOL_FLAG_KERNEL_MAPPED_TIMESTAMP)
            == 0
        {
            return Self::Plain;
        }
        Self::Timestamp {
            host_visible: flags & ZE_EVENT_POOL_FLAG_HOST_VISIBLE != 0,
            surely_ordinary,
        }
    }

    pub fn of_counter_based(flags: ze_event_counter_based_flags_t) -> Self {
        if flags
            & (ZE_EVENT_COUNTER_BASED_FLAG_DEVICE_TIMESTAMP
                | ZE_EVENT_COUNTER_BASED_FLAG_HOST_TIMESTAMP)
            == 0
        {
            return Self::Plain;
        }
        Self::Timestamp {
            host_visible: flags & ZE_EVENT_COUNTER_BASED_FLAG_HOST_VISIBLE != 0,
            surely_ordinary: false,
        }
    }
}

/// Where to collect once the event is known to be signalled.
#[derive(Clone, Default)]
pub enum Signaller {
    #[default]
    Unknown,
    /// The lane's operations before this ticket.
    Lane(Weak<Lane>, u64),
    /// The lists that this lane has run.
    Runs(Weak<Lane>),
    Recording(Weak<Recording>),
    /// A command that this lane put into a graph.
    Capture(Weak<Lane>),
}

pub struct ProgramEvent {
    pub handle: EventHandle,
    driver: &'static Driver,
    kind: OnceCell<EventKind>,
    /// It is of unknown kind, but the program has been seen to read its times.
    carries_times: AtomicBool,
    signalled_unseen: AtomicBool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    signaller: Signaller,
    /// Counts the commands that have signalled it.
    turn: u64,
    /// The current turn's operation expects to read its times here.
    lent: bool,
    /// Times of earlier turns, read just before they were wiped.
    saved: VecDeque<(u64, Ticks)>,
    /// The current turn's operation's times, if the event itself has those of a later command.
    owed: Option<Ticks>,
}

/// One operation's tie to the event that the program gave it.
pub struct Claim {
    event: Arc<ProgramEvent>,
    turn: u64,
    reads: bool,
}

/// What an operation needs from the program's event.
#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    Nothing,
    ToRead,
    ToAnswer,
}

impl ProgramEvent {
    pub fn new(driver: &'static Driver, handle: EventHandle, kind: Option<EventKind>) -> Arc<Self> {
        let kind = kind.map(OnceCell::with_value).unwrap_or_default();
        Arc::new(Self {
            handle,
            driver,
            kind,
            carries_times: false.into(),
            signalled_unseen: false.into(),
            state: Mutex::default(),
        })
    }

    #[inline]
    pub fn kind(&self, learn: impl FnOnce() -> EventKind) -> EventKind {
        match *self.kind.get_or_init(learn) {
            EventKind::Unknown if self.carries_times.load(Relaxed) => {
                EventKind::Timestamp { host_visible: true, surely_ordinary: false }
            }
            EventKind::Unknown
                if SETTINGS.keep_unknown_events || self.signalled_unseen.load(Relaxed) =>
            {
                EventKind::Timestamp { host_visible: false, surely_ordinary: false }
            }
            kind => kind,
        }
    }

    pub fn carries_times(&self) {
        self.carries_times.store(true, Relaxed);
    }

    pub fn stop_answering(&self) {
        self.signalled_unseen.store(true, Relaxed);
    }

    /// Begins the turn of a command that signals the event.
    pub fn begin_turn(self: &Arc<Self>, signaller: Signaller, need: Need) -> Option<Claim> {
        self.next_turn(need, |previous| *previous = signaller)
    }

    /// The same for a lane's operation. It is usually the same lane as last time.
    #[inline]
    pub fn begin_turn_on(
        self: &Arc<Self>,
        lane: &Arc<Lane>,
        ticket: u64,
        need: Need,
    ) -> Option<Claim> {
        self.next_turn(need, |previous| match previous {
            Signaller::Lane(same, old) if same.as_ptr() == Arc::as_ptr(lane) => *old = ticket,
            _ => *previous = Signaller::Lane(Arc::downgrade(lane), ticket),
        })
    }

    #[inline]
    fn next_turn(
        self: &Arc<Self>,
        need: Need,
        set_signaller: impl FnOnce(&mut Signaller),
    ) -> Option<Claim> {
        let mut state = self.state.lock();
        self.save(&mut state);
        set_signaller(&mut state.signaller);
        (state.lent, state.owed) = (need == Need::ToRead, None);
        state.turn += 1;
        let turn = state.turn;
        drop(state);
        let reads = need == Need::ToRead;
        (need != Need::Nothing).then(|| Claim { event: self.clone(), turn, reads })
    }

    /// Call before anything resets, signals or destroys the event. It is not touched afterwards.
    #[inline]
    pub fn save_times(&self) {
        if self.kind.get() != Some(&EventKind::Plain) {
            self.save(&mut self.state.lock());
        }
    }

    /// For when the event may be gone already.
    pub fn give_up_times(&self) {
        self.state.lock().lent = false;
    }

    #[inline]
    pub fn signaller(&self) -> Signaller {
        self.state.lock().signaller.clone()
    }

    pub fn owed_times(&self) -> Option<Ticks> {
        self.carries_times();
        self.state.lock().owed.filter(|_| !self.signalled_unseen.load(Relaxed))
    }

    #[inline]
    fn save(&self, state: &mut State) {
        if std::mem::take(&mut state.lent)
            && let Some(ticks) = self.read()
        {
            state.saved.push_back((state.turn, ticks));
        }
    }

    fn read(&self) -> Option<Ticks> {
        self.driver
            .wait_for_event(self.handle, Duration::ZERO)
            .then(|| self.driver.ticks(self.handle).ok()?)?
    }
}

impl Claim {
    /// The times in the program's event. They may be those of an earlier or later command.
    pub fn ticks(&self) -> Option<Ticks> {
        if !self.reads {
            return None;
        }
        let state = self.event.state.lock();
        if state.turn == self.turn && state.lent {
            return self.event.read();
        }
        state.saved.iter().find(|(turn, _)| *turn == self.turn).map(|(_, ticks)| *ticks)
    }

    /// Ends the claim, with the operation's times if they are known.
    pub fn settle(self, ticks: Option<Ticks>) {
        let mut state = self.event.state.lock();
        if let Some(index) = state.saved.iter().position(|(turn, _)| *turn == self.turn) {
            state.saved.remove(index);
        }
        if state.turn == self.turn {
            (state.lent, state.owed) = (false, ticks.filter(|_| !self.reads));
        }
    }

    pub fn give_up(&self) {
        self.event.give_up_times();
    }
}
