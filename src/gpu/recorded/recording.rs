//! A regular list or a graph: operations that are appended once and may run any number of times.

use super::handover::{Handover, Plan};
use super::runs::{Run, Runs};
use crate::driver::{EventHandle, ListHandle};
use crate::filter::Views;
use crate::gpu::immediate::in_flight::Depth;
use crate::gpu::immediate::lane::Lane;
use crate::gpu::objects::program_event::{Need, ProgramEvent, Signaller};
use crate::gpu::objects::site::{PATIENCE, Site};
use crate::gpu::timing::probe::{Pending, Probe};
use crate::gpu::timing::stock::{MOST_EVENTS, Shortage};
use crate::pipeline::event::{Operation, Origin};
use crate::{loss, os};
use parking_lot::{Mutex, MutexGuard};
use std::collections::VecDeque;
use std::sync::Arc;

pub struct Recording {
    pub site: Site,
    pub is_graph: bool,
    state: Mutex<State>,
}

/// An operation as each execution repeats it.
pub struct Template {
    pub operation: Operation,
    pub probe: Probe,
    pub program_event: Option<(Arc<ProgramEvent>, Need)>,
    pub command_id: Option<u64>,
}

/// The program has asked for the id of the command that it will append next.
#[derive(Clone, Copy, Default)]
pub struct MutableCommand {
    pub id: Option<u64>,
    /// Nothing may come between the id and its command, so this barrier went before both.
    pub before: Option<EventHandle>,
    pub signal_may_change: bool,
}

/// Our events once no execution is being followed.
#[derive(Clone, Copy, Default, PartialEq)]
enum Rest {
    #[default]
    Reset,
    Signalled,
    /// An execution that nobody follows may be signalling them.
    Unknown,
}

#[derive(Default)]
struct State {
    templates: Vec<Template>,
    /// Operations that run but cannot be timed.
    gaps: Vec<(Views, loss::Reason)>,
    next_command: Option<MutableCommand>,
    /// All of ours in the list but the tail; sorted from the close on.
    events: Vec<EventHandle>,
    /// Signalled by a last barrier. Without it, executions cannot be told apart.
    tail: Option<EventHandle>,
    closed: bool,
    left_to_twin: bool,
    waited_in_vain: bool,
    /// Clones of the list that still exist.
    clones: usize,
    /// An append failed in a way that leaves our events in doubt.
    broken: bool,
    rest: Rest,
    runs: Runs,
}

/// An execution that is about to be submitted.
pub struct Prepared {
    /// To be submitted just before it.
    pub handover: Option<ListHandle>,
    run: Option<u64>,
    /// Why its operations get no records.
    untimed: Option<loss::Reason>,
    rest_if_refused: Rest,
    views: Views,
}

impl Template {
    /// With its view off too, if the program may ask us for the times that its event lacks.
    fn is_timed(&self, views: Views) -> bool {
        self.operation.work.view().need_timing(views)
            || matches!(self.program_event, Some((_, Need::ToAnswer)))
    }
}

impl State {
    /// An execution that nobody follows signals our events, over any times not yet read.
    fn run_unfollowed(&mut self, reason: loss::Reason) {
        self.runs.lose_last(reason);
        self.rest = Rest::Unknown;
    }
}

impl Prepared {
    fn new(state: &State, views: Views) -> Self {
        Self { handover: None, run: None, untimed: None, rest_if_refused: state.rest, views }
    }

    /// Whether we will learn when the execution ends.
    pub fn is_followed(&self) -> bool {
        self.run.is_some()
    }
}

impl Recording {
    pub fn new(site: Site, is_graph: bool) -> Arc<Self> {
        Arc::new(Self { site, is_graph, state: Mutex::default() })
    }

    /// For an event that a command of the list now signals.
    pub fn keep(&self, event: EventHandle) {
        self.state.lock().events.push(event);
    }

    pub fn add(&self, template: Template) {
        let mut state = self.state.lock();
        state.events.extend(template.probe.own.into_iter().chain(template.probe.after));
        state.templates.push(template);
    }

    pub fn add_gap(&self, views: Views, reason: loss::Reason) {
        self.state.lock().gaps.push((views, reason));
    }

    pub fn replace_next_command(&self, command: Option<MutableCommand>) -> Option<MutableCommand> {
        std::mem::replace(&mut self.state.lock().next_command, command)
    }

    pub fn change(&self, command_id: u64, change: impl FnOnce(&mut Template)) {
        let templates = &mut self.state.lock().templates;
        templates.iter_mut().find(|template| template.command_id == Some(command_id)).map(change);
    }

    /// Call just before the list is closed. A mutable list is closed again after each change.
    pub fn close(&self, list: ListHandle) {
        let mut state = self.state.lock();
        if !std::mem::replace(&mut state.closed, true)
            && let Some(tail) = state.tail
        {
            state.events.sort_unstable();
            state.broken = self.site.driver().append_barrier(list, Some(tail), &[]).is_err();
        }
    }

