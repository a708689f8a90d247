//! Graphs. A graph is the flat sequence of the appends to all its lists, which is an order in
//! which they can run, and the order in which Intel's driver visits them.

use super::*;
use crate::config::CONFIG;
use crate::engine::{Command, Completion, Operation};
use crate::failure::{Outcome, require, valid};
use parking_lot::Mutex;
use std::sync::Arc;

pub struct Graph {
    pub context: Ref<Context>,
    pub state: Mutex<GraphState>,
}

#[derive(Default)]
pub struct GraphState {
    pub kept: Vec<Kept>,
    pub primary: Option<Ref<List>>,
    pub open: bool,
    forks: Vec<Fork>,
    /// Run when the graph is destroyed.
    pub destructors: Vec<Box<dyn FnOnce() + Send>>,
}

/// A list that was drawn into the capture by waiting on a captured event.
struct Fork {
    list: Ref<List>,
    joined: bool,
}

impl Graph {
    pub fn new(context: Ref<Context>) -> Self {
        Self { context, state: Mutex::default() }
    }

    pub fn is_open(&self) -> bool {
        self.state.lock().open
    }

    /// The capture that an append with these waits belongs to. It may be the one that forks `list`.
    pub fn capturing(
        list: Ref<List>,
        state: &mut ListState,
        waits: &[Ref<Event>],
    ) -> Outcome<Option<Ref<Self>>> {
        let lenient = CONFIG.profile.traps;
        for event in waits {
            let Some(Captured { graph, list: signaller }) = event.captured() else { continue };
            let mut captured = graph.state.lock();
            if !captured.open {
                let internal = event.was_created_counter_based() && !event.graph_external;
                require(lenient || !internal, ZE_RESULT_ERROR_GRAPH_INTERNAL_EVENT)?;
            } else if state.capture.is_none() {
                state.capture = Some(graph);
                captured.forks.push(Fork { list, joined: false });
            } else if state.capture != Some(graph) {
                require(lenient, ZE_RESULT_ERROR_GRAPH_CAPTURE_MERGE_ATTEMPT)?;
            } else if signaller != list
                && let Some(fork) = captured.forks.iter_mut().find(|fork| fork.list == signaller)
            {
                fork.joined = true;
            }
        }
        Ok(state.capture)
    }

    /// Ends the capture on all its lists.
    pub fn close(&self) {
        let mut state = self.state.lock();
        let lists: Vec<_> = state.forks.iter().map(|fork| fork.list).chain(state.primary).collect();
        if std::mem::take(&mut state.open) {
            drop(state);
            lists.iter().filter(|list| list.is_live()).for_each(|list| list.state().capture = None);
        }
    }

    pub fn is_joined(&self) -> bool {
        self.state.lock().forks.iter().all(|fork| fork.joined)
    }
}

impl Ref<Graph> {
    pub fn begin(self, list: Ref<List>) -> Outcome {
        valid(!list.submitter()?.is_synchronous())?;
        let (mut list_state, mut state) = (list.state(), self.state.lock());
        valid(list_state.capture.is_none() && !state.open && state.kept.is_empty())?;
        list_state.capture = Some(self);
        (state.primary, state.open) = (Some(list), true);
        Ok(())
    }

    pub fn record(self, list: Ref<List>, kept: Kept) {
        if let Some(event) = kept.call.signal {
            event.set_captured(Captured { graph: self, list });
        }
        self.state.lock().kept.push(kept);
    }

    /// Binds the events as a regular list would.
    pub fn instantiate(self) -> Outcome<ExecutableGraph> {
        valid(!self.is_open() && self.is_joined())?;
        valid(self.state.lock().primary.is_some())?;
        let kept = self.state.lock().kept.clone();
        let (mut commands, mut counters) = (Vec::new(), Vec::new());
        for Kept { call, list, in_order, .. } in kept {
            let event = call.signal;
            let target = Target { context: self.context, in_order, immediate: false };
            let command = call.bind(target, list)?;
            let counted = command.signal.as_ref().filter(|signal| signal.counted);
            counters.extend(event.zip(counted.map(|signal| signal.completion.clone())));
            commands.push(command);
        }
        Ok(ExecutableGraph { source: self, commands: Arc::new(commands), counters })
    }
}

pub struct ExecutableGraph {
    pub source: Ref<Graph>,
    commands: Arc<Vec<Command>>,
    /// The counter-based events that it signals.
    counters: Vec<(Ref<Event>, Arc<Completion>)>,
}

impl ExecutableGraph {
    /// The operation that replays it. Its counter-based events refer to it again from now on.
    pub fn replay(&self) -> Operation {
        for (event, counter) in self.counters.iter().filter(|(event, _)| event.is_live()) {
            event.refer_to(counter.clone());
        }
        Operation::Lists([self.commands.clone()].into_iter().collect())
    }
}
