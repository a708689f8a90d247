//! What has been appended to a regular list, or to one list of our copy of a graph.

use super::list_run::{ListRun, ListRuns};
use super::step::Step;
use crate::demand::Views;
use crate::driver::{EventHandle, ListHandle};
use crate::gpu::device::{ListInfo, Shortage};
use crate::gpu::events::{ProgramEvent, RecordedUse, Role, Signaller};
use crate::gpu::timing::{Execution, Interest, Pending, Submitted, TimeSource, WaitedTicket};
use crate::pipeline::event::{Caller, Operation, Origin, QueueInfo, Work};
use crate::{loss, os, sycl};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::sync::Arc;

/// The most saves of an event's times within one list. Each takes 64 KiB of device memory.
const MOST_SAVES: usize = 1_024;

/// Whose list a recording describes.
#[derive(Clone, Copy, PartialEq)]
pub enum RecordingKind {
    Program,
    CopyOfList,
    CopyOfGraph,
}

pub struct Recording {
    pub info: ListInfo,
    pub kind: RecordingKind,
    state: Mutex<State>,
}

/// The command that the program will append next, and whose id it has asked for.
#[derive(Clone, Copy)]
pub struct MutableCommand {
    pub id: u64,
    pub signal_may_change: bool,
}

#[derive(Clone, Default)]
struct State {
    steps: Vec<Step>,
    /// Operations that run but cannot be timed.
    gaps: Vec<(Views, loss::Reason)>,
    /// How many steps touch each event of the program's.
    uses: FxHashMap<EventHandle, usize>,
    next_command: Option<MutableCommand>,
    /// Its executions; `None` while the list holds nothing of ours.
    runs: Option<Arc<ListRuns>>,
    stage: Stage,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Stage {
    #[default]
    Open,
    /// It gets nothing of ours, since a copy will time all of it.
    LeftToCopy,
    Closed,
    /// It is closed, but the driver refused the tail.
    Broken,
}

/// An execution that is about to be submitted.
pub struct Prepared {
    recording: Arc<Recording>,
    /// Why its operations get no records, if it is not followed.
    outcome: Result<(), loss::Reason>,
    pub execution: Option<Box<dyn Execution>>,
    interest: Interest,
}

impl Recording {
    pub fn new(info: ListInfo, kind: RecordingKind) -> Arc<Self> {
        Arc::new(Self { info, kind, state: Mutex::default() })
    }

    /// Makes the recording of a clone of the list, which signals the same events, but is changed on
    /// its own.
    pub fn duplicate(&self) -> Arc<Self> {
        let state = self.state.lock().clone();
        state.runs.iter().for_each(|runs| runs.add_clone());
        Arc::new(Self { info: self.info.clone(), kind: self.kind, state: state.into() })
    }

    /// Sets the tail aside, since tracing may end before the list is closed. Call before an
    /// operation is timed.
    pub fn instrument(&self) -> Result<(), Shortage> {
        let mut state = self.state.lock();
        if state.stage == Stage::LeftToCopy {
            return Err(Shortage::NotWanted);
        }
        if state.runs.is_none() && self.kind != RecordingKind::CopyOfGraph {
            state.runs = Some(ListRuns::new(self.info.clone(), self.take_event()?));
        }
        Ok(())
    }

    pub fn take_event(&self) -> Result<EventHandle, Shortage> {
        match self.kind {
            RecordingKind::Program => self.info.pool.take(),
            _ => self.info.pool.take_regardless(),
        }
    }

    /// Appends commands that save times that we need, if the next command could wipe them, and
    /// gives their buffer. Call before a command that signals or resets the program's event is
    /// appended.
    pub fn save_before(
        &self,
        list: ListHandle,
        event: &ProgramEvent,
        waits: &[EventHandle],
    ) -> Option<usize> {
        event.use_on(self.info.device);
        event.before_recorded_signal();
        let is_possible = self.info.runs_kernels() && self.kind != RecordingKind::CopyOfGraph;
        (event.may_be_borrowed() && is_possible).then_some(())?;
        self.instrument().ok()?;
        let (state, driver) = (self.state.lock(), self.info.driver());
        // Nothing may come between a command's id and the command.
        state.runs.as_ref().filter(|_| state.next_command.is_none())?.add_buffer(
            MOST_SAVES,
            |buffer| {
                if !waits.is_empty() {
                    driver.append_wait(list, waits)?;
                }
                driver.append_barrier(list, None, &[])?;
                driver.append_tick_query(list, &[event.handle], buffer)?;
                driver.append_barrier(list, None, &[])
            },
        )
    }