    /// Sets the tail aside with the first operation, since tracing may end before the list is closed.
    pub fn take_event(&self) -> Result<EventHandle, Shortage> {
        let mut state = self.state.lock();
        if state.left_to_twin {
            return Err(Shortage::NotWanted);
        }
        if state.tail.is_none() {
            state.tail = Some(self.site.stock.take()?);
        }
        self.site.stock.take()
    }

    /// Notes an operation that was appended while tracing was off. If the list has nothing of
    /// ours and can be copied, it is left so, and a twin will time all of it.
    pub fn missed(&self, views: Views, can_be_copied: impl FnOnce() -> bool) {
        let mut state = self.state.lock();
        state.gaps.push((views, loss::BUILT_BEFORE_TRACING));
        state.left_to_twin = state.left_to_twin || (state.tail.is_none() && can_be_copied());
    }

    pub fn is_left_to_twin(&self) -> bool {
        self.state.lock().left_to_twin
    }

    pub fn for_each_operation(&self, visit: impl FnMut(&Operation)) {
        self.state.lock().templates.iter().map(|template| &template.operation).for_each(visit);
    }

    pub fn is_broken(&self) -> bool {
        self.state.lock().broken
    }

    /// Readies our events for one more execution. A graph's replay gives its own call as the
    /// origin, and the list on which any handover is appended.
    pub fn prepare(
        self: &Arc<Self>,
        lane: &Lane,
        replay: Option<(Origin, ListHandle)>,
    ) -> Prepared {
        let views = Views::enabled();
        let state = &mut *self.catch_up();
        let count = state.templates.iter().filter(|template| template.is_timed(views)).count();
        let mut prepared = Prepared::new(state, views);
        let Some(tail) = state.tail.filter(|_| state.closed && !state.broken) else {
            return Prepared { untimed: Some(loss::DRIVER_ERROR), ..prepared };
        };
        if (state.runs.len() + 1) * count > MOST_EVENTS {
            prepared.untimed = Some(loss::TOO_MANY_IN_FLIGHT);
        }
        let templates = if prepared.untimed.is_some() { &[][..] } else { &state.templates };
        if (count == 0 || templates.is_empty()) && !state.runs.last_needs().1 {
            state.run_unfollowed(loss::OVERWRITTEN);
            return prepared;
        }
        match self.ready_events(state, tail, replay.map(|(_, list)| list)) {
            Ok(handover) => {
                if handover.is_none() {
                    prepared.rest_if_refused = Rest::Reset;
                }
                prepared.handover = handover.as_ref().and_then(|handover| handover.list);
                let pending = self.instantiate(templates, views, replay.map(|(origin, _)| origin));
                prepared.run = Some(state.runs.push(Run::new(lane.engine, handover, pending)));
                state.rest = Rest::Signalled;
            }
            Err(shortage) => {
                let reason = match shortage {
                    Shortage::Lost(reason) => reason,
                    Shortage::NotWanted => loss::OVERWRITTEN,
                };
                state.run_unfollowed(reason);
                (state.broken, prepared.untimed) = (replay.is_some(), Some(reason));
            }
        }
        prepared
    }

    /// For an execution that cannot be timed, for that reason.
    pub fn prepare_untimed(&self, reason: loss::Reason) -> Prepared {
        let state = &mut *self.catch_up();
        let prepared = Prepared { untimed: Some(reason), ..Prepared::new(state, Views::enabled()) };
        state.run_unfollowed(reason);
        prepared
    }

