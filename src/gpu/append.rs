//! Timing an operation while the program appends it: the only moment when we may add commands.

use super::{Gpu, List};
use crate::driver::{EventHandle, ListFacts, ListHandle};
use crate::filter::Views;
use crate::gpu::immediate::capture::Captured;
use crate::gpu::immediate::in_flight::Depth;
use crate::gpu::immediate::lane::Lane;
use crate::gpu::objects::describe::Request;
use crate::gpu::objects::program_event::{EventKind, Need};
use crate::gpu::objects::recent::{Recent, RecentEvents};
use crate::gpu::recorded::recording::Template;
use crate::gpu::recorded::twin::commands_to_copy;
use crate::gpu::timing::probe::{Pending, Probe};
use crate::gpu::timing::stock::Shortage;
use crate::loss;
use crate::pipeline::event::{Operation, Origin, Work};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// The arguments that all appends of operations share.
pub struct Command<'a> {
    pub api: u32,
    pub id: u64,
    pub list: ListHandle,
    pub signal: Option<EventHandle>,
    pub waits: &'a [EventHandle],
}

/// The place of an operation between the two hooks of its append. It is filled and read where it
/// lies, since moving this much costs more than all the rest. Its list and its program's event
/// are the last that the thread's [`Recent`] gave, so nothing is looked up there until `commit`.
#[derive(Default)]
pub struct Appending(Option<Append>);

struct Append {
    handle: ListHandle,
    work: Work,
    id: u64,
    probe: Probe,
    program_event: Option<(EventHandle, Need)>,
    command_id: Option<u64>,
    recorded: bool,
    /// A command of ours that refers to our events comes after it.
    followed: bool,
    captured: Captured,
}

/// What the driver made of an append.
#[derive(Clone, Copy)]
pub struct Outcome {
    pub accepted: bool,
    /// The signal event that reached the driver. Another tracer may have replaced ours.
    pub signal: Option<EventHandle>,
}

impl Gpu {
    /// Gives the event that the driver is to get in place of the program's, if any.
    #[inline(always)]
    pub fn begin_append(
        &self,
        command: &Command,
        request: &Request,
        appending: &mut Appending,
        recent: &mut Recent,
    ) -> Option<EventHandle> {
        self.begin_append_to(|| self.list(command.list), command, request, appending, recent)
    }

    /// What an append is about, and whether its list is capturing, before anything is done for it.
    pub fn preview(
        &self,
        command: &Command,
        request: &Request,
        recent: &mut Recent,
    ) -> Option<(ListFacts, Work, bool)> {
        let list =
            recent.lists.get_with(&self.known.lists, command.list, || self.list(command.list))?;
        let capturing = matches!(list, List::Immediate(lane) if self.will_capture(lane, command.waits, &mut recent.events) == Captured::Yes);
        let work = self.describe(list.site(), command.api, request, &mut recent.kernel_names);
        Some((list.site().facts, work, capturing))
    }

    #[inline(always)]
    pub(super) fn begin_append_to(
        &self,
        find_list: impl FnOnce() -> Option<List>,
        command: &Command,
        request: &Request,
        Appending(place): &mut Appending,
        recent: &mut Recent,
    ) -> Option<EventHandle> {
        *place = None;
        let Some(list) = recent.lists.get_with(&self.known.lists, command.list, find_list) else {
            loss::count(loss::DRIVER_ERROR, request.views().is_on().into());
            return None;
        };
        let views = Views::enabled();
        if let List::Immediate(lane) = list {
            if !request.views().need_timing(views) {
                self.leave_unwanted(lane, command, &mut recent.events);
                return None;
            }
            lane.expect_append();
        }
        let append = place.insert(Append {
            handle: command.list,
            work: self.describe(list.site(), command.api, request, &mut recent.kernel_names),
            id: command.id,
            probe: Probe::default(),
            program_event: None,
            command_id: None,
            recorded: false,
            followed: false,
            captured: Captured::No,
        });
        let view = append.work.view();
        append.recorded = view.meets(views);
        let placed = match list {
            List::Immediate(lane) => {
                append.captured = self.will_capture(lane, command.waits, &mut recent.events);
                if append.captured == Captured::Yes || !view.need_timing(views) {
                    self.leave_untimed(lane, command, append.captured, append.recorded);
                    *place = None;
                    return None;
                }
                match command.signal {
                    None => self.take_event(list).map(|own| append.probe.own = Some(own)),
                    Some(_) => self.place_probe(append, list, command, false, &mut recent.events),
                }
            }
            List::Regular(recording) => {
                // Only launches are mutable, and the driver keeps an id for the next of them.
                let mutable = matches!(append.work, Work::Kernel { .. })
                    .then(|| recording.replace_next_command(None))
                    .flatten()
                    .unwrap_or_default();
                (append.command_id, append.probe.before) = (mutable.id, mutable.before);
                self.place_probe(
                    append,
                    list,
                    command,
                    mutable.signal_may_change,
                    &mut recent.events,
                )
            }
        };
        if let Err(shortage) = placed {
            append.give_up(list, shortage);
            *place = None;
            return None;
        }
        append.probe.own
    }

