//! An event of the program's: what signals it, and where the times are that it stands for.

use super::kind::EventKind;
use super::loan::{LoanResult, Loans, SaveRequest};
use super::substitute::{Substitutes, Swap};
use crate::driver::{CounterValue, Driver, EventHandle, ListHandle, QueueHandle, Ticks};
use crate::gpu::device::{Device, EventPool, Lease, ListInfo};
use once_cell::sync::OnceCell;
use parking_lot::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::time::Duration;

/// Where to collect once the event is known to be signalled.
#[derive(Clone, Copy, Default)]
pub enum Signaller {
    #[default]
    Unknown,
    /// No command that we can follow, and none of an open capture.
    Other,
    /// An immediate list's work before this ticket.
    List(ListHandle, u64),
    Queue(QueueHandle),
    /// A command of a graph. While its capture is open, a list that waits for the event joins it.
    Capture {
        is_open: bool,
    },
}

pub struct ProgramEvent {
    pub handle: EventHandle,
    pub kind: EventKind,
    driver: &'static Driver,
    /// Whether its pool is destroyed. The events of a pool share this.
    pool_is_gone: Option<Arc<AtomicBool>>,
    /// A command that can run at any time reads its times, so it must hold them itself.
    must_stay: AtomicBool,
    /// No command that signals it is known to have been submitted since the host last reset it.
    may_be_reset: AtomicBool,
    /// That of a list which has used it.
    device: OnceCell<&'static Device>,
    /// How many commands of regular lists signal or reset it, and how many of them borrow it.
    pub(super) recorded_uses: AtomicUsize,
    pub(super) recorded_loans: AtomicUsize,
    /// Our event, if this is no event of the program's but an [alias](Self::alias).
    lease: Option<Arc<Lease>>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    signaller: Signaller,
    loans: Loans,
    substitutes: Substitutes,
    alias: Weak<ProgramEvent>,
    /// Whether the program has asked for the times that a graph gave it.
    is_read_after_replay: bool,
    is_gone: bool,
}

/// An operation's right to read its times in the program's event.
pub struct Loan {
    event: Arc<ProgramEvent>,
    number: u64,
    /// Whether no earlier command is yet to signal the event.
    pub is_alone: bool,
}

/// Whether an operation is to borrow the event.
#[derive(Clone, Copy, PartialEq)]
pub enum Borrow {
    No,
    IfAlone,
    Yes,
}

impl ProgramEvent {
    pub(super) fn new(
        driver: &'static Driver,
        handle: EventHandle,
        (kind, pool_is_gone): (EventKind, Option<Arc<AtomicBool>>),
        is_new: bool,
    ) -> Arc<Self> {
        Arc::new(Self::of_kind(driver, handle, (kind, pool_is_gone), is_new))
    }

    fn of_kind(
        driver: &'static Driver,
        handle: EventHandle,
        (kind, pool_is_gone): (EventKind, Option<Arc<AtomicBool>>),
        is_new: bool,
    ) -> Self {
        let (signaller, loans) = match is_new {
            true => (Signaller::Other, Loans::of_new_event()),
            false => Default::default(),
        };
        let (recorded_uses, recorded_loans) = Default::default();
        Self {
            handle,
            kind,
            driver,
            pool_is_gone,
            must_stay: (kind.is_shared && kind.has_times).into(),
            recorded_uses,
            recorded_loans,
            may_be_reset: true.into(),
            device: OnceCell::new(),
            lease: None,
            state: Mutex::new(State { signaller, loans, ..State::default() }),
        }
    }

    /// The substitute that a query in a regular list reads. That list can run again at any time, so
    /// while it exists each new operation signals the alias, and borrows it as a program's event.
    #[inline]
    pub fn alias(&self) -> Option<Arc<Self>> {
        self.must_stay.load(Relaxed).then(|| self.state.lock().alias.upgrade())?
    }