    /// Collects what has finished. A copy engine cannot save times, so there the host waits for
    /// them, unless that has just proved useless.
    fn catch_up(&self) -> MutexGuard<'_, State> {
        let mut state = self.state.lock();
        self.collect_locked(&mut state, Depth::Front);
        state.waited_in_vain &= !state.runs.is_empty();
        let (handover, has_times) = state.runs.last_needs();
        if has_times && !self.site.runs_kernels() && !state.waited_in_vain {
            let tail = state.tail;
            let ended = MutexGuard::unlocked(&mut state, || self.wait_for_run(handover, tail));
            state.waited_in_vain = !ended;
            self.collect_locked(&mut state, Depth::Front);
        }
        state
    }

    /// Until the run's handover is done, the tail may still be signalled from the run before.
    fn wait_for_run(&self, handover: Option<EventHandle>, tail: Option<EventHandle>) -> bool {
        handover
            .into_iter()
            .chain(tail)
            .all(|event| self.site.driver().wait_for_event(event, PATIENCE))
    }

    fn ready_events(
        &self,
        state: &State,
        tail: EventHandle,
        in_place: Option<ListHandle>,
    ) -> Result<Option<Handover>, Shortage> {
        if !state.runs.is_empty() || state.rest == Rest::Unknown {
            let (earlier, save) = state.runs.last_needs();
            return Handover::build(
                &self.site,
                &Plan { events: &state.events, tail, earlier, save, in_place },
            )
            .map(Some);
        }
        if state.rest == Rest::Signalled {
            // The tail goes last: if a reset fails, a later handover can still wait for it.
            for &event in state.events.iter().chain([&tail]) {
                self.site
                    .driver()
                    .reset_event(event)
                    .map_err(|_| Shortage::Lost(loss::DRIVER_ERROR))?;
            }
        }
        Ok(None)
    }

    fn instantiate(
        self: &Arc<Self>,
        templates: &[Template],
        views: Views,
        origin: Option<Origin>,
    ) -> VecDeque<Pending> {
        let (submitted, queue) = (os::now(), crate::sycl::graph_queue());
        let pending = templates.iter().filter_map(|template| {
            let (timed, recorded) =
                (template.is_timed(views), template.operation.work.view().meets(views));
            let claim = template.program_event.as_ref().and_then(|(event, need)| {
                event.begin_turn(
                    Signaller::Recording(Arc::downgrade(self)),
                    if timed { *need } else { Need::Nothing },
                )
            });
            let mut origin = origin.unwrap_or(template.operation.origin);
            origin.sycl.queue = queue.unwrap_or(origin.sycl.queue);
            let operation = Operation { origin, ..template.operation };
            timed.then_some(Pending {
                operation,
                probe: template.probe,
                claim,
                recorded,
                submitted,
            })
        });
        pending.collect()
    }

    pub fn submitted(self: Arc<Self>, lane: Option<&Lane>, prepared: &Prepared) {
        let state = self.state.lock();
        let untimed = prepared.untimed.into_iter().flat_map(|reason| {
            state.templates.iter().map(move |it| (it.operation.work.view(), reason))
        });
        for (_, reason) in untimed
            .chain(state.gaps.iter().copied())
            .filter(|(views, _)| views.meets(prepared.views))
        {
            loss::count(reason, 1);
        }
        drop(state);
        if let Some((lane, run)) = lane.zip(prepared.run) {
            lane.add_run(self, run);
        }
    }

    pub fn refused(&self, prepared: &Prepared) {
        let mut state = self.state.lock();
        state.rest = prepared.rest_if_refused;
        if let Some(handover) = prepared.run.and_then(|_| state.runs.withdraw_last()) {
            if handover.list.is_some() {
                handover.free(&self.site);
            } else {
                // Appended in place, so it will wipe the tail, which nothing then signals.
                handover.abandon(&self.site);
                state.runs.lose_last(loss::OVERWRITTEN);
                state.broken = true;
            }
        }
    }

    pub fn collect(&self, depth: Depth) {
        self.collect_locked(&mut self.state.lock(), depth);
    }

    /// Whether that execution is over.
    pub fn collect_through(&self, run: u64) -> bool {
        let mut state = self.state.lock();
        if !state.runs.is_past(run) {
            self.collect_locked(&mut state, Depth::Front);
        }
        state.runs.is_past(run)
    }

    fn collect_locked(&self, state: &mut State, depth: Depth) {
        if let Some(tail) = state.tail {
            state.runs.collect(&self.site, &state.events, tail, depth);
        }
    }

    pub fn is_past(&self, run: u64) -> bool {
        self.state.lock().runs.is_past(run)
    }

    pub fn is_idle(&self) -> bool {
        self.state.lock().runs.is_empty()
    }

    pub fn unfinished(&self) -> usize {
        self.state.lock().runs.unfinished()
    }

    pub fn has_work_from(&self, time: u64) -> bool {
        self.state.lock().runs.has_work_from(time)
    }

    pub fn give_up_claims(&self) {
        self.state.lock().runs.give_up_claims();
    }

    pub fn add_holder(&self) {
        self.state.lock().clones += 1;
    }

    /// Call once the list or a clone has been reset or destroyed.
    pub fn remove_holder(&self) {
        let mut state = self.state.lock();
        match state.clones.checked_sub(1) {
            Some(clones) => state.clones = clones,
            None => drop(MutexGuard::unlocked(&mut state, || self.retire(true))),
        }
    }

    /// Call before the list is reset or destroyed.
    pub fn settle(&self) {
        let state = &mut *self.state.lock();
        self.collect_locked(state, Depth::All);
        // The program has waited for its own last command, perhaps, but not for our tail.
        if !state.runs.is_empty() && state.clones == 0 {
            self.wait_for_run(state.runs.last_needs().0, state.tail);
            self.collect_locked(state, Depth::All);
        }
    }

    /// Lets go of our events, and says whether they could be used again: only if the device is
    /// done with them and the list can never run again.
    pub fn retire(&self, list_is_gone: bool) -> bool {
        let state = &mut *self.state.lock();
        let State { events, tail, runs, broken, .. } = std::mem::take(state);
        let idle = list_is_gone && runs.is_empty() && !(broken && self.is_graph);
        let events = events.into_iter().chain(tail);
        if idle {
            self.site.stock.recycle(events);
        } else {
            self.site.stock.abandon(events.count());
        }
        runs.close(&self.site);
        idle
    }
}
