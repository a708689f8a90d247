//! Graphs. A graph is the flat sequence of the appends to all its lists, which is an order in
//! which they can run, and the order in which Intel's driver visits them.

use super::*;
use crate::config::CONFIG;
use crate::failure::{Outcome, misuse, require, valid};
use parking_lot::Mutex;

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
            self.unmark_events();
            lists.iter().filter(|list| list.is_live()).for_each(|list| list.state().capture = None);
        }
    }

    /// Intel's driver writes to each event that the graph signals, when the capture ends and again
    /// when the graph is destroyed.
    pub fn unmark_events(&self) {
        if !CONFIG.profile.traps {
            return;
        }
        for event in self.state.lock().kept.iter().filter_map(|kept| kept.call.signal) {
            if !event.is_live() {
                misuse("a graph writes to an event that it signals, and that has been destroyed");
            }
            event.set_captured(None);
        }
    }

    pub fn branches(&self) -> Vec<Ref<List>> {
        self.state.lock().forks.iter().map(|fork| fork.list).collect()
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
            event.set_captured(Some(Captured { graph: self, list }));
        }
        self.state.lock().kept.push(kept);
    }
}
