//! Timing an operation while the program appends it: the only moment when we may add commands.

use super::{Gpu, List};
use crate::driver::{EventHandle, ListFacts, ListHandle};
use crate::filter::Views;
use crate::gpu::immediate::capture::Captured;
use crate::gpu::immediate::lane::{Depth, Lane};
use crate::gpu::objects::describe::Request;
use crate::gpu::objects::program_event::{EventKind, Need, ProgramEvent};
use crate::gpu::objects::recent::Recent;
use crate::gpu::recorded::recording::{MutableCommand, Template};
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
/// lies, since moving this much costs more than all the rest.
#[derive(Default)]
pub struct Appending {
    append: Option<Append>,
    recent: Recent,
}

struct Append {
    list: List,
    handle: ListHandle,
    work: Work,
    id: u64,
    probe: Probe,
    program_event: Option<(Arc<ProgramEvent>, Need)>,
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
    ) -> Option<EventHandle> {
        let Some(list) = appending.recent.take_list(self, command.list) else {
            loss::count(loss::DRIVER_ERROR, request.views().is_on().into());
            return None;
        };
        self.begin_append_to(list, command, request, appending)
    }

    /// What an append is about, and whether its list is capturing, before anything is done for it.
    pub fn preview(&self, command: &Command, request: &Request) -> Option<(ListFacts, Work, bool)> {
        let list = self.list(command.list)?;
        let capturing = matches!(&list, List::Immediate(lane) if self.will_capture(lane, command.waits) == Captured::Yes);
        Some((
            list.site().facts,
            self.describe(list.site(), command.api, request, &mut Recent::default()),
            capturing,
        ))
    }

    #[inline(always)]
    pub(super) fn begin_append_to(
        &self,
        list: List,
        command: &Command,
        request: &Request,
        appending: &mut Appending,
    ) -> Option<EventHandle> {
        let (id, views) = (command.id, Views::enabled());
        if let List::Immediate(lane) = &list
            && !request.views().need_timing(views)
        {
            if let Some(signal) = command.signal {
                let captured = Views::DEVICE.is_on()
                    && self.will_capture(lane, command.waits) == Captured::Yes;
                self.note_signal(lane, signal, captured);
            }
            return None;
        }
        let work = self.describe(list.site(), command.api, request, &mut appending.recent);
        let (mut captured, mut mutable) = (Captured::No, None);
        match &list {
            List::Immediate(lane) => {
                captured = self.will_capture(lane, command.waits);
                if captured == Captured::Yes || !work.view().need_timing(views) {
                    self.leave_untimed(lane, command, captured, work.view().meets(views));
                    return None;
                }
            }
            // Only launches are mutable, and the driver keeps an id for the next of them.
            List::Regular(recording) if matches!(work, Work::Kernel { .. }) => {
                mutable = recording.replace_next_command(None)
            }
            List::Regular(_) => {}
        }
        let command_id = mutable.and_then(|mutable| mutable.id);
        let probe =
            Probe { before: mutable.and_then(|mutable| mutable.before), ..Probe::default() };
        let append = appending.append.insert(Append {
            list,
            handle: command.list,
            work,
            id,
            probe,
            program_event: None,
            command_id,
            recorded: work.view().meets(views),
            followed: false,
            captured,
        });
        if let Err(shortage) = self.place_probe(append, command, mutable) {
            appending.append.take()?.give_up(shortage);
            return None;
        }
        append.probe.own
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
    #[inline]
    fn place_probe(
        &self,
        append: &mut Append,
        command: &Command,
        mutable: Option<MutableCommand>,
    ) -> Result<(), Shortage> {
        if matches!(append.list, List::Regular(_)) && !self.prepares_lists() {
            return Err(Shortage::NotWanted);
        }
        let signal_may_change = mutable.is_some_and(|mutable| mutable.signal_may_change);
        let mut keeps_event = false;
        if let Some(signal) = command.signal {
            let event = self.program_event(signal);
            let kind = self.kind_of(&event);
            if let (EventKind::Timestamp { .. }, List::Immediate(_)) = (kind, &append.list) {
                event.save_times();
            }
            keeps_event = signal_may_change || matches!(kind, EventKind::Timestamp { .. });
            append.program_event = Some((event, need(kind, keeps_event, &append.list)));
        }
        if !keeps_event {
            append.probe.own = Some(self.take_event(&append.list)?);
        }
        if keeps_event || signal_may_change {
            append.probe.after = Some(self.take_event(&append.list)?);
            if append.probe.before.is_none() {
                append.probe.before =
                    Some(self.append_marker(&append.list, command.list, command.waits)?);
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

    #[inline]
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
    #[inline]
    pub fn follow_up(&mut self, outcome: Outcome) {
        if self.append.as_mut().is_some_and(|append| !append.follow_up(outcome)) {
            self.append = None;
        }
    }

    /// From here on the operation can be collected.
    #[inline]
    pub fn commit(&mut self, origin: &Origin) {
        let Some(append) = &mut self.append else { return };
        let Append { id, probe, command_id, recorded, followed, .. } = *append;
        let operation = || Operation { work: append.work, id, origin: *origin };
        let program_event = append.program_event.take();
        match &append.list {
            List::Immediate(lane) => lane.add(
                followed,
                |ticket| {
                    program_event.and_then(|(event, need)| event.begin_turn_on(lane, ticket, need))
                },
                |claim| Pending {
                    operation: operation(),
                    probe,
                    claim,
                    recorded,
                    submitted: origin.appended,
                },
            ),
            List::Regular(recording) => {
                recording.add(Template { operation: operation(), probe, program_event, command_id })
            }
        }
        if let Some(Append { handle, list, .. }) = self.append.take() {
            self.recent.keep_list(handle, list);
        }
    }
}

impl Append {
    /// Whether the operation is still to be timed.
    #[inline]
    fn follow_up(&mut self, outcome: Outcome) -> bool {
        if !outcome.accepted {
            self.release();
            return false;
        }
        self.followed =
            (self.program_event.is_some() && self.relay(outcome)) || self.probe.after.is_some();
        if self.captured == Captured::Perhaps
            && matches!(&self.list, List::Immediate(lane) if lane.is_capturing())
        {
            self.list.site().stock.abandon(self.probe.events().count());
            return false;
        }
        if let Some(after) = self.probe.after
            && self.list.site().driver().append_barrier(self.handle, Some(after), &[]).is_err()
        {
            self.probe.after = None;
            self.list.site().stock.give_back([after]);
            if self.probe.own.is_none() {
                self.give_up(Shortage::Lost(loss::DRIVER_ERROR));
                return false;
            }
        }
        true
    }

    /// Has the next command signal the program's event, if the operation signals ours instead.
    /// Says whether that command may be waiting for ours.
    #[inline]
    fn relay(&self, outcome: Outcome) -> bool {
        let (Some(own), Some((event, _))) = (self.probe.own, &self.program_event) else {
            return false;
        };
        let (site, list, event) = (self.list.site(), self.handle, event.handle);
        let driver = site.driver();
        if site.is_in_order() && driver.append_signal(list, event).is_ok() {
            return false;
        }
        // A regular list may run when we are no longer there to reset our event, and another
        // tracer signals it only after this. Both get a barrier that waits for everything instead.
        let waits = matches!(self.list, List::Immediate(_)) && outcome.signal == Some(own);
        let own = [own];
        if driver.append_barrier(list, Some(event), if waits { &own } else { &[] }).is_err() {
            // The program would hang without its signal, so try the other way to give it.
            if !site.is_in_order() && driver.append_barrier(list, None, &[]).is_err() {
                let _ = driver.append_wait(list, &own);
            }
            let _ = driver.append_signal(list, event);
            return true;
        }
        waits
    }

    /// The operation will run untimed.
    #[cold]
    fn give_up(&self, shortage: Shortage) {
        match (&self.list, shortage) {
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
        self.release();
    }

    #[cold]
    fn release(&self) {
        self.list.site().stock.give_back(self.probe.own.into_iter().chain(self.probe.after));
        if let (List::Immediate(lane), Some(before)) = (&self.list, self.probe.before) {
            lane.discard(before);
        }
    }
}