    pub fn uses_of(&self, event: EventHandle) -> usize {
        self.state.lock().uses.get(&event).copied().unwrap_or(0)
    }

    pub fn add(&self, step: Step) {
        let mut state = self.state.lock();
        if let Some(RecordedUse { event, role }) = &step.signal {
            *state.uses.entry(event.handle).or_default() += 1;
            if *role != Role::Reset {
                let own = step.own.or(step.alias.as_ref().map(|alias| alias.handle));
                event.set_recorded_substitute(own.map(|own| (own, self.info.pool.clone())));
            }
        }
        state.steps.push(step);
    }

    pub fn add_gap(&self, views: Views, reason: loss::Reason) {
        self.state.lock().gaps.push((views, reason));
    }

    /// Notes an operation that was appended while tracing was off.
    pub fn missed(&self, views: Views, will_be_copied: impl FnOnce() -> bool) {
        let mut state = self.state.lock();
        state.gaps.push((views, loss::BUILT_BEFORE_TRACING));
        if state.stage == Stage::Open && state.runs.is_none() && will_be_copied() {
            state.stage = Stage::LeftToCopy;
        }
    }

    /// Whether it has operations from before tracing, and nothing of ours.
    pub fn is_old(&self) -> bool {
        let state = self.state.lock();
        state.runs.is_none() && state.gaps.iter().any(|(_, it)| *it == loss::BUILT_BEFORE_TRACING)
    }

    pub fn set_next_command(&self, command: Option<MutableCommand>) {
        self.state.lock().next_command = command;
    }

    /// The id that the program last asked for. Some drivers give it to the very next command, and
    /// others keep it for the next launch.
    pub fn next_command(&self) -> Option<MutableCommand> {
        self.state.lock().next_command
    }

    /// Changes the launch that has this id.
    pub fn change_launch(&self, id: u64, change: impl FnOnce(&mut Work)) {
        let steps = &mut self.state.lock().steps;
        let step = steps.iter_mut().rfind(|step| step.command_id == Some(id));
        if let Some(Step { operation: Some(operation), .. }) = step {
            change(&mut operation.work);
        }
    }

    /// Whether the command signals our event only because the program gave it none.
    pub fn lacks_signal(&self, id: u64) -> bool {
        let steps = &self.state.lock().steps;
        let mut steps = steps.iter().filter(|step| step.command_id == Some(id)).peekable();
        steps.peek().is_some() && steps.all(|step| step.own.is_some() && step.signal.is_none())
    }

    pub fn change_signal(&self, id: u64, event: Option<Arc<ProgramEvent>>) {
        let state = &mut *self.state.lock();
        let has_id = |step: &&mut Step| step.command_id == Some(id) && step.own.is_none();
        let steps: Vec<_> = state.steps.iter_mut().filter(has_id).collect();
        let is_certain = steps.len() == 1 && state.runs.is_some();
        for step in steps {
            step.signal = event.clone().map(|event| {
                let borrows = is_certain && event.kind.is_readable;
                RecordedUse::new(event, if borrows { Role::Borrowed } else { Role::Signalled })
            });
        }
    }

    /// Appends the tail. Call just before the list is closed. A mutable list is closed again after
    /// each change.
    pub fn close(&self, list: ListHandle) {
        let state = &mut *self.state.lock();
        if state.stage == Stage::Open {
            let append_tail = |runs: &Arc<ListRuns>| {
                self.info.driver().append_barrier(list, Some(runs.tail), &[])
            };
            let is_whole = state.runs.as_ref().is_none_or(|runs| append_tail(runs).is_ok());
            state.stage = if is_whole { Stage::Closed } else { Stage::Broken };
        }
    }

    pub fn for_each_operation(&self, visit: impl FnMut(&Operation)) {
        self.state.lock().steps.iter().flat_map(|step| &step.operation).for_each(visit);
    }

    /// The steps and gaps of a graph's copy, which is theirs from then on.
    pub fn take_steps(&self) -> (Vec<Step>, Vec<(Views, loss::Reason)>) {
        let State { steps, gaps, .. } = std::mem::take(&mut *self.state.lock());
        (steps, gaps)
    }

