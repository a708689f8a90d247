//! Command lists, and where an append goes: to a lane, into a regular list, or into a capture.

use super::*;
use crate::config::CONFIG;
use crate::engine::{self, Command, Lane, Operation, Ticket};
use crate::failure::{Outcome, misuse, require, valid};
use parking_lot::{Mutex, MutexGuard};
use smallvec::SmallVec;
use std::sync::Arc;

pub struct List {
    pub context: Ref<Context>,
    pub device: Ref<Device>,
    pub ordinal: u32,
    pub flags: ze_command_list_flags_t,
    pub mutable: bool,
    pub immediate: Option<Submitter>,
    pub callers: Callers,
    pub counter: Counter,
    state: Mutex<ListState>,
}

#[derive(Default)]
pub struct ListState {
    pub commands: Arc<Vec<Command>>,
    pub closed: bool,
    pub kept: Vec<Kept>,
    /// In the order of their ids, which count from 1.
    pub mutables: Vec<Mutable>,
    pub capture: Option<Ref<Graph>>,
    query_buffers: Vec<QueryBuffer>,
    /// The latest execution on each lane.
    executions: Vec<Ticket>,
}

/// A command that has an id.
#[derive(Clone)]
pub struct Mutable {
    pub flags: ze_mutable_command_exp_flags_t,
    /// The kernels that it may be switched to.
    pub alternatives: Vec<Ref<Kernel>>,
    /// Its index among the commands and its kernel, if it has one, once it has been appended.
    pub command: Option<(usize, Option<Ref<Kernel>>)>,
}

impl List {
    pub fn regular(
        context: Ref<Context>,
        device: Ref<Device>,
        desc: &ze_command_list_desc_t,
        mutable: bool,
    ) -> Self {
        let (ordinal, flags) = (desc.commandQueueGroupOrdinal, desc.flags);
        let (callers, counter, state) = Default::default();
        Self { context, device, ordinal, flags, mutable, immediate: None, callers, counter, state }
    }

    /// A copy of a closed regular list, which shares its events.
    pub fn copy(&self) -> Outcome<Self> {
        let state = self.state();
        valid(state.closed && self.flags & ZE_COMMAND_LIST_FLAG_EXP_CLONEABLE != 0)?;
        let (commands, mutables) = (state.commands.clone(), state.mutables.clone());
        let state = ListState { commands, mutables, closed: true, ..ListState::default() }.into();
        let (callers, counter) = Default::default();
        Ok(Self { immediate: None, callers, counter, state, ..*self })
    }

    pub fn immediate(context: Ref<Context>, device: Ref<Device>, submitter: Submitter) -> Self {
        let in_order = submitter.flags & ZE_COMMAND_QUEUE_FLAG_IN_ORDER != 0;
        Self {
            context,
            device,
            ordinal: submitter.ordinal,
            flags: if in_order { ZE_COMMAND_LIST_FLAG_IN_ORDER } else { 0 },
            mutable: false,
            immediate: Some(submitter),
            callers: Callers::default(),
            counter: Counter::default(),
            state: Mutex::default(),
        }
    }

