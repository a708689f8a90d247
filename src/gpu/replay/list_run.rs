//! Following the executions of a regular list. The specification allows one at a time, so our
//! events hold the times of one, and a last barrier, the *tail*, tells when it is over.

use super::step::Step;
use crate::demand::ClientSet;
use crate::driver::{self, EventHandle, TickBuffer};
use crate::gpu::device::ListInfo;
use crate::gpu::events::{LoanResult, SaveRequest};
use crate::gpu::timing::*;
use crate::pipeline::event::QueueInfo;
use crate::{loss, os};
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

/// A list and its clones signal the same events, and so share one.
pub struct ListRuns {
    info: ListInfo,
    pub tail: EventHandle,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    phase: Phase,
    /// Counts the executions that were followed.
    serial: u64,
    /// Our events, but for the tail, have run since they were last reset.
    are_used: bool,
    buffers: Vec<TickBuffer>,
    /// Clones of the list that still exist.
    clones: usize,
    history: History,
}

#[derive(Default)]
enum Phase {
    /// The tail is not signalled.
    #[default]
    Ready,
    Running(ListRun),
    Finished,
    /// Executions may overlap, until that ticket is passed if there is one. Resetting an event
    /// under one could stop it for ever.
    Unfollowed(Option<(Arc<WaitedTicket>, u64)>),
}

/// One execution of a regular list.
pub struct ListRun {
    queue_info: QueueInfo,
    pending: VecDeque<Pending>,
    saves: Vec<(usize, SaveRequest)>,
    is_timed: bool,
    /// Whether another execution is being submitted, which puts the times in the events in doubt.
    is_contested: bool,
}

impl ListRun {
    pub fn new(
        queue_info: QueueInfo,
        pending: VecDeque<Pending>,
        saves: Vec<(usize, SaveRequest)>,
    ) -> Self {
        Self { queue_info, is_timed: !pending.is_empty(), pending, saves, is_contested: false }
    }
}

impl Phase {
    fn end(&mut self, next: Self, reason: loss::Reason) {
        if let Self::Running(run) = std::mem::replace(self, next) {
            run.pending.iter().for_each(|pending| pending.submitted.audience.lose(reason));
        }
    }

    fn is_idle(&self) -> bool {
        match self {
            Self::Ready | Self::Finished => true,
            Self::Running(_) => false,
            Self::Unfollowed(until) => {
                until.as_ref().is_some_and(|(it, ticket)| it.has_passed(*ticket))
            }
        }
    }
}

impl ListRuns {
    pub fn new(info: ListInfo, tail: EventHandle) -> Arc<Self> {
        Arc::new(Self { info, tail, state: Mutex::default() })
    }

    /// Has `fill` append commands that write to a new buffer, and gives the buffer's number.
    pub fn add_buffer(
        &self,
        most: usize,
        fill: impl FnOnce(&TickBuffer) -> driver::Result<()>,
    ) -> Option<usize> {
        let buffers = &mut self.state.lock().buffers;
        (buffers.len() < most).then_some(())?;
        let buffer = self.info.driver().allocate_ticks(self.info.properties.context, 1).ok()?;
        fill(buffers.push_mut(buffer)).ok().map(|()| buffers.len() - 1)
    }

    /// Collects the last execution. The program may have waited for its own last command and not
    /// for the tail, so this waits for that once all operations have finished.
    pub fn catch_up(&self) {
        let limit = {
            let state = &mut *self.state.lock();
            self.collect(state, CollectDepth::All);
            match &state.phase {
                Phase::Running(run) if !run.is_timed => Duration::from_millis(10),
                Phase::Running(run) if run.pending.iter().all(is_read_at_tail) => PATIENCE,
                _ => return,
            }
        };
        if self.info.driver().wait_for_event(self.tail, limit) {
            self.collect(&mut self.state.lock(), CollectDepth::All);
        }
    }

    /// Readies our events for one more execution, or says why it cannot be followed.
    pub fn reset(&self, steps: &[Step], is_timed: bool) -> Result<(), loss::Reason> {
        let state = &mut *self.state.lock();
        if let Phase::Running(run) = &mut state.phase {
            run.is_contested = true;
        }
        if !state.phase.is_idle() {
            return Err(loss::OVERWRITTEN);
        }
        // A substitute may be an alias, which other lists signal.
        let is_used = |step: &&Step| is_timed && (state.are_used || step.signal.is_some());
        let own = steps.iter().filter(is_used).filter_map(|step| step.own);
        let tail = (!matches!(state.phase, Phase::Ready)).then_some(self.tail);
        for event in own.chain(tail) {
            self.info.driver().reset_event(event).map_err(|_| loss::DRIVER_ERROR)?;
        }
        state.phase = Phase::Ready;
        Ok(())
    }

    /// Begins to follow an execution. Call after [`Self::reset`], before it is submitted.
    pub fn begin(self: &Arc<Self>, run: ListRun) -> Box<dyn Execution> {
        let mut state = self.state.lock();
        (state.phase, state.are_used) = (Phase::Running(run), true);
        state.serial += 1;
        Box::new(Followed { runs: self.clone(), serial: state.serial })
    }

