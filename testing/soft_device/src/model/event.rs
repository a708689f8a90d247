//! Events. An ordinary one is a fixed place in its pool. A counter-based one refers to the last
//! command that was appended to signal it, so signalling it again leaves earlier waits alone.

use super::{Context, Graph, List, Position, Ref};
use crate::config::CONFIG;
use crate::counters::Monitor;
use crate::engine::{self, Completion, Signal, Times, UNWRITTEN, printf};
use crate::failure::{Outcome, misuse, valid};
use crate::system::host_ns;
use level_zero_sys::*;
use parking_lot::{Mutex, MutexGuard};
use std::ffi::CStr;
use std::sync::{Arc, OnceLock};

/// How long Intel's driver spins on timestamps that have not been written.
const SPIN_NS: u64 = 5_000_000_000;
/// What a signalled ordinary event holds in Intel's driver.
const SIGNALLED: u64 = 2;
const IMMEDIATE: u32 = ZE_EVENT_COUNTER_BASED_FLAG_IMMEDIATE;
const NON_IMMEDIATE: u32 = ZE_EVENT_COUNTER_BASED_FLAG_NON_IMMEDIATE;

/// The kinds of list that may signal a counter-based event with these flags.
pub fn list_kinds(flags: u32) -> u32 {
    (flags & (IMMEDIATE | NON_IMMEDIATE)).max(IMMEDIATE)
}

pub struct EventPool {
    pub context: Ref<Context>,
    pub flags: ze_event_pool_flags_t,
    /// 0 for ordinary events.
    pub list_kinds: u32,
    pub places: Box<[OnceLock<Arc<Completion>>]>,
}

impl EventPool {
    pub fn retire(&self) {
        for place in self.places.iter().filter_map(OnceLock::get) {
            if !engine::has_let_go(|| place.is_unused()) {
                misuse("an event pool is destroyed while the device still uses one of its events");
            }
            place.change_owners(|_| 0);
        }
    }
}

pub struct Event {
    pub context: Ref<Context>,
    pub pool: Option<Ref<EventPool>>,
    pub timed: bool,
    /// It may be used outside the graph that captured it.
    pub graph_external: bool,
    pub signal_scope: ze_event_scope_flags_t,
    pub wait_scope: ze_event_scope_flags_t,
    /// Its place in the pool, unless it was created counter-based.
    place: Option<Arc<Completion>>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// 0 while the event is ordinary.
    list_kinds: u32,
    /// An ordinary event that an in-order immediate list would make counter-based.
    convertible: bool,
    /// What a counter-based event refers to. Without it, it counts as complete.
    counter: Option<Arc<Completion>>,
    /// Where in its list that command is.
    position: Position,
    captured: Option<Captured>,
    /// The immediate list that last submitted it. Intel's driver writes to that list when the event
    /// is next reset or found complete.
    submitter: Option<Ref<List>>,
    /// The kernel whose `printf` the next successful wait prints.
    printing: Option<&'static CStr>,
    /// The streamer or metric tracer that notifies through it.
    stream: Option<(&'static Monitor, usize)>,
}

/// The capture that last recorded a signal of an event.
#[derive(Clone, Copy)]
pub struct Captured {
    pub graph: Ref<Graph>,
    pub list: Ref<List>,
}

/// The kind of list that a command is bound for, and its place there.
#[derive(Clone, Copy)]
pub struct Target {
    pub context: Ref<Context>,
    pub in_order: bool,
    pub immediate: bool,
    pub copy_only: bool,
    pub position: Position,
}

impl Event {
    pub fn in_pool(pool: Ref<EventPool>, desc: &ze_event_desc_t) -> Outcome<Self> {
        let place = pool.places.get(desc.index as usize).ok_or(ZE_RESULT_ERROR_INVALID_ARGUMENT)?;
        let place = (pool.list_kinds == 0).then(|| place.get_or_init(Arc::default).clone());
        if let Some(place) = &place {
            place.reset();
            place.change_owners(|owners| owners + 1);
        }
        let timestamps =
            ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP | ZE_EVENT_POOL_FLAG_KERNEL_MAPPED_TIMESTAMP;
        let convertible = CONFIG.profile.converts_events && place.is_some();
        Ok(Self {
            context: pool.context,
            pool: Some(pool),
            timed: pool.flags & timestamps != 0,
            graph_external: false,
            signal_scope: desc.signal,
            wait_scope: desc.wait,
            place,
            state: State { list_kinds: pool.list_kinds, convertible, ..State::default() }.into(),
        })
    }