    #[inline(never)]
    fn leave_unwanted(&self, lane: &Arc<Lane>, command: &Command, events: &mut RecentEvents) {
        if let Some(signal) = command.signal {
            let captured = Views::DEVICE.is_on()
                && self.will_capture(lane, command.waits, events) == Captured::Yes;
            self.note_signal(lane, signal, captured);
        }
    }

    #[cold]
    fn leave_untimed(&self, lane: &Arc<Lane>, command: &Command, captured: Captured, viewed: bool) {
        let captured = captured == Captured::Yes;
        if captured && viewed {
            self.captured_unclaimed.fetch_add(1, Relaxed);
        }
        if let Some(signal) = command.signal {
            self.note_signal(lane, signal, captured);
        }
    }

    /// Decides between the two ways of timing: our event on the operation, or barriers around it.
    #[inline(never)]
    fn place_probe(
        &self,
        append: &mut Append,
        list: &List,
        command: &Command,
        signal_may_change: bool,
        events: &mut RecentEvents,
    ) -> Result<(), Shortage> {
        if matches!(list, List::Regular(_)) && !self.prepares_lists() {
            return Err(Shortage::NotWanted);
        }
        let mut keeps_event = false;
        if let Some(signal) = command.signal
            && let Some(event) =
                events.get_with(&self.known.events, signal, || Some(self.program_event(signal)))
        {
            let kind = self.kind_of(event);
            if let (EventKind::Timestamp { .. }, List::Immediate(_)) = (kind, list) {
                event.save_times();
            }
            keeps_event = signal_may_change || matches!(kind, EventKind::Timestamp { .. });
            append.program_event = Some((signal, need(kind, keeps_event, list)));
        }
        if !keeps_event {
            append.probe.own = Some(self.take_event(list)?);
        }
        if keeps_event || signal_may_change {
            append.probe.after = Some(self.take_event(list)?);
            if append.probe.before.is_none() {
                append.probe.before =
                    Some(self.append_marker(list, command.list, command.waits)?);
            }
        }
        Ok(())
    }

    /// Appends a barrier that signals an event of ours.
    pub(super) fn append_marker(
        &self,
        list: &List,
        handle: ListHandle,
        waits: &[EventHandle],
    ) -> Result<EventHandle, Shortage> {
        let event = self.take_event(list)?;
        if self.driver.append_barrier(handle, Some(event), waits).is_err() {
            list.site().stock.give_back([event]);
            return Err(Shortage::Lost(loss::DRIVER_ERROR));
        }
        if let List::Regular(recording) = list {
            recording.keep(event);
        }
        Ok(event)
    }

    #[inline(always)]
    fn take_event(&self, list: &List) -> Result<EventHandle, Shortage> {
        match list {
            List::Regular(recording) => recording.take_event(),
            // Nobody ever waits on some lanes, such as those for copies.
            List::Immediate(lane) => lane.take_event(|| {
                for other in self.lanes().iter().filter(|other| {
                    !Arc::ptr_eq(other, lane) && Arc::ptr_eq(&other.site.stock, &lane.site.stock)
                }) {
                    other.collect(Depth::Front);
                    other.return_surplus();
                }
            }),
        }
    }

    /// A command that we do not time is about to signal the program's event.
    pub fn before_signal(&self, list: ListHandle, event: Option<EventHandle>) {
        let Some(event) = event else { return };
        match self.list(list) {
            Some(List::Immediate(lane)) => {
                self.note_signal(&lane, event, Views::DEVICE.is_on() && lane.is_capturing())
            }
            // We will not know when it is signalled, and so must never answer for it.
            _ => self.program_event(event).stop_answering(),
        }
    }

    /// The program appended work whose parts cannot be given events.
    pub fn appended_untimeable(&self, list: ListHandle, views: Views) {
        match self.list(list) {
            Some(List::Regular(recording)) => recording.add_gap(views, loss::UNSUPPORTED_OPERATION),
            Some(List::Immediate(lane)) if lane.is_capturing() => {}
            _ => loss::count(loss::UNSUPPORTED_OPERATION, views.is_on().into()),
        }
    }
}

pub(super) fn need(kind: EventKind, keeps_event: bool, list: &List) -> Need {
    // The host may not ask a counter-based event that belongs to a graph.
    let in_graph = matches!(list, List::Regular(recording) if recording.is_graph);
    match kind {
        EventKind::Timestamp { host_visible: true, surely_ordinary }
            if surely_ordinary || !in_graph =>
        {
            Need::ToRead
        }
        EventKind::Unknown if !keeps_event => Need::ToAnswer,
        _ => Need::Nothing,
    }
}

