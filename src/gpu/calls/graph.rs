//! Graphs: copying one when it is instantiated, and replaying the copy in its place.

use super::append::{Appending, Command, Outcome, take_event};
use super::copy::{self, Copier, CopyTime};
use super::execute::MOST_FAILURES;
use crate::demand::Views;
use crate::driver::{EventHandle, ExecutableHandle, GraphHandle, ListHandle};
use crate::gpu::device::Shortage;
use crate::gpu::events::Signaller;
use crate::gpu::immediate::Lane;
use crate::gpu::objects::{Gpu, GraphCopies, GraphSource, List, ThreadCache};
use crate::gpu::replay::{GRAPH_REPLAY, GraphCopy, Replay, report_deferred};
use crate::gpu::timing::{CollectDepth, Interest};
use crate::pipeline::event::{Kernel, Operation, Origin, QueueInfo, Work};
use crate::settings::SETTINGS;
use crate::{loss, os};
use std::sync::Arc;

/// How many copies a graph on a copy engine gets, and so how many replays can be timed at once.
const MOST_COPIES: usize = 256;

/// Notes the end of a capture. `graph` is `None` if the driver refused.
pub fn capture_ended(gpu: &Gpu, list: ListHandle, graph: Option<GraphHandle>) {
    gpu.captures.ended(list, gpu.lists.info(list), graph);
}

/// All that the graph refers to must exist now. So it is noted, and if operations are being timed,
/// the copy is made.
pub fn instantiated(gpu: &Gpu, graph: GraphHandle, executable: ExecutableHandle, copier: Copier) {
    gpu.copies.forget_executable(executable);
    let source = gpu.captures.source(graph);
    let inputs = copy::survey(gpu, &source, copier);
    let _alone = gpu.copies.exclusive.lock();
    let first = source.first.as_ref().filter(|_| gpu.devices.is_timing());
    let copy_time = (CopyTime::Instantiation, true);
    let copy = first.and_then(|first| copy::of_graph(gpu, &source, first, copy_time, copier));
    let (copies, source) = (copy.into_iter().collect(), Arc::downgrade(&source));
    gpu.copies.graphs.insert(executable, GraphCopies { copies, source, inputs, failures: 0 });
}

/// Forgets an event before it is destroyed, with each copy that signals it, which could not be
/// freed afterwards.
pub fn forget_event(gpu: &Gpu, event: EventHandle) {
    if gpu.events.known(event).is_some_and(|event| event.is_in_recording()) {
        let copies = gpu.copies.remove_signallers_of(event);
        if !copies.is_empty() {
            gpu.lanes().iter().for_each(|lane| lane.collect(CollectDepth::Front));
            report_deferred();
        }
    }
    gpu.events.forget(event);
}

/// A replay between its two hooks. The graph as a whole is timed as one operation.
pub struct Replaying {
    lane: Arc<Lane>,
    list: ListHandle,
    executable: ExecutableHandle,
    origin: Origin,
    interest: Interest,
    /// It tells which of the program's events the graph signals, even if it does not run.
    copy: Option<Arc<GraphCopy>>,
    runs_copy: bool,
    /// Or else why the operations get no records.
    replay: Result<Replay, loss::Reason>,
    /// The signal event for the driver, if it is not the program's.
    pub signal: Option<EventHandle>,
}

impl Replaying {
    pub fn begin(
        gpu: &Gpu,
        (command, origin): (&Command, Origin),
        executable: ExecutableHandle,
        (appending, cache): (&mut Appending, &mut ThreadCache),
        copier: Copier,
    ) -> Option<Self> {
        let interest = Interest::now();
        let lane = match gpu.lists.get(command.list) {
            Some(List::Immediate(lane)) if !lane.is_capturing() => lane,
            Some(List::Immediate(_)) => return None,
            Some(List::Regular(recording)) => {
                recording.add_gap(Views::DEVICE, loss::UNSUPPORTED_OPERATION);
                return None;
            }
            None => {
                interest.lose(Views::DEVICE, loss::DRIVER_ERROR, 1);
                return None;
            }
        };
        let signal = command.signal.map(|event| gpu.events.learn(event, lane.info.device));
        let is_measured = signal.is_some_and(|event| event.kind.has_times);
        let copy = copy_for(gpu, executable, &lane, (interest, is_measured), copier);
        copy.iter().for_each(|copy| copy.before_replay());
        let is_wanted =
            copy.as_ref().map_or(!interest.audience_of_whole_run().clients.is_empty(), |copy| {
                copy.is_wanted(interest)
            });
        let work = Work::Kernel { kernel: const { &Kernel::named(GRAPH_REPLAY) }, geometry: None };
        // Timing the whole takes commands, and is of no use if each operation will have its record.
        let is_plain = command.signal.is_none() && command.waits.is_empty();
        let is_enough =
            is_wanted && is_plain && copy.as_ref().is_some_and(|it| it.has_room().is_ok());
        let signal = appending.begin_replay(gpu, command, work, is_wanted && !is_enough, cache);
        let replay = copy.clone().ok_or(loss::BUILT_BEFORE_TRACING).and_then(|copy| {
            // The program's event must come after our commands, so it has to be ours to relay.
            (is_enough || signal.is_some()).then_some(()).ok_or(loss::UNSUPPORTED_OPERATION)?;
            copy.has_room()?;
            suits(&copy, is_measured).then_some(()).ok_or(loss::UNSUPPORTED_OPERATION)?;
            let done = take_event(gpu, &lane).map_err(|shortage| match shortage {
                Shortage::Lost(reason) => reason,
                Shortage::NotWanted => loss::BUILT_BEFORE_TRACING,
            })?;
            let replay = Replay::new(copy, (&lane.info, lane.queue_info), origin, done);
            replay.map_err(|_| loss::DRIVER_ERROR).inspect_err(|_| lane.info.pool.give_back([done]))
        });
        if replay.is_ok() {
            appending.keep_silent();
        }
        let runs_copy = replay.is_ok() || copy.as_ref().is_some_and(|copy| copy.must_run());
        Some(Self {
            lane,
            list: command.list,
            executable,
            origin,
            interest,
            copy,
            runs_copy,
            replay,
            signal,
        })
    }