    pub fn without_pool(
        context: Ref<Context>,
        desc: &ze_event_counter_based_desc_t,
    ) -> Outcome<Self> {
        let timestamps = desc.flags
            & (ZE_EVENT_COUNTER_BASED_FLAG_DEVICE_TIMESTAMP
                | ZE_EVENT_COUNTER_BASED_FLAG_HOST_TIMESTAMP);
        valid(timestamps == 0 || desc.flags & ZE_EVENT_COUNTER_BASED_FLAG_IPC == 0)?;
        valid(timestamps.count_ones() < 2 || CONFIG.profile.traps)?;
        Ok(Self {
            context,
            pool: None,
            timed: timestamps != 0,
            graph_external: desc.flags & ZE_EVENT_COUNTER_BASED_FLAG_GRAPH_EXTERNAL != 0,
            signal_scope: desc.signal,
            wait_scope: desc.wait,
            place: None,
            state: State { list_kinds: list_kinds(desc.flags), ..State::default() }.into(),
        })
    }

    pub fn retire(&self) {
        let Some(place) = &self.place else { return };
        if !engine::has_let_go(|| place.is_unused()) {
            misuse("an event is destroyed while the device still uses it");
        }
        place.change_owners(|owners| owners.saturating_sub(1));
    }

    fn state(&self) -> MutexGuard<'_, State> {
        if self.pool.is_some_and(|pool| !pool.is_live()) {
            misuse("an event is used after its pool was destroyed");
        }
        self.state.lock()
    }

    fn completion<'a>(&'a self, state: &'a State) -> Option<&'a Arc<Completion>> {
        if state.list_kinds == 0 { self.place.as_ref() } else { state.counter.as_ref() }
    }

    /// What it refers to now. `None` for a counter-based event that nothing has signalled.
    pub fn current(&self) -> Option<Arc<Completion>> {
        self.completion(&self.state()).cloned()
    }

    pub fn list_kinds(&self) -> u32 {
        self.state().list_kinds
    }

    pub fn position(&self) -> Outcome<Position> {
        let state = self.state();
        let completion = self.completion(&state).ok_or(ZE_RESULT_ERROR_INVALID_ARGUMENT)?;
        if state.list_kinds != 0 {
            return Ok(state.position);
        }
        valid(!self.timed)?;
        Ok(Position { address: Arc::as_ptr(completion) as u64, value: SIGNALLED })
    }

    pub fn captured(&self) -> Option<Captured> {
        self.state().captured.filter(|captured| captured.graph.is_live())
    }

    pub fn set_captured(&self, captured: Option<Captured>) {
        self.state.lock().captured = captured;
    }

    pub fn note_submission(&self, list: Ref<List>) {
        if CONFIG.profile.traps {
            self.state().submitter = Some(list);
        }
    }

    fn leave_submitter(&self) {
        let submitter = CONFIG.profile.traps.then(|| self.state().submitter.take());
        if submitter.flatten().is_some_and(|list| !list.is_live()) {
            misuse("an event is read or reset after the list that submitted it was destroyed");
        }
    }

    pub fn print_at_wait(&self, kernel: &'static CStr) {
        self.state().printing = Some(kernel);
    }

    pub fn synchronize(&self, timeout_ns: u64) -> Outcome {
        self.wait(timeout_ns)?;
        self.state().printing.take().into_iter().for_each(printf::print_kernel);
        if CONFIG.profile.flushes && self.list_kinds() != 0 {
            return self.wait_for_engine(timeout_ns);
        }
        Ok(())
    }

    /// The flush that follows a wait on a counter-based event queues behind all that has been
    /// submitted, and Intel's driver waits for it with no regard to the timeout.
    fn wait_for_engine(&self, timeout_ns: u64) -> Outcome {
        let Some(lane) = self.current().and_then(|counter| counter.signaller()) else {
            return Ok(());
        };
        match engine::wait(&lane.ticket(), if timeout_ns == 0 { SPIN_NS } else { u64::MAX }) {
            Err(ZE_RESULT_NOT_READY) => {
                misuse("a wait with no timeout blocked for 5 s on work that follows its event")
            }
            outcome => outcome,
        }
    }

    fn wait(&self, timeout_ns: u64) -> Outcome {
        self.wait_for_signal(timeout_ns).inspect(|()| self.leave_submitter())
    }

    fn wait_for_signal(&self, timeout_ns: u64) -> Outcome {
        let state = self.state();
        let (completion, stream) = (self.completion(&state).cloned(), state.stream);
        drop(state);
        let Some(completion) = completion else { return engine::alive() };
        let Some((monitor, stream)) = stream else { return engine::wait(&*completion, timeout_ns) };
        // No thread runs a streamer's timer, so whoever waits for it does.
        let deadline_ns = host_ns().saturating_add(timeout_ns);
        loop {
            let (due_in_ns, left_ns) =
                (monitor.poll(stream), deadline_ns.saturating_sub(host_ns()));
            match engine::wait_idly(&*completion, due_in_ns.min(left_ns)) {
                Err(ZE_RESULT_NOT_READY) if left_ns > 0 => {}
                outcome => return outcome,
            }
        }
    }

    /// Makes it a stream's notification event, and gives the place to signal.
    pub fn follow(&self, monitor: &'static Monitor, stream: usize) -> Option<Arc<Completion>> {
        self.state().stream = Some((monitor, stream));
        self.place.clone()
    }