impl Appending {
    /// Appends what must come after the operation.
    #[inline(always)]
    pub fn follow_up(&mut self, outcome: Outcome, recent: &Recent) {
        if let Some(append) = &mut self.0
            && (!outcome.accepted || append.needs_follow_up())
            && recent.lists.last().is_some_and(|list| !append.follow_up(list, outcome))
        {
            self.0 = None;
        }
    }

    /// From here on the operation can be collected.
    #[inline(always)]
    pub fn commit(&mut self, origin: Origin, recent: &Recent) {
        let (Some(append), Some(list)) = (&self.0, recent.lists.last()) else { return };
        let operation = || Operation { work: append.work, id: append.id, origin };
        let program_event =
            append.program_event.and_then(|(_, need)| Some((recent.events.last()?, need)));
        match list {
            List::Immediate(lane) => lane.add(
                append.followed,
                #[inline(always)]
                |ticket| {
                    let (event, need) = program_event?;
                    event.begin_turn_on(lane, ticket, need)
                },
                |claim| Pending {
                    operation: operation(),
                    probe: append.probe,
                    claim,
                    recorded: append.recorded,
                    submitted: origin.appended,
                },
            ),
            List::Regular(recording) => recording.add(Template {
                operation: operation(),
                probe: append.probe,
                program_event: program_event.map(|(event, need)| (event.clone(), need)),
                command_id: append.command_id,
            }),
        }
        self.0 = None;
    }
}

impl Append {
    #[inline(always)]
    fn needs_follow_up(&self) -> bool {
        self.program_event.is_some()
            || self.probe.after.is_some()
            || self.captured == Captured::Perhaps
    }

    /// Whether the operation is still to be timed.
    #[inline(never)]
    fn follow_up(&mut self, list: &List, outcome: Outcome) -> bool {
        if !outcome.accepted {
            self.release(list);
            return false;
        }
        self.followed = self.relay(list, outcome) || self.probe.after.is_some();
        if self.captured == Captured::Perhaps
            && matches!(list, List::Immediate(lane) if lane.is_capturing())
        {
            list.site().stock.abandon(self.probe.events().count());
            return false;
        }
        if let Some(after) = self.probe.after
            && list.site().driver().append_barrier(self.handle, Some(after), &[]).is_err()
        {
            self.probe.after = None;
            list.site().stock.give_back([after]);
            if self.probe.own.is_none() {
                self.give_up(list, Shortage::Lost(loss::DRIVER_ERROR));
                return false;
            }
        }
        true
    }

    /// Has the next command signal the program's event, if the operation signals ours instead.
    /// Says whether that command may be waiting for ours.
    #[inline]
    fn relay(&self, list: &List, outcome: Outcome) -> bool {
        let (Some(own), Some((event, _))) = (self.probe.own, self.program_event) else {
            return false;
        };
        let (site, handle) = (list.site(), self.handle);
        let driver = site.driver();
        if site.is_in_order() && driver.append_signal(handle, event).is_ok() {
            return false;
        }
        // A regular list may run when we are no longer there to reset our event, and another
        // tracer signals it only after this. Both get a barrier that waits for everything instead.
        let waits = matches!(list, List::Immediate(_)) && outcome.signal == Some(own);
        let own = [own];
        if driver.append_barrier(handle, Some(event), if waits { &own } else { &[] }).is_err() {
            // The program would hang without its signal, so try the other way to give it.
            if !site.is_in_order() && driver.append_barrier(handle, None, &[]).is_err() {
                let _ = driver.append_wait(handle, &own);
            }
            let _ = driver.append_signal(handle, event);
            return true;
        }
        waits
    }

    /// The operation will run untimed.
    #[cold]
    fn give_up(&self, list: &List, shortage: Shortage) {
        match (list, shortage) {
            (List::Regular(recording), Shortage::Lost(reason)) => {
                recording.add_gap(self.work.view(), reason)
            }
            (List::Regular(recording), Shortage::NotWanted) => {
                recording.missed(self.work.view(), || {
                    commands_to_copy(&recording.site, self.handle).is_some()
                });
            }
            (List::Immediate(_), Shortage::Lost(reason)) => loss::count(reason, 1),
            (List::Immediate(_), Shortage::NotWanted) => {}
        }
        self.release(list);
    }

    #[cold]
    fn release(&self, list: &List) {
        list.site().stock.give_back(self.probe.own.into_iter().chain(self.probe.after));
        if let (List::Immediate(lane), Some(before)) = (list, self.probe.before) {
            lane.discard(before);
        }
    }
}