    /// Makes the leased substitute its alias, for as long as the result lives.
    pub(super) fn alias_for(&self, lease: &Arc<Lease>) -> Option<Arc<Self>> {
        self.must_stay.load(Relaxed).then_some(())?;
        let state = &mut *self.state.lock();
        let known = state.alias.upgrade().filter(|alias| alias.handle == lease.event);
        Some(known.unwrap_or_else(|| {
            // A regular list that owns the substitute resets and signals it without regard to loans.
            let is_readable = !self.is_in_recording();
            let kind = EventKind { has_times: true, is_readable, ..EventKind::default() };
            let mut alias = Self::of_kind(self.driver, lease.event, (kind, None), false);
            alias.lease = Some(lease.clone());
            if !alias.is_signalled() {
                alias.state.get_mut().loans.note_signal();
            }
            let alias = Arc::new(alias);
            state.alias = Arc::downgrade(&alias);
            alias
        }))
    }

    /// Like [`Self::signalled`], for an operation that signals its alias.
    pub fn signalled_through(&self, alias: &Self, signaller: Signaller) {
        let state = &mut *self.state.lock();
        state.signaller = signaller;
        self.may_be_reset.store(false, Relaxed);
        alias.lease.iter().for_each(|lease| state.substitutes.restore(lease));
    }

    /// Whether an operation on this list may signal our event, and the next command this one.
    #[inline]
    pub fn can_be_swapped(&self, list: &ListInfo) -> bool {
        self.kind.suits(list) && !self.must_stay.load(Relaxed)
    }

    /// Whether the times that it gets on this list are the operation's alone, and are likely to
    /// last until they are read. `uses_here` are those of the same regular list.
    pub fn is_worth_borrowing(&self, list: &ListInfo, uses_here: usize) -> bool {
        self.kind.is_readable
            && !(self.kind.has_scope && list.device.properties.flushes_for_scope)
            && self.recorded_uses.load(Relaxed) == uses_here
            && self.recorded_loans.load(Relaxed) == 0
            && !self.state.lock().loans.reused_early
    }

    /// Whether a command appended to a regular list now could wipe times that we need.
    pub fn may_be_borrowed(&self) -> bool {
        self.recorded_loans.load(Relaxed) > 0
    }

    /// Whether a command of a regular list, or of a graph's copy, signals or resets it.
    pub fn is_in_recording(&self) -> bool {
        self.recorded_uses.load(Relaxed) > 0
    }

    /// Gives any duty to save the event's times, and any loan. Call before a command that signals
    /// the event is submitted.
    #[inline]
    pub fn before_signal(self: &Arc<Self>, borrow: Borrow) -> (Option<SaveRequest>, Option<Loan>) {
        if !self.kind.is_readable {
            return (None, None);
        }
        let State { loans, is_gone, .. } = &mut *self.state.lock();
        let request = loans.before_command(|| self.read(*is_gone));
        let is_alone = loans.is_quiet();
        let lends = borrow == Borrow::Yes || (borrow == Borrow::IfAlone && is_alone);
        loans.note_signal();
        (request, lends.then(|| Loan { event: self.clone(), number: loans.lend(), is_alone }))
    }

    /// Reads the times of a loan early. Call before a command that signals it is appended to a
    /// regular list or captured. The driver may then tie it to that list, and report it as
    /// unfinished.
    pub fn before_recorded_signal(&self) {
        let State { loans, is_gone, .. } = &mut *self.state.lock();
        loans.read_early(|| self.read(*is_gone));
    }

    /// Gives any duty to save the event's times. Call before a command that resets the event is
    /// submitted.
    pub fn before_reset(&self) -> Option<SaveRequest> {
        let State { loans, is_gone, .. } = &mut *self.state.lock();
        self.kind.is_readable.then(|| loans.before_command(|| self.read(*is_gone)))?
    }

    /// Notes that the driver has accepted a command that signals the event itself.
    pub fn signalled(&self, signaller: Signaller) {
        let mut state = self.state.lock();
        state.signaller = signaller;
        self.may_be_reset.store(false, Relaxed);
        if !matches!(signaller, Signaller::Capture { .. }) {
            state.substitutes.recorded = None;
            state.substitutes.release();
        }
    }

