//! Timed copies of graphs, and of lists built before tracing began, which run in their place.
//! The driver visits the original's commands, and each is appended to the copy as a program would.
//! A twin lasts as long as its original: a second visit would crash if a kernel had been destroyed.

use super::recording::Recording;
use crate::driver::{
    EventHandle, ExecutableHandle, Extensions, GraphHandle, ListFacts, ListHandle,
};
use crate::filter::Views;
use crate::gpu::append::{Appending, Command};
use crate::gpu::objects::describe::Request;
use crate::gpu::objects::handle_map::HandleMap;
use crate::gpu::objects::recent::Recent;
use crate::gpu::objects::site::Site;
use crate::gpu::{Gpu, List};
use crate::loss;
use crate::settings::SETTINGS;
use std::sync::Arc;

#[derive(Clone)]
pub struct Twin {
    pub recording: Arc<Recording>,
    /// The copy of a list, or the immediate list on which the copy of a graph was captured.
    pub list: ListHandle,
    graph: Option<GraphHandle>,
    pub executable: Option<ExecutableHandle>,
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
        recent: &mut Recent,
    ) -> Option<EventHandle> {
        let list = || Some(List::Regular(self.recording.clone()));
        let signal = gpu.begin_append_to(list, command, request, appending, recent);
        if let Request::Launch { kernel, .. } = request {
            // A visit shows a private clone of the kernel, whose end no hook sees.
            gpu.forget_kernel(*kernel);
        }
        signal
    }

    /// The driver has copied a command whose parts cannot be given events.
    pub fn copied_untimeable(&self, views: Views) {
        self.recording.add_gap(views, loss::UNSUPPORTED_OPERATION);
    }

    /// Leaves it alone if the device may still be running it.
    pub(in crate::gpu) fn destroy(self) {
        self.recording.settle();
        if self.recording.retire(true) {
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
pub(in crate::gpu) fn commands_to_copy(site: &Site, list: ListHandle) -> Option<bool> {
    let extensions = &site.device.extensions;
    // A copy would miss the changes that the program makes later.
    extensions.has_commands(list).filter(|_| !extensions.is_mutable(list))
}

fn may_copy_old_work() -> bool {
    SETTINGS.copy_old_work && Views::DEVICE.union(Views::SUBSCRIBED).is_on()
}

impl Gpu {
    pub(in crate::gpu) fn twin_of_list(&self, list: ListHandle, copy: Copier) -> Option<Twin> {
        let build = || {
            let site = self.site_of(list)?;
            commands_to_copy(&site, list)?;
            self.build_twin(site, Original::List(list), copy)
        };
        self.twin_in(&self.known.list_twins, list, may_copy_old_work(), build)
    }

    /// `like` is a list of the kind that the graph runs on.
    pub(in crate::gpu) fn twin_of_graph(
        &self,
        executable: ExecutableHandle,
        like: ListFacts,
        is_new: bool,
        copy: Copier,
    ) -> Option<Twin> {
        let build = || {
            // A visit gives the commands of all branches in an order that one list can run.
            let site = self.site(ListFacts { in_order: Some(true), ..like })?;
            site.device.extensions.can_visit_graphs().then_some(())?;
            self.build_twin(site, Original::Graph(self.driver.source_of(executable).ok()?), copy)
        };
        self.twin_in(&self.known.graph_twins, executable, is_new || may_copy_old_work(), build)
    }

    fn twin_in<K: Copy + Into<usize>>(
        &self,
        twins: &HandleMap<K, Option<Twin>>,
        original: K,
        may_build: bool,
        build: impl FnOnce() -> Option<Twin>,
    ) -> Option<Twin> {
        let twin = twins.get(original).or_else(|| {
            let _alone = may_build.then(|| self.freeing.lock())?;
            twins.get_or_learn(original, || Some(build()))
        });
        twin?.filter(|twin| !twin.recording.is_broken())
    }

    fn build_twin(&self, site: Site, original: Original, copy: Copier) -> Option<Twin> {
        let (driver, extensions) = (self.driver, &site.device.extensions);
        let is_graph = matches!(original, Original::Graph(_));
        let list = driver.create_list(site.facts).ok()?;
        let mut twin =
            Twin { recording: Recording::new(site, is_graph), list, graph: None, executable: None };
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
        if let Some(like) = self.known.captures.get(graph).filter(|_| self.prepares_lists()) {
            self.twin_of_graph(executable, like, true, copy);
        }
    }

    pub fn capture_ended(&self, list: ListHandle, graph: GraphHandle) {
        if let Some(list) = self.list(list) {
            self.known.captures.insert(graph, list.site().facts);
        }
    }

    pub fn forget_graph(&self, graph: GraphHandle) {
        self.known.captures.remove(graph);
    }

    pub fn forget_executable(&self, executable: ExecutableHandle) {
        self.known.graph_twins.remove(executable).flatten().into_iter().for_each(Twin::destroy);
    }

    pub(in crate::gpu) fn twins(&self) -> impl Iterator<Item = Twin> {
        self.known.list_twins.values().into_iter().chain(self.known.graph_twins.values()).flatten()
    }

    pub(in crate::gpu) fn destroy_twins(&self, chosen: impl Fn(&Twin) -> bool) {
        let chosen = |twin: &Option<Twin>| twin.as_ref().is_some_and(&chosen);
        let twins = self
            .known
            .list_twins
            .remove_where(chosen)
            .into_iter()
            .chain(self.known.graph_twins.remove_where(chosen));
        twins.flatten().for_each(Twin::destroy);
    }
}