    pub fn status(&self) -> Outcome {
        if !(CONFIG.profile.traps && self.timed && self.list_kinds() != 0) {
            return self.wait(0);
        }
        match self.wait(SPIN_NS) {
            Err(ZE_RESULT_NOT_READY) => misuse(
                "a query blocked for 5 s on an unfinished counter-based timestamp event, as it \
                 does in Intel's driver",
            ),
            outcome => outcome,
        }
    }

    /// Like Intel's driver, this succeeds with nonsense for an event that has no times.
    pub fn timestamps(&self) -> Outcome<ze_kernel_timestamp_result_t> {
        engine::alive()?;
        if CONFIG.profile.traps {
            self.status()?;
        }
        let state = self.state();
        let Some(completion) = self.completion(&state) else {
            if CONFIG.profile.traps && state.convertible {
                misuse(
                    "Intel's driver blocks for 5 s on the times of a converted event after its reset",
                );
            }
            return Ok(UNWRITTEN);
        };
        let timestamps = completion.timestamps().ok_or(ZE_RESULT_NOT_READY)?;
        if CONFIG.profile.traps && !self.timed {
            misuse("Intel's driver blocks for 5 s when asked for the times of an untimed event");
        }
        Ok(timestamps)
    }

    pub fn times(&self) -> Option<Times> {
        self.current()?.times()
    }

    pub fn signal_from_host(&self) -> Outcome {
        let Some(place) = self.place.as_ref().filter(|_| self.list_kinds() == 0) else {
            return refuse("a counter-based event is signalled by the host");
        };
        place.signal_from_host();
        engine::unblocked();
        Ok(())
    }

    /// A converted event stays counter-based, and so counts as complete afterwards.
    pub fn reset_from_host(&self) -> Outcome {
        let Some(place) = &self.place else {
            return refuse("a counter-based event is reset by the host");
        };
        self.leave_submitter();
        self.state().counter = None;
        place.reset();
        Ok(())
    }

    /// Makes it ordinary for good, and gives the place that an appended reset clears.
    pub fn bind_reset(&self) -> Outcome<Arc<Completion>> {
        let place = self.place.clone().ok_or(ZE_RESULT_ERROR_INVALID_ARGUMENT)?;
        let mut state = self.state();
        *state = State { submitter: state.submitter, printing: state.printing, ..State::default() };
        Ok(place)
    }

    /// A regular list's wait makes a timestamp pool event ordinary for good. If it was converted,
    /// the wait is then for a place that its last signal does not write.
    pub fn unconvert_if_timed(&self) {
        if self.timed && self.place.is_some() {
            let mut state = self.state();
            (state.list_kinds, state.convertible, state.counter) = (0, false, None);
        }
    }

    /// Lets a counter-based event refer to a command that was bound earlier.
    pub fn refer_to(&self, counter: Arc<Completion>, position: Position) {
        let mut state = self.state();
        (state.counter, state.position) = (Some(counter), position);
    }

    pub fn was_created_counter_based(&self) -> bool {
        self.place.is_none()
    }
}

impl Ref<Event> {
    /// Intel's driver checks the kind of list only if the command `is_work`, or if the event is
    /// timed or needs a flush.
    pub fn bind_signal(self, target: Target, is_work: bool) -> Outcome<Signal> {
        if self.context != target.context {
            misuse("a list signals an event of another context");
        }
        let mut state = self.state();
        if self.place.is_none() {
            let kind = if target.immediate { IMMEDIATE } else { NON_IMMEDIATE };
            let for_host = self.signal_scope & ZE_EVENT_SCOPE_FLAG_HOST != 0;
            let is_checked = is_work || self.timed || CONFIG.profile.flushes && for_host;
            valid(target.in_order && (!is_checked || state.list_kinds & kind != 0))?;
        } else {
            state.convertible &= target.in_order && target.immediate;
            state.list_kinds = if state.convertible { IMMEDIATE } else { 0 };
        }
        if target.immediate && !CONFIG.profile.traps {
            state.captured = None;
        }
        state.position = target.position;
        let counted = state.list_kinds != 0;
        let completion = match (&self.place, &mut state.counter) {
            (Some(place), _) if !counted => place.clone(),
            (_, Some(counter)) => {
                Completion::renew(counter);
                counter.clone()
            }
            (_, none) => none.insert(Arc::default()).clone(),
        };
        let needs_flush = is_work && !target.copy_only && !counted && self.signal_scope != 0;
        let flushes = CONFIG.profile.flushes && needs_flush;
        Ok(Signal { completion, counted, timed: self.timed, flushes, event: self.address() })
    }
}

/// A mistake that Intel's driver answers with a code which callers tend to ignore.
fn refuse(what: &str) -> Outcome {
    if CONFIG.profile.traps { Err(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE) } else { misuse(what) }
}