    /// Notes that no open capture signals it.
    pub fn leave_capture(&self) {
        let signaller = &mut self.state.lock().signaller;
        match signaller {
            Signaller::Capture { is_open } => *is_open = false,
            Signaller::Unknown => *signaller = Signaller::Other,
            _ => {}
        }
    }

    pub fn is_in_capture(&self) -> bool {
        matches!(self.signaller(), Signaller::Capture { is_open: true })
    }

    /// Like [`Self::signalled`], for an operation that signals our event. See
    /// [`Substitutes::replace`].
    #[inline(always)]
    pub fn swapped(&self, signaller: Signaller, swap: Swap) -> Option<EventHandle> {
        let mut state = self.state.lock();
        state.signaller = signaller;
        self.may_be_reset.store(false, Relaxed);
        if state.is_gone { None } else { state.substitutes.replace(swap) }
    }

    /// Notes that a graph has run that may have signalled it, or our event for it. If the program
    /// has used it for other work since the capture, it is not one that the graph signals for
    /// outside.
    pub fn replayed(&self, swap: Option<Swap>) -> Option<EventHandle> {
        let state = &mut *self.state.lock();
        if !matches!(state.signaller, Signaller::Capture { .. }) || state.is_gone {
            return None;
        }
        let former = swap.map(|swap| state.substitutes.replace(swap));
        former.unwrap_or_else(|| {
            state.substitutes.release();
            None
        })
    }

    /// Notes which event the last command appended to a regular list signals in its place.
    pub fn set_recorded_substitute(&self, substitute: Option<(EventHandle, Arc<EventPool>)>) {
        self.state.lock().substitutes.recorded = Some(substitute);
    }

    /// Takes over our event, which its operation is done with, if it is still needed.
    #[inline]
    pub fn keep(&self, own: EventHandle) -> bool {
        self.state.lock().substitutes.keep(own)
    }

    pub fn disown(&self, own: EventHandle) {
        self.state.lock().substitutes.disown(own);
    }

    #[inline]
    pub fn signaller(&self) -> Signaller {
        self.state.lock().signaller
    }

    /// Notes that the program's wait for it has succeeded, and gives what signalled it.
    #[inline]
    pub fn waited(&self) -> Signaller {
        let mut state = self.state.lock();
        state.substitutes.print();
        state.signaller
    }

    /// Whether the command that signals it after our event has run. For ordinary events only.
    pub fn was_relayed(&self, own: EventHandle) -> bool {
        let state = &mut *self.state.lock();
        let is_current = state.substitutes.current(|_| None).is_some_and(|(it, _)| it == own);
        !is_current || self.is_gone(state.is_gone) || self.is_signalled()
    }

    #[inline]
    pub fn before_host_reset(&self) {
        let State { loans, substitutes, is_gone, .. } = &mut *self.state.lock();
        loans.before_host_reset(|| self.read(*is_gone));
        self.may_be_reset.store(true, Relaxed);
        // The driver refuses to reset a counter-based event.
        if self.kind.counter.is_none() {
            substitutes.release();
        }
    }

    pub fn before_host_signal(&self) {
        let State { loans, substitutes, is_gone, .. } = &mut *self.state.lock();
        loans.end(|| self.read(*is_gone));
        if self.kind.counter.is_none() {
            substitutes.release();
        }
    }

    pub(super) fn before_destroy(&self) {
        let State { loans, substitutes, is_gone, .. } = &mut *self.state.lock();
        loans.end(|| self.read(*is_gone));
        substitutes.release();
        *is_gone = true;
    }

    pub fn is_read_after_replay(&self) -> bool {
        self.state.lock().is_read_after_replay
    }

    pub fn is_alive(&self) -> bool {
        !self.is_gone(self.state.lock().is_gone)
    }

    /// The times that the program would have found in it, had it stayed on the operation.
    /// `own_start` is the start that the driver has just given for it.
    pub fn substitute_times(&self, own_start: Option<u64>) -> Option<(Ticks, &'static Device)> {
        let mut state = self.state.lock();
        state.is_read_after_replay |= matches!(state.signaller, Signaller::Capture { .. });
        state.substitutes.times(|pool| self.identity(pool), own_start)
    }

