//! Regular lists and graphs on their way to a queue or immediate list.

use super::recording::{Prepared, Recording};
use super::twin::{Copier, Twin};
use crate::driver::{
    EventHandle, ExecutableHandle, FenceHandle, ListFacts, ListHandle, QueueHandle,
};
use crate::filter::Views;
use crate::gpu::immediate::lane::Lane;
use crate::gpu::objects::program_event::{Need, Signaller};
use crate::gpu::{Gpu, List};
use crate::loss;
use crate::pipeline::event::{Engine, Operation, Origin};
use std::sync::Arc;

/// A submission between its two hooks.
#[derive(Default)]
pub struct Submission {
    lane: Option<Arc<Lane>>,
    runs: Vec<(Arc<Recording>, Prepared)>,
    /// Executions that cannot be timed at all.
    lost: Vec<loss::Reason>,
    /// What to submit in place of the program's lists, if anything.
    pub lists: Vec<ListHandle>,
    /// What to replay in place of the program's graph.
    pub graph: Option<ExecutableHandle>,
}

impl Gpu {
    pub fn begin_execution(
        &self,
        queue: QueueHandle,
        lists: &[ListHandle],
        fence: Option<FenceHandle>,
        copy: Copier,
    ) -> Submission {
        let lane = lists.first().and_then(|&first| self.queue_lane(queue, first));
        if let (Some(lane), Some(fence)) = (&lane, fence) {
            self.known.fence_lanes.insert(fence, Arc::downgrade(lane));
        }
        self.submit_lists(lane.ok_or(loss::DRIVER_ERROR), lists, copy)
    }

    pub fn begin_lists(
        &self,
        on: ListHandle,
        lists: &[ListHandle],
        signal: Option<EventHandle>,
        copy: Copier,
    ) -> Submission {
        self.submit_lists(self.running_lane(on, signal), lists, copy)
    }

    pub fn begin_replay(
        &self,
        on: ListHandle,
        graph: ExecutableHandle,
        signal: Option<EventHandle>,
        origin: Origin,
        copy: Copier,
    ) -> Submission {
        let lost = |reason| Submission { lost: vec![reason], ..Submission::default() };
        if let Some(List::Regular(recording)) = self.list(on) {
            recording.add_gap(Views::DEVICE, loss::UNSUPPORTED_OPERATION);
            return Submission::default();
        }
        let lane = match self.running_lane(on, signal) {
            Ok(lane) => lane,
            Err(reason) => return lost(reason),
        };
        let Some(twin) = self.twin_of_graph(graph, lane.site.facts, false, copy) else {
            return lost(loss::BUILT_BEFORE_TRACING);
        };
        let mut submission = Submission::default();
        submission.graph =
            submission.add_twin(twin, &lane, Some((origin, on))).and_then(|twin| twin.executable);
        Submission { lane: Some(lane), ..submission }
    }

    /// The lane of an immediate list that runs what it is given, or else why that cannot be timed.
    fn running_lane(
        &self,
        list: ListHandle,
        signal: Option<EventHandle>,
    ) -> Result<Arc<Lane>, loss::Reason> {
        let lane = self.list(list).and_then(List::into_lane).ok_or(loss::DRIVER_ERROR)?;
        if lane.is_capturing() {
            return Err(loss::UNSUPPORTED_OPERATION);
        }
        if let Some(signal) = signal {
            self.program_event(signal)
                .begin_turn(Signaller::Runs(Arc::downgrade(&lane)), Need::Nothing);
        }
        Ok(lane)
    }

    fn submit_lists(
        &self,
        lane: Result<Arc<Lane>, loss::Reason>,
        lists: &[ListHandle],
        copy: Copier,
    ) -> Submission {
        let mut submission = Submission::default();
        for &original in lists {
            let recording = self.known.lists.get(original).and_then(List::into_recording);
            let needs_twin = recording.as_ref().is_none_or(|recording| recording.is_left_to_twin());
            let twin = needs_twin.then(|| self.twin_of_list(original, copy)).flatten();
            let mut list = original;
            match (twin, recording, &lane) {
                (Some(twin), _, Ok(lane)) => {
                    list = submission.add_twin(twin, lane, None).map_or(list, |twin| twin.list)
                }
                (None, Some(recording), Ok(lane)) => _ = submission.add(recording, lane, None),
                (None, Some(recording), Err(reason)) => {
                    let prepared = recording.prepare_untimed(*reason);
                    submission.runs.push((recording, prepared));
                }
                (None, None, _) => submission.lost.push(loss::BUILT_BEFORE_TRACING),
                (Some(_), _, Err(reason)) => submission.lost.push(*reason),
            }
            submission.lists.push(list);
        }
        if submission.lists == lists {
            submission.lists.clear();
        }
        Submission { lane: lane.ok(), ..submission }
    }

    /// A queue has no getter for its context or device, but they are those of any list that it runs.
    fn queue_lane(&self, queue: QueueHandle, list: ListHandle) -> Option<Arc<Lane>> {
        self.known.queues.get_or_learn(queue, || {
            let site = self.site_of(list)?;
            let created = self.known.created_queues.get(queue);
            let index = created.map(|(_, index)| index).or_else(|| self.driver.queue_index(queue));
            Some(Lane::new(
                self.site(ListFacts { index, in_order: None, ..site.facts })?,
                queue.into(),
                None,
            ))
        })
    }
}

impl Submission {
    fn add(
        &mut self,
        recording: Arc<Recording>,
        lane: &Lane,
        replay: Option<(Origin, ListHandle)>,
    ) -> &Prepared {
        let prepared = recording.prepare(lane, replay);
        self.lists.extend(prepared.handover);
        &self.runs.push_mut((recording, prepared)).1
    }

    /// Gives the twin back if it is to run. It never runs unfollowed, as it could then not be freed.
    fn add_twin(
        &mut self,
        twin: Twin,
        lane: &Lane,
        replay: Option<(Origin, ListHandle)>,
    ) -> Option<Twin> {
        let prepared = self.add(twin.recording.clone(), lane, replay);
        if !prepared.is_followed() {
            twin.recording.refused(prepared);
            return None;
        }
        Some(twin)
    }

    /// Where the work goes, and the list if that is an immediate one.
    pub fn destination(&self) -> Option<(Engine, Option<ListHandle>)> {
        self.lane.as_ref().map(|lane| (lane.engine, lane.list()))
    }

    pub fn for_each_operation(&self, mut visit: impl FnMut(&Operation)) {
        self.runs.iter().for_each(|(recording, _)| recording.for_each_operation(&mut visit));
    }

    pub fn finish(self, accepted: bool) {
        let Self { lane, runs, lost, .. } = self;
        if !accepted {
            return runs.iter().rev().for_each(|(recording, prepared)| recording.refused(prepared));
        }
        lost.into_iter().for_each(|reason| loss::count(reason, Views::DEVICE.is_on().into()));
        runs.into_iter()
            .for_each(|(recording, prepared)| recording.submitted(lane.as_deref(), &prepared));
    }
}
