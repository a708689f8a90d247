//! Commands that yield no record, but signal, reset or read the program's events.

use crate::demand::{ClientSet, Views};
use crate::driver::{EventHandle, ListHandle, QueryDestination};
use crate::gpu::events::*;
use crate::gpu::immediate::{Lane, save_ticks};
use crate::gpu::objects::{Gpu, List};
use crate::gpu::replay::{RecordingKind, Step};
use crate::gpu::timing::Interest;
use crate::loss;
use std::sync::Arc;

/// A command that signals or resets an event of the program's, between its two hooks.
pub struct EventCommand {
    handle: ListHandle,
    list: List,
    event: Arc<ProgramEvent>,
    role: Role,
    save: Option<usize>,
}

pub fn before_signal(
    gpu: &Gpu,
    list: ListHandle,
    event: Option<EventHandle>,
) -> Option<EventCommand> {
    EventCommand::begin(gpu, list, event?, Role::Signalled)
}

pub fn before_reset(gpu: &Gpu, list: ListHandle, event: EventHandle) -> Option<EventCommand> {
    EventCommand::begin(gpu, list, event, Role::Reset)
}

/// Saves the times that a command would wipe from its event, and gives any loan of the event. Call
/// inside the program's append of that command.
pub(super) fn before_on_lane(
    lane: &Lane,
    event: &Arc<ProgramEvent>,
    borrow: Borrow,
) -> Option<Loan> {
    event.use_on(lane.info.device);
    let (request, loan) = event.before_signal(borrow);
    request.and_then(|request| save_ticks(lane, event.handle, request));
    loan
}

impl EventCommand {
    fn begin(gpu: &Gpu, handle: ListHandle, event: EventHandle, role: Role) -> Option<Self> {
        let list = gpu.lists.get(handle)?;
        let (event, mut save) = (gpu.events.learn(event, list.info().device), None);
        event.use_on(list.info().device);
        match &list {
            List::Regular(recording) => save = recording.save_before(handle, &event, &[]),
            List::Immediate(lane) if !event.kind.is_readable || lane.is_capturing() => {}
            List::Immediate(lane) if role == Role::Reset => {
                event.before_reset().and_then(|request| save_ticks(lane, event.handle, request));
            }
            List::Immediate(lane) => drop(before_on_lane(lane, &event, Borrow::No)),
        }
        Some(Self { handle, list, event, role, save })
    }

    /// Notes what the command does to the event. Call once the driver has accepted it.
    pub fn commit(self, gpu: &Gpu) {
        let Self { handle, list, event, role, save } = self;
        match list {
            List::Regular(recording) => {
                recording.add(Step {
                    signal: Some(RecordedUse::new(event, role)),
                    save,
                    ..Step::default()
                });
            }
            List::Immediate(_) if role == Role::Reset => {}
            List::Immediate(lane) if lane.is_capturing() => {
                gpu.captures.note(handle, &lane.info, Some(&event), ClientSet::NONE)
            }
            List::Immediate(lane) => event.signalled(Signaller::List(handle, lane.next_ticket())),
        }
    }
}

/// Gives the driver's arguments for a query of events' times that the program is appending, if some
/// of those times are in our events.
pub fn before_query(
    gpu: &Gpu,
    handle: ListHandle,
    events: &[EventHandle],
    waits: &[EventHandle],
) -> Option<DeviceQuery> {
    let list = gpu.lists.get(handle)?;
    let (device, all) = (list.info().device, events.iter().copied());
    match &list {
        // Our copy of the graph will redirect it, for the events that the graph signals.
        List::Immediate(lane) if lane.is_capturing() => {
            let is_captured = |event| {
                gpu.events
                    .known(event)
                    .is_some_and(|it| matches!(it.signaller(), Signaller::Capture { .. }))
            };
            gpu.events.must_stay(all.filter(|event| !is_captured(*event)), device);
            None
        }
        List::Immediate(_) => gpu.events.redirect_query(handle, false, (events, waits)),
        List::Regular(recording) => {
            if recording.kind == RecordingKind::Program {
                gpu.events.must_stay(all.filter(|event| recording.uses_of(*event) == 0), device);
            }
            gpu.events.redirect_query(handle, true, (events, waits))
        }
    }
}

/// The program appended work whose parts cannot be given events.
pub fn appended_untimeable(gpu: &Gpu, list: ListHandle, views: Views) {
    match gpu.lists.get(list) {
        Some(List::Regular(recording)) => recording.add_gap(views, loss::UNSUPPORTED_OPERATION),
        Some(List::Immediate(lane)) if lane.is_capturing() => {}
        _ => Interest::now().lose(views, loss::UNSUPPORTED_OPERATION, 1),
    }
}

/// Notes where an accepted query writes. Each result has the event that the program asked about,
/// the one that is read, and its destination.
pub fn after_query(
    gpu: &Gpu,
    list: ListHandle,
    results: impl Iterator<Item = ((EventHandle, EventHandle), QueryDestination)>,
) -> Option<()> {
    let recording = gpu.lists.recording(list).filter(|it| it.kind == RecordingKind::Program)?;
    for ((asked, source), destination) in results.filter(|((it, _), _)| recording.uses_of(*it) == 0)
    {
        let is_ordinary = |event: &Arc<ProgramEvent>| event.kind.counter.is_none();
        if let Some(event) = gpu.events.known(asked).filter(is_ordinary) {
            let result = QueryResult { event, source, destination };
            gpu.events.results.get_or_insert(list, Arc::default).lock().push(result);
        }
    }
    None
}
