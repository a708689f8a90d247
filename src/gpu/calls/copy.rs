//! Making an instrumented copy of a graph or list. The driver visits the original's commands, and
//! each is appended to a list of ours as a program would append it.

use crate::driver::{EventHandle, Extensions, GraphHandle, ListHandle, ListProperties};
use crate::gpu::device::ListInfo;
use crate::gpu::events::{EventKind, RecordedUse, Role};
use crate::gpu::objects::{Gpu, GraphInputs, GraphSource, ListCopy, Survey};
use crate::gpu::replay::{Branch, GraphCopy, Recording, RecordingKind};
use level_zero_sys::{
    ZE_EVENT_COUNTER_BASED_FLAG_IMMEDIATE, ZE_EVENT_COUNTER_BASED_FLAG_NON_IMMEDIATE,
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;

#[derive(Clone, Copy)]
pub enum Original {
    List(ListHandle),
    Graph(GraphHandle),
}

/// What is done with each command of the original.
pub enum Job<'a, 'b> {
    /// It is appended again where the builder says.
    Copy(&'a mut Builder<'b>),
    Survey(&'a mut Survey<'b>),
}

/// Does the job for every command of the original, and says whether that succeeded for all.
pub type Copier<'a> = &'a dyn Fn(&Extensions, Original, Job) -> bool;

/// The point at which a graph is copied.
#[derive(Clone, Copy)]
pub(super) enum CopyTime<'a> {
    Instantiation,
    /// The inputs that a copy needs are known to exist.
    Later(&'a GraphInputs),
    /// They exist on the user's word. Where the driver does not tell whether a counter-based
    /// event is meant for outside the graph, it is taken not to be if the graph itself waits for it,
    /// or if the program uses SYCL, which makes no such events.
    OnRequest {
        is_sycl: bool,
    },
}

pub struct Builder<'a> {
    gpu: &'a Gpu,
    /// A list of the kind that the original runs on.
    first: &'a ListInfo,
    /// The graph and the point at which it is copied; `None` for a list's copy.
    graph: Option<(&'a GraphSource, CopyTime<'a>)>,
    /// Our list for each of the original's.
    targets: Vec<(ListHandle, ListHandle, Arc<Recording>)>,
    stand_ins: FxHashMap<EventHandle, EventHandle>,
    /// Those of them that may be meant for outside.
    in_doubt: FxHashSet<EventHandle>,
    /// The program's events that the copy signals itself.
    signalled: FxHashSet<EventHandle>,
}

impl Builder<'_> {
    /// The list of ours that takes the commands of this one. A graph's branches each get their own,
    /// so that they still run side by side.
    pub fn target(&mut self, original: ListHandle) -> Option<ListHandle> {
        let known = self.targets.iter().find(|(it, ..)| *it == original || self.graph.is_none());
        if let Some((_, target, _)) = known {
            return Some(*target);
        }
        let (info, kind) = match self.graph {
            None => (self.first.clone(), RecordingKind::CopyOfList),
            Some(_) if self.targets.is_empty() => (self.first.clone(), RecordingKind::CopyOfGraph),
            Some((source, _)) => (
                source.lists.get(&original).cloned().unwrap_or_else(|| self.any_branch()),
                RecordingKind::CopyOfGraph,
            ),
        };
        let target = self.gpu.driver.create_list(info.properties).ok()?;
        let recording = Recording::new(info, kind);
        self.gpu.lists.set_own(target, Some(recording.clone()));
        self.targets.push((original, target, recording));
        if self.graph.is_some() && self.targets.len() == 1 {
            self.gpu.driver.begin_capture(target).ok()?;
        }
        Some(target)
    }

    /// Describes a branch whose list was never seen: one that can run anything, in order.
    fn any_branch(&self) -> ListInfo {
        let ordinal = self.first.device.properties.compute_ordinal();
        let properties = ListProperties {
            ordinal,
            index: Some(0),
            in_order: Some(true),
            ..self.first.properties
        };
        ListInfo { properties, ..self.first.clone() }
    }

    /// The event that the copy signals for this one, or `None` if there can be no copy. The program
    /// may be using a graph's internal events for other work, so the copy has stand-ins for them.
    pub fn signal(&mut self, event: EventHandle) -> Option<EventHandle> {
        if let Some(stand_in) = self.stand_ins.get(&event) {
            return Some(*stand_in);
        }
        let kind = self.kind_of(event)?;
        match self.graph {
            None => kind.counter.is_none().then_some(event),
            // It might be one that the program waits for outside the graph.
            Some((_, CopyTime::Later(_))) if kind.counter.is_some() && !kind.has_known_flags => {
                None
            }
            Some((_, copy_time))
                if kind.is_internal_to_graphs()
                    && (kind.has_known_flags || !matches!(copy_time, CopyTime::Instantiation)) =>
            {
                let stand_in = self.gpu.driver.create_counter_event(self.first.properties).ok()?;
                let flags = ZE_EVENT_COUNTER_BASED_FLAG_IMMEDIATE
                    | ZE_EVENT_COUNTER_BASED_FLAG_NON_IMMEDIATE;
                self.gpu.events.created(stand_in, EventKind::of_counter_based(flags));
                self.stand_ins.insert(event, stand_in);
                self.in_doubt.extend((!kind.has_known_flags).then_some(event));
                Some(stand_in)
            }
            Some(_) => {
                self.signalled.insert(event);
                self.unless_in_capture(event)
            }
        }
    }

    /// Gives the copy's counterpart of an event that the copy waits for or reads. An append takes
    /// what a counter-based event stands for at that moment, and the driver may have made any event
    /// counter-based.
    pub fn awaited(&mut self, event: EventHandle) -> Option<EventHandle> {
        self.in_doubt.remove(&event);
        self.stand_ins.get(&event).copied().or_else(|| {
            let kind = self.kind_of(event)?;
            match self.graph {
                None => kind.counter.is_none(),
                Some((_, CopyTime::Instantiation)) => true,
                Some((_, CopyTime::Later(_))) => self.signalled.contains(&event),
                Some((_, CopyTime::OnRequest { .. })) => !kind.is_internal_to_graphs(),
            }
            .then(|| self.unless_in_capture(event))?
        })
    }

    /// The driver marks the events of an open capture, and ours would change or follow that mark.
    fn unless_in_capture(&self, event: EventHandle) -> Option<EventHandle> {
        (!self.gpu.events.known(event).is_some_and(|it| it.is_in_capture())).then_some(event)
    }

    fn kind_of(&self, event: EventHandle) -> Option<EventKind> {
        match self.graph {
            Some((_, CopyTime::Later(inputs))) => inputs.kind_of(event),
            _ => Some(self.gpu.events.learn(event, self.first.device).kind),
        }
    }

    fn run<'a>(
        gpu: &'a Gpu,
        first: &'a ListInfo,
        graph: Option<(&'a GraphSource, CopyTime<'a>)>,
        original: Original,
        copier: Copier,
    ) -> (Builder<'a>, bool) {
        let (targets, stand_ins, in_doubt, signalled) = Default::default();
        let mut builder = Builder { gpu, first, graph, targets, stand_ins, in_doubt, signalled };
        let is_whole = copier(&first.device.extensions, original, Job::Copy(&mut builder));
        for (_, target, _) in &builder.targets {
            gpu.lists.set_own(*target, None);
            gpu.events.end_queries(*target);
        }
        (builder, is_whole)
    }
}