    /// What to replay in place of the program's graph.
    pub fn graph(&self) -> Option<ExecutableHandle> {
        self.copy.as_ref().filter(|_| self.runs_copy)?.executable()
    }

    pub fn destination(&self) -> (QueueInfo, Option<ListHandle>) {
        (self.lane.queue_info, Some(self.list))
    }

    pub fn for_each_operation(&self, visit: impl FnMut(&Operation)) {
        if let Some(copy) = &self.copy {
            copy.for_each_operation(visit);
        }
    }

    pub fn finish(
        self,
        gpu: &Gpu,
        outcome: Outcome,
        appending: &mut Appending,
        cache: &ThreadCache,
    ) {
        let Self { lane, list, executable, origin, interest, copy, runs_copy, replay, .. } = self;
        if !outcome.accepted {
            replay.into_iter().for_each(Replay::cancel);
            return appending.follow_up(outcome, cache);
        }
        let (reason, mut outcome) = (replay.as_ref().err().copied(), outcome);
        if let Ok(replay) = replay {
            // So the program's event waits for everything before it, and not just for the graph.
            outcome.signal = None;
            match replay.save_times(list) {
                Ok(()) => _ = lane.add_executions([Box::new(replay) as _]),
                Err(_) => replay.lose(loss::DRIVER_ERROR),
            }
        }
        appending.follow_up(outcome, cache);
        appending.commit(gpu, origin, cache);
        match copy {
            Some(copy) => {
                copy.replayed(Signaller::List(list, lane.next_ticket()), runs_copy);
                copy.count_losses(interest, reason);
            }
            None => {
                let inputs = gpu.copies.graphs.get(executable).and_then(|it| it.inputs);
                let unknown = [(Views::DEVICE, 1)];
                for &(views, count) in inputs.as_ref().map_or(&unknown[..], |it| &it.operations) {
                    interest.lose(views, loss::BUILT_BEFORE_TRACING, count);
                }
            }
        }
    }
}

/// A replay `is_measured` if the program's event gets its times, which must not include our query.
fn suits(copy: &GraphCopy, is_measured: bool) -> bool {
    !(is_measured && copy.has_query)
}

/// A copy that suits one more replay and has room for it, if there can be one, or else any.
fn copy_for(
    gpu: &Gpu,
    executable: ExecutableHandle,
    lane: &Lane,
    (interest, is_measured): (Interest, bool),
    copier: Copier,
) -> Option<Arc<GraphCopy>> {
    let mut known = gpu.copies.graphs.get(executable).unwrap_or_default();
    let is_free = |copy: &&Arc<GraphCopy>| suits(copy, is_measured) && copy.has_room().is_ok();
    let with_room = |known: &GraphCopies| known.copies.iter().find(is_free).cloned();
    let any = known.copies.first().cloned();
    if !interest.needs_timing(Views::DEVICE)
        || any.as_ref().is_some_and(|it| !it.is_wanted(interest))
    {
        return any;
    }
    let free = with_room(&known).or_else(|| {
        lane.collect(CollectDepth::Front);
        with_room(&known)
    });
    if free.is_some() || known.failures >= MOST_FAILURES || known.copies.len() >= MOST_COPIES {
        return free.or(any);
    }
    let inputs = known.inputs.clone().filter(|_| known.source.strong_count() > 0);
    if inputs.is_none() && !SETTINGS.copy_old_work {
        return any;
    }
    // It takes the dynamic linker's lock, so it comes before ours.
    let is_sycl = SETTINGS.copy_old_work
        && os::loaded_library(os::names::UNIFIED_RUNTIME_2025.as_ref()).is_some();
    let _alone = gpu.copies.exclusive.lock();
    let inputs = inputs.filter(|inputs| inputs.exist());
    let (source, copy_time) = match (known.source.upgrade(), &inputs) {
        _ if !gpu.devices.is_timing() => return any,
        _ if SETTINGS.copy_old_work && any.is_none() => {
            (old_source(gpu, executable)?, CopyTime::OnRequest { is_sycl })
        }
        (Some(source), Some(inputs)) => (source, CopyTime::Later(inputs)),
        _ => return any,
    };
    let first = source.first.as_ref().unwrap_or(&lane.info);
    let copy = copy::of_graph(gpu, &source, first, (copy_time, !is_measured), copier);
    known.failures += u32::from(copy.is_none());
    known.copies.extend(copy.clone());
    gpu.copies.graphs.insert(executable, known);
    copy.or(any)
}

/// Finds the graph of an executable whose instantiation was not seen. The specification has a graph
/// outlive its executables, but programs do not always keep to that.
fn old_source(gpu: &Gpu, executable: ExecutableHandle) -> Option<Arc<GraphSource>> {
    Some(gpu.captures.source(gpu.driver.source_of(executable).ok()?))
}