    /// Notes that the driver has refused an execution, which `was_begun` here or not.
    pub fn refused(&self, was_begun: bool) {
        let phase = &mut self.state.lock().phase;
        match phase {
            Phase::Running(_) if was_begun => *phase = Phase::Ready,
            Phase::Running(run) => run.is_contested = false,
            _ => {}
        }
    }

    /// Notes that the driver has accepted an execution that is not followed.
    pub fn lose_track(&self, until: Option<(Arc<WaitedTicket>, u64)>) {
        let mut state = self.state.lock();
        state.are_used = true;
        if !matches!(state.phase, Phase::Unfollowed(None)) {
            state.phase.end(Phase::Unfollowed(until), loss::OVERWRITTEN);
        }
    }

    fn collect(&self, state: &mut State, depth: CollectDepth) {
        let State { phase, buffers, history, .. } = state;
        let Phase::Running(run @ ListRun { is_contested: false, .. }) = phase else { return };
        let began = (depth == CollectDepth::All).then(os::now);
        let Ok(is_over) = self.info.driver().is_signalled(self.tail) else {
            return phase.end(Phase::Unfollowed(None), loss::DRIVER_ERROR);
        };
        if is_over {
            for (index, request) in run.saves.drain(..) {
                buffers[index].get(0).into_iter().zip([request]).for_each(|(it, to)| to.fulfil(it));
            }
        }
        let looks_past = is_over || (depth == CollectDepth::All && !self.info.is_in_order());
        Reporter::with(&self.info, |mut reporter| {
            let mut is_settled = |pending: &Pending| {
                let Pending { submitted, source } = pending;
                if !is_over && is_read_at_tail(pending) {
                    return false;
                }
                match source.read(self.info.driver()) {
                    Ok(LoanResult::Done(ticks)) => {
                        reporter.report(submitted, &ticks, &run.queue_info, history)
                    }
                    Ok(LoanResult::Saving) => return false,
                    Ok(LoanResult::Unsignalled) if !is_over => return false,
                    Ok(_) => submitted.audience.lose(loss::OVERWRITTEN),
                    Err(_) => submitted.audience.lose(loss::DRIVER_ERROR),
                }
                true
            };
            if looks_past {
                run.pending.retain(|pending| !is_settled(pending));
            } else {
                while run.pending.pop_front_if(|pending| is_settled(pending)).is_some() {}
            }
        });
        history.unfinished_at = began.unwrap_or(history.unfinished_at);
        if is_over && run.pending.is_empty() {
            *phase = Phase::Finished;
        }
    }

    pub fn give_up_loans(&self) {
        if let Phase::Running(run) = &self.state.lock().phase {
            run.pending.iter().for_each(|pending| pending.source.give_up_loan());
        }
    }

    pub fn add_clone(&self) {
        self.state.lock().clones += 1;
    }

    /// Gives up the list's share of our events. Call for the list and each clone once it can never
    /// run again, or else is of a context that is going. The last call says whether the device is
    /// done with the events.
    pub fn release(&self, steps: &[Step], is_gone: bool) -> bool {
        let state = &mut *self.state.lock();
        if let Some(clones) = state.clones.checked_sub(1) {
            state.clones = clones;
            return false;
        }
        let is_idle = is_gone && state.phase.is_idle();
        state.phase.end(Phase::Finished, loss::NEVER_FINISHED);
        let (pool, tail) = (&self.info.pool, Step { own: Some(self.tail), ..Step::default() });
        steps.iter().chain([&tail]).for_each(|step| step.release(pool, is_idle));
        for buffer in state.buffers.drain(..).filter(|_| is_idle) {
            self.info.driver().free_ticks(buffer);
        }
        is_idle
    }
}

/// Whether an operation's times are read only once the execution is over. Until then, its event may
/// show the times of another command.
fn is_read_at_tail(pending: &Pending) -> bool {
    matches!(&pending.source, TimeSource::Borrowed(loan) if !loan.is_alone || loan.is_being_saved())
}

/// One execution, as its lane sees it.
struct Followed {
    runs: Arc<ListRuns>,
    serial: u64,
}

impl Followed {
    fn run<'a>(&self, state: &'a State) -> Option<&'a ListRun> {
        match &state.phase {
            Phase::Running(run) if state.serial == self.serial => Some(run),
            _ => None,
        }
    }
}

impl Execution for Followed {
    fn poll(&mut self, depth: CollectDepth) -> Poll {
        let state = &mut *self.runs.state.lock();
        if self.run(state).is_some() {
            self.runs.collect(state, depth);
        }
        if self.run(state).is_some() { Poll::Running } else { Poll::Over(None) }
    }

    fn forget_client(&mut self, client: ClientSet) {
        if let Phase::Running(run) = &mut self.runs.state.lock().phase {
            run.pending.iter_mut().for_each(|it| it.submitted.audience.remove(client));
        }
    }

    fn unfinished(&self, client: ClientSet) -> usize {
        let state = self.runs.state.lock();
        let pending = self.run(&state).into_iter().flat_map(|run| &run.pending);
        pending.filter(|pending| pending.submitted.audience.clients.meets(client)).count()
    }

    /// The list's own reset or destruction deals with it.
    fn abandon(self: Box<Self>, _: loss::Reason) {}
}