    /// Our event that a query on the device is to read in its place, if any.
    pub(super) fn lease_for_query(&self, is_recorded: bool) -> Option<Arc<Lease>> {
        let substitutes = &mut self.state.lock().substitutes;
        let (own, pool) =
            substitutes.recorded.clone().filter(|_| is_recorded).unwrap_or_else(|| {
                substitutes
                    .current(|pool| self.identity(pool))
                    .map(|(own, pool)| (own, pool.clone()))
            })?;
        Some(substitutes.lease(own, &pool))
    }

    /// Where the times of its last signal are: in a leased substitute, or else in itself. `None` if
    /// the host has reset it since.
    pub(in crate::gpu) fn last_times(&self) -> Option<Option<Arc<Lease>>> {
        let is_reset = self.may_be_reset.load(Relaxed);
        (!is_reset && self.is_alive()).then(|| self.lease_for_query(false))
    }

    pub(super) fn set_must_stay(&self) {
        self.must_stay.fetch_or(self.kind.counter.is_none(), Relaxed);
    }

    /// Readies the event for a time in which no signal is seen. See [`Substitutes::park`].
    pub(super) fn park(&self) -> bool {
        let state = &mut *self.state.lock();
        let has_times = self.kind.has_times && !self.is_gone(state.is_gone);
        state.substitutes.park(has_times, |pool| self.identity(pool))
            && state.alias.strong_count() == 0
    }

    /// Forgets what a command that passes unseen may change.
    pub(super) fn forget_signals(&self) {
        let mut state = self.state.lock();
        (state.signaller, state.loans) = Default::default();
        self.may_be_reset.store(true, Relaxed);
    }

    pub(super) fn has_substitute(&self) -> bool {
        self.state.lock().substitutes.has_current()
    }

    pub(super) fn forget_context(&self) {
        self.state.lock().substitutes.forget_context();
    }

    fn identity(&self, pool: &EventPool) -> Option<CounterValue> {
        let has_one = self.kind.counter.is_some() || self.kind.may_be_counter;
        has_one.then(|| pool.device.extensions.counter_value(self.handle))?
    }

    fn is_gone(&self, is_destroyed: bool) -> bool {
        is_destroyed
            || self.pool_is_gone.as_ref().is_some_and(|gone| gone.load(Relaxed))
            || self.lease.as_ref().is_some_and(|lease| lease.pool.is_closed())
    }

    /// Whether the driver has made it counter-based, and the host has reset it since. It then counts
    /// as signalled, but a query of its times spins for seconds.
    fn is_empty_counter(&self) -> bool {
        let device = self.device.get().filter(|_| self.may_be_reset.load(Relaxed));
        device.map(|device| &device.extensions).is_some_and(|driver| {
            driver.counter_flags(self.handle).is_some_and(|flags| flags != 0)
                && driver.counter_value(self.handle).is_none_or(|(value, _)| value == 0)
        })
    }

    /// Notes a device that it is used on, whose driver can be asked about it.
    #[inline]
    pub fn use_on(&self, device: &'static Device) {
        self.device.get_or_init(|| device);
    }

    fn is_signalled(&self) -> bool {
        self.driver.wait_for_event(self.handle, Duration::ZERO)
    }

    /// Reads its times if it is signalled. The driver may have made it counter-based, and then
    /// spins on a query that comes too soon.
    fn read(&self, is_destroyed: bool) -> Option<Ticks> {
        (!self.is_gone(is_destroyed) && self.is_signalled() && !self.is_empty_counter())
            .then(|| self.driver.ticks(self.handle).ok()?)?
    }
}

impl Loan {
    pub fn read(&self) -> LoanResult {
        let state = self.event.state.lock();
        state.loans.read(self.number, || self.event.read(state.is_gone))
    }

    pub fn is_being_saved(&self) -> bool {
        matches!(self.event.state.lock().loans.read(self.number, || None), LoanResult::Saving)
    }

    /// Ends the loan unread, when the event may be gone unseen with its context.
    pub fn give_up(&self) {
        self.event.state.lock().loans.end(|| None);
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        self.event.state.lock().loans.give_back(self.number);
    }
}
