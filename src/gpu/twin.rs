//! Timed copies of graphs, and of lists built before tracing began, which run in their place.
//! The driver visits the original's commands, and each is appended to the copy as a program would.

use super::append::{Appending, Command};
use super::describe::Request;
use super::recording::Recording;
use super::site::Site;
use super::{Gpu, List};
use crate::driver::{
    EventHandle, ExecutableHandle, Extensions, GraphHandle, ListFacts, ListHandle,
};
use std::sync::Arc;

#[derive(Clone)]
pub struct Twin {
    pub recording: Arc<Recording>,
    /// The copy of a list, or the immediate list on which the copy of a graph was captured.
    pub list: ListHandle,
    graph: Option<GraphHandle>,
    pub executable: Option<ExecutableHandle>,
    /// Counts the clones of this value, one of which a submission in progress holds.
    users: Arc<()>,
}

#[derive(Clone, Copy)]
pub enum Original {
    List(ListHandle),
    Graph(GraphHandle),
}

/// Appends every command of the original to the twin, and says whether all went in.
pub type Copier<'a> = &'a dyn Fn(&Extensions, Original, &Twin) -> bool;

impl Twin {
    pub fn begin_append(
        &self,
        gpu: &Gpu,
        command: &Command,
        request: &Request,
        appending: &mut Appending,
    ) -> Option<EventHandle> {
        let signal =
            gpu.begin_append_to(List::Regular(self.recording.clone()), command, request, appending);
        if let Request::Launch { kernel, .. } = request {
            // A visit shows a private clone of the kernel, whose end no hook sees.
            gpu.forget_kernel(*kernel);
        }
        signal
    }

    pub(super) fn is_unused(&self) -> bool {
        Arc::strong_count(&self.users) == 1 && self.recording.is_idle()
    }

    /// Leaves it alone if the device may still be running it.
    pub(super) fn destroy(self) {
        if self.recording.retire() {
            let driver = self.recording.site.driver();
            if self
                .executable
                .is_none_or(|executable| driver.destroy_executable(executable).is_ok())
            {
                self.graph.into_iter().for_each(|graph| driver.destroy_graph(graph));
                let _ = driver.destroy_list(self.list);
            }
        }
    }
}

/// Whether the list has any commands, or `None` if it cannot be copied.
pub(super) fn commands_to_copy(site: &Site, list: ListHandle) -> Option<bool> {
    let extensions = &site.device.extensions;
    // A copy would miss the changes that the program makes later.
    extensions.has_commands(list).filter(|_| !extensions.is_mutable(list))
}

impl Gpu {
    pub(super) fn twin_of_list(&self, list: ListHandle, copy: Copier) -> Option<Twin> {
        let build = || {
            let site = self.site_of(list)?;
            commands_to_copy(&site, list)?;
            self.build_twin(site, Original::List(list), copy)
        };
        self.list_twins
            .get_or_learn(list, || Some(build()))?
            .filter(|twin| !twin.recording.is_broken())
    }

    /// `like` is a list of the kind that the graph runs on.
    pub(super) fn twin_of_graph(
        &self,
        executable: ExecutableHandle,
        like: ListFacts,
        copy: Copier,
    ) -> Option<Twin> {
        let build = || {
            // A visit gives the commands of all branches in an order that one list can run.
            let site = self.site(ListFacts { in_order: Some(true), ..like })?;
            site.device.extensions.can_visit_graphs().then_some(())?;
            self.build_twin(site, Original::Graph(self.driver.source_of(executable).ok()?), copy)
        };
        self.graph_twins
            .get_or_learn(executable, || Some(build()))?
            .filter(|twin| !twin.recording.is_broken())
    }

    fn build_twin(&self, site: Site, original: Original, copy: Copier) -> Option<Twin> {
        let (driver, extensions) = (self.driver, &site.device.extensions);
        let is_graph = matches!(original, Original::Graph(_));
        let list = driver.create_list(site.facts).ok()?;
        let mut twin = Twin {
            recording: Recording::new(site, is_graph),
            list,
            graph: None,
            executable: None,
            users: Arc::default(),
        };
        let mut whole = !is_graph || driver.begin_capture(list).is_ok();
        if whole {
            whole = copy(extensions, original, &twin);
            twin.recording.close(list);
            if is_graph {
                twin.graph = driver.end_capture(list).ok();
                twin.executable =
                    twin.graph.filter(|_| whole).and_then(|graph| driver.instantiate(graph).ok());
                whole = twin.executable.is_some();
            } else {
                whole &= driver.close_list(list).is_ok();
            }
        }
        if whole {
            return Some(twin);
        }
        twin.destroy();
        None
    }

    /// The best moment for the copy: its kernels must still exist, and later they may not.
    pub fn graph_instantiated(
        &self,
        graph: GraphHandle,
        executable: ExecutableHandle,
        copy: Copier,
    ) {
        self.forget_executable(executable);
        if let Some(like) = self.captures.get(graph).filter(|_| self.prepares_lists()) {
            self.twin_of_graph(executable, like, copy);
        }
    }

    pub fn capture_ended(&self, list: ListHandle, graph: GraphHandle) {
        if let Some(list) = self.list(list) {
            self.captures.insert(graph, list.site().facts);
        }
    }

    pub fn forget_graph(&self, graph: GraphHandle) {
        self.captures.remove(graph);
    }

    pub fn forget_executable(&self, executable: ExecutableHandle) {
        self.graph_twins.remove(executable).flatten().into_iter().for_each(Twin::destroy);
    }

    pub(super) fn twins(&self) -> impl Iterator<Item = Twin> {
        self.list_twins.values().into_iter().chain(self.graph_twins.values()).flatten()
    }

    pub(super) fn destroy_twins(&self, chosen: impl Fn(&Twin) -> bool) {
        let chosen = |twin: &Option<Twin>| twin.as_ref().is_some_and(&chosen);
        let twins = self
            .list_twins
            .remove_where(chosen)
            .into_iter()
            .chain(self.graph_twins.remove_where(chosen));
        twins.flatten().for_each(Twin::destroy);
    }
}
