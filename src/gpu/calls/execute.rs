//! Regular lists on their way to a queue or immediate list.

use super::copy::{self, Copier};
use crate::demand::Views;
use crate::driver::{FenceHandle, ListHandle, QueueHandle};
use crate::gpu::events::{QueryResult, Signaller};
use crate::gpu::immediate::Lane;
use crate::gpu::objects::{Gpu, List, ListCopy, Lists};
use crate::gpu::replay::{Correction, Prepared, Recording, Requery, WholeRun};
use crate::gpu::timing::{Execution, Interest};
use crate::loss;
use crate::pipeline::event::{Caller, Operation, Origin, QueueInfo};
use crate::settings::SETTINGS;
use crate::subscribers::Needs;
use std::sync::Arc;

/// How often a copy that failed is made again.
pub(super) const MOST_FAILURES: u32 = 3;

#[derive(Clone, Copy)]
pub enum Target {
    Queue(QueueHandle, Option<FenceHandle>),
    List(ListHandle),
}

/// A submission between its two hooks.
pub struct Submission {
    target: Target,
    lane: Option<Arc<Lane>>,
    /// Where the lists run, or else why nothing can be timed there.
    queue_info: Result<QueueInfo, loss::Reason>,
    prepared: Vec<Prepared>,
    executions: Vec<Box<dyn Execution>>,
    /// Executions of lists that we know nothing of.
    unknown: usize,
    /// What to submit in place of the program's lists, if anything.
    pub lists: Vec<ListHandle>,
}

impl Submission {
    pub fn begin(
        gpu: &'static Gpu,
        target: Target,
        lists: &[ListHandle],
        origin: Origin,
        copier: Copier,
    ) -> Self {
        let lane = match target {
            Target::Queue(queue, _) => gpu.queues.get(queue, || gpu.lists.info(*lists.first()?)),
            Target::List(list) => gpu.lists.get(list).and_then(List::into_lane),
        };
        let queue_info = match &lane {
            Some(lane) if lane.is_capturing() => Err(loss::UNSUPPORTED_OPERATION),
            Some(lane) => Ok(lane.queue_info),
            None => Err(loss::DRIVER_ERROR),
        };
        let (prepared, executions, substitutes) = Default::default();
        let mut submission =
            Self { target, lane, queue_info, prepared, executions, unknown: 0, lists: substitutes };
        lists.iter().for_each(|&list| submission.add(gpu, list, origin, copier));
        if submission.lists == lists {
            submission.lists.clear();
        }
        submission
    }

    fn add(&mut self, gpu: &'static Gpu, list: ListHandle, origin: Origin, copier: Copier) {
        let recording = gpu.lists.recording(list);
        let is_old = recording.as_ref().is_none_or(|recording| recording.is_old());
        if is_old
            && self.queue_info.is_ok()
            && (Views::DEVICE.is_on() || Needs::ANY.is_on())
            && let Some(copy) = copy_of(gpu, list, copier)
            && self.add_copy(copy, origin.caller)
        {
            return;
        }
        match recording {
            Some(recording) => _ = self.prepare(recording, origin.caller),
            None => self.unknown += 1,
        }
        let lane = self.lane.as_ref().filter(|_| is_old && self.queue_info.is_ok());
        match lane.and_then(|lane| WholeRun::new(&gpu.markers, &lane.info, lane.queue_info, origin))
        {
            Some(run) => {
                self.lists.extend(run.around(list));
                self.executions.push(Box::new(run));
            }
            None => self.lists.push(list),
        }
        self.correct_queries(gpu, list);
    }

    /// Follows the list with a [`Requery`] if one of its queries reads times that are out of date.
    fn correct_queries(&mut self, gpu: &Gpu, list: ListHandle) -> Option<()> {
        let results = gpu.events.results.get(list).filter(|_| self.queue_info.is_ok())?;
        let correction = |result: &QueryResult| {
            let event = &result.event;
            let submitted = self.prepared.iter().rev().find_map(|it| it.holder_of(event.handle));
            let lease = if submitted.is_some() { None } else { event.last_times()? };
            let source = submitted.or(lease.as_ref().map(|it| it.event)).unwrap_or(event.handle);
            let destination = result.destination;
            (source != result.source).then_some(Correction { source, _lease: lease, destination })
        };
        let corrections = results.lock().iter().filter_map(correction).collect();
        let requery = Requery::new(&gpu.lists.info(list)?, corrections)?;
        self.lists.push(requery.list);
        self.executions.push(Box::new(requery));
        None
    }

    /// Whether the execution will be followed.
    fn prepare(&mut self, recording: Arc<Recording>, caller: Caller) -> bool {
        let prepared = self.prepared.push_mut(recording.prepare(self.queue_info, caller));
        self.executions.extend(prepared.execution.take());
        prepared.is_followed()
    }

    /// Submits a list's copy if its run can be followed, since it could not be freed otherwise.
    fn add_copy(&mut self, copy: ListCopy, caller: Caller) -> bool {
        let is_followed = self.prepare(copy.recording, caller);
        if is_followed {
            self.lists.push(copy.list);
        } else {
            self.prepared.pop().inspect(Prepared::refused);
        }
        is_followed
    }

    /// Where the work goes, and the list if that is an immediate one.
    pub fn destination(&self) -> Option<(QueueInfo, Option<ListHandle>)> {
        Some((self.queue_info.ok()?, self.lane.as_ref()?.list()))
    }

    pub fn for_each_operation(&self, mut visit: impl FnMut(&Operation)) {
        self.prepared.iter().for_each(|it| it.recording().for_each_operation(&mut visit));
    }

    pub fn finish(self, gpu: &Gpu, accepted: bool) {
        let Self { target, lane, queue_info, prepared, executions, unknown, .. } = self;
        if !accepted {
            return prepared.iter().rev().for_each(Prepared::refused);
        }
        let reason = queue_info.as_ref().err().filter(|it| **it != loss::DRIVER_ERROR);
        if unknown > 0 {
            let reason = *reason.unwrap_or(&loss::BUILT_BEFORE_TRACING);
            Interest::now().lose(Views::DEVICE, reason, unknown);
        }
        let place = lane.map(|lane| (lane.progress.clone(), lane.add_executions(executions)));
        let after = place.as_ref().map_or(0, |(_, ticket)| ticket + 1);
        let signaller = match target {
            Target::List(list) => Signaller::List(list, after),
            Target::Queue(queue, fence) => {
                fence.inspect(|fence| gpu.queues.fences.insert(*fence, (queue, after)));
                Signaller::Queue(queue)
            }
        };
        prepared.iter().for_each(|prepared| prepared.accepted(signaller, place.clone()));
    }
}

fn copy_of(gpu: &Gpu, list: ListHandle, copier: Copier) -> Option<ListCopy> {
    let failures = match gpu.copies.lists.get(list) {
        Some(Ok(copy)) => return Some(copy),
        Some(Err(failures)) => failures,
        None => 0,
    };
    (SETTINGS.copy_old_work && failures < MOST_FAILURES).then_some(())?;
    let _alone = gpu.copies.exclusive.lock();
    let info = gpu.lists.info(list).filter(|_| gpu.devices.is_timing())?;
    let copy = match Lists::may_copy(&info, list) {
        true => copy::of_list(gpu, list, &info, copier).ok_or(failures + 1),
        false => Err(MOST_FAILURES),
    };
    gpu.copies.lists.insert(list, copy.clone());
    copy.ok()
}