    /// Readies one execution, given where it will run or why it cannot be followed.
    pub fn prepare(
        self: Arc<Self>,
        queue_info: Result<QueueInfo, loss::Reason>,
        caller: Caller,
    ) -> Prepared {
        self.catch_up();
        let (interest, time, state) = (Interest::now(), os::now(), self.state.lock());
        let is_timed = state.steps.iter().any(|step| step.wanted(interest).is_some());
        let ready = queue_info.and_then(|queue_info| {
            let runs = state.runs.as_ref().filter(|_| state.stage == Stage::Closed);
            let runs = runs.ok_or(loss::DRIVER_ERROR)?;
            runs.reset(&state.steps, is_timed).map(|()| (runs, queue_info))
        });
        let graph = sycl::graph_origin();
        let (mut pending, mut saves) = (VecDeque::new(), Vec::new());
        for (step, place) in state.steps.iter().zip(0..) {
            let operation = step.wanted(interest).filter(|_| ready.is_ok());
            let (request, loan) = step.before_run(operation.is_some());
            saves.extend(step.save.zip(request));
            let source = step.own.map(TimeSource::Own).or(loan.map(TimeSource::Borrowed));
            pending.extend(operation.zip(source).map(|(&(mut operation), source)| {
                // A graph's operations keep their order in the times of the call that runs it.
                let origin = graph.map(|origin| Origin { appended: time + place, ..origin });
                let time = origin.map_or(time, |origin| origin.appended);
                operation.origin = Origin { caller, ..origin.unwrap_or(operation.origin) };
                let audience = interest.audience(&operation.work);
                Pending { submitted: Submitted { operation, audience, time }, source }
            }));
        }
        let execution = ready
            .ok()
            .map(|(runs, queue_info)| runs.begin(ListRun::new(queue_info, pending, saves)));
        let outcome = ready.map(drop);
        drop(state);
        Prepared { recording: self, outcome, execution, interest }
    }

    /// Collects the last execution, as far as it has finished.
    pub fn catch_up(&self) {
        let runs = self.state.lock().runs.clone();
        runs.inspect(|runs| runs.catch_up());
    }

    /// Ends its loans unread, when the program's events may be gone unseen, with their context.
    pub fn give_up_loans(&self) {
        self.state.lock().runs.iter().for_each(|runs| runs.give_up_loans());
    }

    /// Empties the recording, and gives up our events as [`ListRuns::release`] does.
    pub fn release(&self, is_gone: bool) -> bool {
        let State { steps, runs, .. } = std::mem::take(&mut *self.state.lock());
        runs.is_none_or(|runs| runs.release(&steps, is_gone))
    }
}

impl Prepared {
    /// The event that will hold the times of the execution's last signal of this one, if it has any.
    pub fn holder_of(&self, event: EventHandle) -> Option<EventHandle> {
        let signals = |step: &&Step| {
            step.signal
                .as_ref()
                .is_some_and(|it| it.event.handle == event && it.role != Role::Reset)
        };
        let state = self.recording.state.lock();
        let step = state.steps.iter().rfind(signals)?;
        Some(step.own.or(step.alias.as_ref().map(|alias| alias.handle)).unwrap_or(event))
    }

    pub fn recording(&self) -> &Recording {
        &self.recording
    }

    pub fn is_followed(&self) -> bool {
        self.outcome.is_ok()
    }

    /// Notes that the driver has accepted the execution. `ticket` is the one on its lane, if it has
    /// one.
    pub fn accepted(&self, signaller: Signaller, ticket: Option<(Arc<WaitedTicket>, u64)>) {
        let state = self.recording.state.lock();
        if !self.is_followed() {
            state.runs.as_ref().inspect(|runs| runs.lose_track(ticket));
        }
        for step in &state.steps {
            step.submitted(signaller, Some(&self.recording.info.pool));
            let reason = if step.can_be_timed() {
                self.outcome.err()
            } else {
                Some(loss::UNSUPPORTED_OPERATION)
            };
            if let Some((operation, reason)) = step.operation.as_ref().zip(reason) {
                self.interest.audience(&operation.work).lose(reason);
            }
        }
        state.gaps.iter().for_each(|&(views, reason)| self.interest.lose(views, reason, 1));
    }

    pub fn refused(&self) {
        self.recording.state.lock().runs.iter().for_each(|runs| runs.refused(self.is_followed()));
    }
}
