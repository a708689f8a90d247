//! Timing an operation while the program appends it: the only moment when we may add commands.

mod commit;
mod place;

mod operation;

pub use operation::{Command, Outcome};
pub(super) use place::take_event;

use crate::driver::{EventHandle, ListProperties};
use crate::gpu::immediate::Relayed;
use crate::gpu::objects::{Captured, Gpu, List, ThreadCache};
use crate::gpu::timing::describe::AppendRequest;
use crate::gpu::timing::{Audience, Interest, TimeSource};
use crate::loss;
use crate::pipeline::event::{Origin, Work};
use operation::{Append, Timing};

/// The place of an operation between the two hooks of its append. It is filled and read where it
/// lies, since moving this much costs more than all the rest. Its list and its program's event
/// are the last that the thread's cache gave, so nothing is looked up there until `commit`.
#[derive(Default)]
pub struct Appending(Option<Append>);

/// What an append is about, and whether its list is capturing, before anything is done for it.
pub fn preview(
    gpu: &Gpu,
    command: &Command,
    request: &AppendRequest,
    cache: &mut ThreadCache,
) -> Option<(ListProperties, Work, bool)> {
    let list = gpu.lists.get_cached(command.list, &mut cache.lists)?;
    let capturing = matches!(list, List::Immediate(lane)
        if matches!(gpu.captures.will_capture(lane, command.waits, &gpu.events, &mut cache.events), Captured::Yes | Captured::Likely));
    let work = gpu.resources.describe(list.info(), command.api, request, &mut cache.kernel_names);
    Some((list.info().properties, work, capturing))
}

impl Appending {
    /// Gives the event that the driver is to get in place of the program's, if any.
    #[inline(always)]
    pub fn begin(
        &mut self,
        gpu: &Gpu,
        command: &Command,
        request: &AppendRequest,
        cache: &mut ThreadCache,
    ) -> Option<EventHandle> {
        self.0 = None;
        let Some(list) = gpu.lists.get_cached(command.list, &mut cache.lists) else {
            Interest::now().lose(request.views(), loss::DRIVER_ERROR, 1);
            return None;
        };
        let interest = Interest::now();
        let is_wanted = interest.needs_timing(request.views());
        if let List::Immediate(lane) = list {
            if !is_wanted && command.signal.is_none() {
                return None;
            }
            lane.expect_append();
        }
        let work = match list {
            List::Immediate(_) if !is_wanted => Work::Barrier { api: command.api, waits: 0 },
            _ => gpu.resources.describe(list.info(), command.api, request, &mut cache.kernel_names),
        };
        let append = self.0.insert(Append::new(command, work));
        if is_wanted {
            append.audience = interest.audience(&append.work);
        }
        match list {
            List::Immediate(lane) => {
                let is_wanted = is_wanted && interest.needs_timing_for(append.audience);
                append.place_on_lane(gpu, lane, command, is_wanted, &mut cache.events);
            }
            List::Regular(recording) => {
                append.place_in_recording(gpu, recording, command, &mut cache.events)
            }
        }
        append.signal()
    }

    /// Like [`Self::begin`], for a graph's replay on an immediate list, which counts as one
    /// operation.
    pub(super) fn begin_replay(
        &mut self,
        gpu: &Gpu,
        command: &Command,
        work: Work,
        is_wanted: bool,
        cache: &mut ThreadCache,
    ) -> Option<EventHandle> {
        self.0 = None;
        let List::Immediate(lane) = gpu.lists.get_cached(command.list, &mut cache.lists)? else {
            return None;
        };
        let append = self.0.insert(Append::new(command, work));
        if is_wanted {
            append.audience = Interest::now().audience_of_whole_run();
        }
        append.place_on_lane(gpu, lane, command, is_wanted, &mut cache.events);
        append.signal()
    }

    /// Leaves a replay without a record, since its operations have their own.
    pub(super) fn keep_silent(&mut self) {
        self.0.iter_mut().for_each(|append| append.audience = Audience::default());
    }

    /// Appends what must come after the operation.
    #[inline(always)]
    pub fn follow_up(&mut self, outcome: Outcome, cache: &ThreadCache) {
        if let Some(append) = &mut self.0
            && (!outcome.accepted
                || append.has_signal
                || append.captured != Captured::No
                || outcome.signal != append.own())
            && let Some(list) = cache.lists.last()
        {
            append.follow_up(list, outcome, cache);
            if !outcome.accepted {
                self.0 = None;
            }
        }
    }

    /// Adds the operation to its lane or recording. From here on it can be collected.
    #[inline(always)]
    pub fn commit(&mut self, gpu: &Gpu, origin: Origin, cache: &ThreadCache) {
        let (Some(append), Some(list)) = (&mut self.0, cache.lists.last()) else { return };
        let event = cache.events.last().filter(|_| append.has_signal);
        match (list, &append.timing) {
            (List::Immediate(lane), &Timing::Own(own)) => {
                let pending = || append.pending(origin, TimeSource::Own(own));
                match event {
                    None => _ = lane.add(pending),
                    Some(event) => {
                        let relayed = Relayed { event: event.clone(), waits: append.relay_waits };
                        lane.add_swapped(append.list, (own, append.is_kernel()), relayed, pending);
                    }
                }
            }
            (List::Immediate(lane), _) => append.commit_without_own(gpu, lane, origin, event),
            (List::Regular(recording), _) => append.record(recording, origin, event),
        }
        self.0 = None;
    }
}