/// Notes the kernels and events that a graph refers to. Call as the graph is instantiated.
pub(super) fn survey(gpu: &Gpu, source: &GraphSource, copier: Copier) -> Option<Arc<GraphInputs>> {
    let device = source.first.as_ref().map(|it| it.device).or_else(|| gpu.devices.any())?;
    let mut survey = Survey::new(device, &gpu.events, &gpu.copies.kernels);
    copier(&device.extensions, Original::Graph(source.graph), Job::Survey(&mut survey))
        .then(|| survey.finish())
}

/// Makes a timed copy of a closed list. Call while holding `Copies::exclusive`, and only while
/// operations are being timed.
pub(super) fn of_list(
    gpu: &Gpu,
    list: ListHandle,
    info: &ListInfo,
    copier: Copier,
) -> Option<ListCopy> {
    let (mut builder, is_whole) = Builder::run(gpu, info, None, Original::List(list), copier);
    let (_, list, recording) = builder.targets.pop()?;
    recording.close(list);
    let copy = ListCopy { list, recording };
    if is_whole && gpu.driver.close_list(list).is_ok() {
        return Some(copy);
    }
    copy.destroy();
    None
}

/// Makes a timed copy of a graph, on the conditions of [`of_list`]. `first` is a list of the kind
/// that the graph runs on. See [`GraphCopy::has_query`].
pub(super) fn of_graph(
    gpu: &Gpu,
    source: &GraphSource,
    first: &ListInfo,
    (copy_time, has_query): (CopyTime, bool),
    copier: Copier,
) -> Option<Arc<GraphCopy>> {
    first.device.extensions.can_visit_graphs().then_some(())?;
    let (builder, is_whole) =
        Builder::run(gpu, first, Some((source, copy_time)), Original::Graph(source.graph), copier);
    let is_certain =
        builder.in_doubt.is_empty() || matches!(copy_time, CopyTime::OnRequest { is_sycl: true });
    let mut copy = GraphCopy::default();
    copy.has_query = has_query;
    copy.stand_ins = builder.stand_ins.into_values().collect();
    copy.stand_ins.sort_unstable();
    for (_, list, recording) in builder.targets {
        let (mut steps, gaps) = recording.take_steps();
        for step in &mut steps {
            let Some(event) = step.signal.as_ref().map(|signal| signal.event.clone()) else {
                continue;
            };
            if event.kind.is_internal_to_graphs() {
                // The program may use it for other work from now on.
                step.own.inspect(|own| event.disown(*own));
                let is_in_doubt = !event.kind.has_known_flags;
                step.signal = is_in_doubt.then(|| RecordedUse::new(event.clone(), Role::InDoubt));
            }
            if copy.stand_ins.binary_search(&event.handle).is_err() {
                copy.signalled.push(event);
            }
        }
        copy.gaps.extend(gaps);
        copy.branches.push(Branch { info: recording.info.clone(), list: Some(list), steps });
    }
    copy.stand_ins.iter().for_each(|event| gpu.events.forget(*event));
    copy.finish(is_whole && is_certain)
}