    pub fn state(&self) -> MutexGuard<'_, ListState> {
        self.state.lock()
    }

    pub fn submitter(&self) -> Outcome<&Submitter> {
        self.immediate.as_ref().ok_or(ZE_RESULT_ERROR_INVALID_ARGUMENT)
    }

    pub fn next_target(&self) -> Target {
        let in_order = self.flags & ZE_COMMAND_LIST_FLAG_IN_ORDER != 0;
        let (immediate, copy_only) = (self.immediate.is_some(), self.ordinal == COPY_GROUP);
        let position = self.counter.advance();
        Target { context: self.context, in_order, immediate, copy_only, position }
    }

    pub fn is_visitable(&self) -> bool {
        self.flags & ZE_COMMAND_LIST_FLAG_ENABLE_CMD_VISITING != 0
    }

    /// Aborts if the device is still executing this regular list.
    pub fn check_idle(&self, what_happens: &str) {
        let executions = std::mem::take(&mut self.state().executions);
        if !engine::has_let_go(|| executions.iter().all(Ticket::is_reached)) {
            misuse(format!("a list is {what_happens} while the device still executes it"));
        }
    }

    /// The operation that executes closed regular lists.
    pub fn execution(lists: &[Ref<Self>]) -> Outcome<Operation> {
        let mut parts = SmallVec::new();
        for list in lists {
            list.device.walk_active_groups();
            let state = list.state();
            valid(list.immediate.is_none() && state.closed)?;
            parts.push(state.commands.clone());
            if CONFIG.profile.traps {
                parts.push(Arc::new(vec![Command::internal(Operation::Return(list.address()))]));
            }
        }
        Ok(Operation::Lists(parts))
    }

    /// Intel's driver does not check this, and may crash.
    pub fn check_group(&self, submitter: &Submitter) {
        if self.ordinal != submitter.ordinal {
            misuse("a list is executed on another queue group than it was created for");
        }
    }

    pub fn note_execution(&self, lane: &Arc<Lane>) {
        let executions = &mut self.state().executions;
        executions.retain(|earlier| !Arc::ptr_eq(&earlier.lane, lane) && !earlier.is_reached());
        executions.push(lane.ticket());
    }

    fn check_engine_can_run(&self, operation: &Operation) -> Outcome {
        match operation {
            _ if self.ordinal != COPY_GROUP => Ok(()),
            Operation::Launch(_) | Operation::Launches { .. } | Operation::QueryTimestamps(_) => {
                misuse("Intel's driver aborts on a kernel or a timestamp query in a copy-only list")
            }
            Operation::Fill { pattern, .. } => require(
                pattern.len() <= CONFIG.profile.copy_fill_bytes,
                ZE_RESULT_ERROR_INVALID_SIZE,
            ),
            _ => Ok(()),
        }
    }
}

impl Ref<List> {
    /// `replay` is asked for only if the call is kept for visitors.
    pub fn append(self, mut call: Call, replay: impl FnOnce() -> Option<Replay>) -> Outcome {
        let target = self.next_target();
        self.check_engine_can_run(&call.operation)?;
        call.kernels.iter().for_each(|kernel| kernel.check_original());
        if CONFIG.runs_kernels || self.mutable {
            call.snapshot_kernels();
        }
        let keep = |call| Kept::new(call, replay(), self.address(), target);
        let mut state = self.state();
        if let Some(submitter) = &self.immediate {
            let _caller = self.callers.append();
            engine::alive()?;
            // Intel's driver does not capture whole lists and graphs: it submits them at once.
            if !matches!(call.operation, Operation::Lists(_))
                && let Some(graph) = Graph::capturing(self, &mut state, &call.waits)?
            {
                graph.record(self, keep(call));
                return Ok(());
            }
            state.query_buffers.extend(QueryBuffer::of(&call.operation));
            drop(state);
            let (signal, command) = (call.signal, call.bind(target, self.address())?);
            signal.into_iter().for_each(|event| event.note_submission(self));
            return submitter.submit(command);
        }
        if state.closed {
            misuse("a command is appended to a closed list");
        }
        let kept = self.is_visitable().then(|| keep(call.clone()));
        let kernel = call.kernels.first().copied();
        let command = call.bind(target, self.address())?;
        let index = state.commands.len();
        if let Some(mutable) = state.mutables.last_mut().filter(|_| takes_id(&command.operation)) {
            mutable.command.get_or_insert((index, kernel));
        }
        state.query_buffers.extend(QueryBuffer::of(&command.operation));
        Arc::make_mut(&mut state.commands).push(command);
        state.kept.extend(kept);
        Ok(())
    }
}

/// In release 26.27 of Intel's driver only a launch takes a command id; from 26.31 these all do.
fn takes_id(operation: &Operation) -> bool {
    let is_ordering = matches!(operation, Operation::Barrier | Operation::WaitOnEvents);
    let takes_it_later = operation.is_work() || is_ordering;
    !operation.launches().is_empty() || takes_it_later && !CONFIG.profile.traps
}

impl ListState {
    /// Keeps the memory of the commands, so that refilling a list allocates nothing.
    pub fn reset(&mut self) {
        Arc::make_mut(&mut self.commands).clear();
        self.kept.clear();
        self.mutables.clear();
        self.query_buffers.clear();
        self.closed = false;
    }
}
