//! Graphs as the program captures them. Nothing of ours may go into one, or it would be replayed
//! for ever. Only the program's own call on a list may ask the driver whether that list is
//! capturing, so what is known of other lists is kept here.

use crate::clients::publish;
use crate::demand::ClientSet;
use crate::driver::{ContextHandle, EventHandle, GraphHandle, ListHandle};
use crate::gpu::device::ListInfo;
use crate::gpu::events::{EventCache, Events, ProgramEvent, Signaller};
use crate::gpu::immediate::Lane;
use crate::gpu::lookup::HandleMap;
use crate::{correlation, loss};
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq)]
pub enum Captured {
    Yes,
    No,
    /// It waits for an event of a capture that was open when we last heard of it.
    Likely,
    /// It waits for an event of which only the driver can say whether an open capture signals it.
    Perhaps,
}

/// What was seen of a graph's capture.
pub struct GraphSource {
    pub graph: GraphHandle,
    /// The list that began it.
    pub first: Option<ListInfo>,
    /// The lists that may have taken part, as they were then.
    pub lists: FxHashMap<ListHandle, ListInfo>,
}

#[derive(Default)]
pub struct Captures {
    state: Mutex<State>,
    graphs: HandleMap<GraphHandle, Arc<GraphSource>>,
}

#[derive(Default)]
struct State {
    /// The lists on which a capture was seen to begin, and not yet to end.
    open: FxHashSet<ListHandle>,
    /// The lists that were seen capturing since no capture was last open.
    members: FxHashMap<ListHandle, ListInfo>,
    /// The events that they have signalled.
    events: Vec<Arc<ProgramEvent>>,
    /// Operations captured since a capture was last seen to end.
    unclaimed: FxHashMap<ClientSet, usize>,
    /// The list and the thread of the last of them.
    last: Option<(ListHandle, u32)>,
}

impl Captures {
    pub fn begun(&self, list: ListHandle) {
        self.state.lock().open.insert(list);
    }

    /// Notes the end of a capture. `graph` is `None` if the driver refused.
    pub(in crate::gpu) fn ended(
        &self,
        list: ListHandle,
        first: Option<ListInfo>,
        graph: Option<GraphHandle>,
    ) {
        let State { open, members, events, unclaimed, .. } = &mut *self.state.lock();
        open.remove(&list);
        unclaimed.clear();
        let lists = members.clone();
        if open.is_empty() {
            members.clear();
            events.drain(..).for_each(|event| event.leave_capture());
        }
        members.remove(&list);
        if let Some(graph) = graph {
            self.graphs.insert(graph, Arc::new(GraphSource { graph, first, lists }));
        }
    }

    pub(super) fn forget_graph(&self, graph: GraphHandle) {
        self.graphs.remove(graph);
    }

    pub fn forget_list(&self, list: ListHandle) {
        let mut state = self.state.lock();
        state.open.remove(&list);
        state.members.remove(&list);
    }

    pub(in crate::gpu) fn forget_context(&self, context: ContextHandle) {
        self.state.lock().members.retain(|_, info| info.properties.context != context);
        self.graphs.remove_where(|it| {
            it.first.as_ref().is_some_and(|it| it.properties.context == context)
        });
    }

    /// What is known of the capture of a graph that exists.
    pub(in crate::gpu) fn source(&self, graph: GraphHandle) -> Arc<GraphSource> {
        let unseen = || Arc::new(GraphSource { graph, first: None, lists: FxHashMap::default() });
        self.graphs.get_or_insert(graph, unseen)
    }

    /// A list joins a capture by the very append that waits for a captured event.
    #[inline(always)]
    pub(in crate::gpu) fn will_capture(
        &self,
        lane: &Lane,
        waits: &[EventHandle],
        events: &Events,
        cache: &mut EventCache,
    ) -> Captured {
        if lane.is_capturing() {
            return Captured::Yes;
        }
        if waits.is_empty() || !lane.info.device.extensions.has_graphs() {
            return Captured::No;
        }
        Self::joins_capture(waits, events, cache)
    }

    fn joins_capture(waits: &[EventHandle], events: &Events, cache: &mut EventCache) -> Captured {
        let mut answer = Captured::No;
        for &event in waits {
            match events.cached(event, cache).map(|event| event.signaller()).unwrap_or_default() {
                Signaller::Capture { is_open: true } => return Captured::Likely,
                // Its capture may have begun unseen, and still be open.
                Signaller::Capture { is_open: false } | Signaller::Unknown => {
                    answer = Captured::Perhaps
                }
                _ => {}
            }
        }
        answer
    }

    /// Notes that the list has put a command into a graph, perhaps an operation whose view is on.
    pub(in crate::gpu) fn note(
        &self,
        list: ListHandle,
        info: &ListInfo,
        signal: Option<&Arc<ProgramEvent>>,
        clients: ClientSet,
    ) {
        let mut state = self.state.lock();
        if let Some(event) = signal.filter(|event| !event.is_in_capture()) {
            event.signalled(Signaller::Capture { is_open: true });
            state.events.push(event.clone());
        }
        state.members.entry(list).or_insert_with(|| info.clone());
        *state.unclaimed.entry(clients).or_default() += 1;
        state.last = Some((list, correlation::thread_id()));
    }

    /// A capture that ended unseen was made with calls that are not traced, and will be replayed
    /// with them too. Its operations count as lost once.
    pub(in crate::gpu) fn count_unseen(&self) {
        let State { open, members, unclaimed, last, .. } = &mut *self.state.lock();
        // The thread that is capturing on a list cannot be in a call on it now.
        let own = last.filter(|(_, thread)| *thread == correlation::thread_id());
        let has_ended = match own.and_then(|(list, _)| members.get_key_value(&list)) {
            _ if unclaimed.keys().all(|clients| clients.is_empty()) => return,
            Some((list, info)) => {
                !info.device.extensions.is_capturing(info.driver().unwrapped(*list))
            }
            None => open.is_empty(),
        };
        if has_ended {
            for (clients, count) in unclaimed.drain() {
                publish::loss(clients, loss::UNSUPPORTED_OPERATION, count);
            }
        }
    }

    pub(in crate::gpu) fn clear_lists(&self) {
        *self.state.lock() = State::default();
    }

    pub(in crate::gpu) fn clear_graphs(&self) {
        self.graphs.clear();
    }
}
