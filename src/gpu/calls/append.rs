//! Timing an operation while the program appends it: the only moment when we may add commands.

use super::signal;
use crate::driver::{EventHandle, ListHandle, ListProperties};
use crate::gpu::device::Shortage;
use crate::gpu::events::{Borrow, EventCache, Loan, ProgramEvent, RecordedUse, Role, Signaller};
use crate::gpu::immediate::{Lane, Relayed};
use crate::gpu::objects::{Captured, Gpu, List, Lists, ThreadCache};
use crate::gpu::replay::{Purpose, Recording, Step};
use crate::gpu::timing::describe::Request;
use crate::gpu::timing::{Audience, Depth, Interest, Pending, Source, Submitted, relay};
use crate::loss;
use crate::pipeline::event::{Operation, Origin, Work};
use std::sync::Arc;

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
/// are the last that the thread's cache gave, so nothing is looked up there until `commit`.
#[derive(Default)]
pub struct Appending(Option<Append>);

struct Append {
    list: ListHandle,
    work: Work,
    id: u64,
    audience: Audience,
    timing: Timing,
    has_signal: bool,
    /// It signals this alias of the program's event, and `timing` is about the alias.
    alias: Option<Arc<ProgramEvent>>,
    captured: Captured,
    /// The command that signals the program's event waits for ours.
    relay_waits: bool,
    command_id: Option<u64>,
    save: Option<usize>,
}

enum Timing {
    /// It signals our event, in place of the program's if it has one.
    Own(EventHandle),
    /// It keeps the program's event. On a regular list each execution has its own loan.
    Borrowed(Option<Loan>),
    /// Its event can be neither swapped nor read.
    Impossible,
    None(Shortage),
}

/// What the driver made of an append.
#[derive(Clone, Copy)]
pub struct Outcome {
    pub accepted: bool,
    /// The signal event that reached the driver. Another tracer may have replaced ours.
    pub signal: Option<EventHandle>,
}

/// What an append is about, and whether its list is capturing, before anything is done for it.
pub fn preview(
    gpu: &Gpu,
    command: &Command,
    request: &Request,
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
        request: &Request,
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

    /// The same for the replay of a graph on an immediate list, which counts as one operation.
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

    /// For a replay whose operations have records of their own.
    pub(super) fn keep_silent(&mut self) {
        self.0.iter_mut().for_each(|append| append.audience = Audience::default());
    }

    /// Appends what must come after the operation.
    #[inline(always)]
    pub fn follow_up(&mut self, outcome: Outcome, cache: &ThreadCache) {
        if let Some(append) = &mut self.0
            && (!outcome.accepted || append.has_signal || append.captured != Captured::No)
            && let Some(list) = cache.lists.last()
        {
            append.follow_up(list, outcome, cache);
            if !outcome.accepted {
                self.0 = None;
            }
        }
    }

    /// From here on the operation can be collected.
    #[inline(always)]
    pub fn commit(&mut self, gpu: &Gpu, origin: Origin, cache: &ThreadCache) {
        let (Some(append), Some(list)) = (&mut self.0, cache.lists.last()) else { return };
        let event = cache.events.last().filter(|_| append.has_signal);
        match (list, &append.timing) {
            (List::Immediate(lane), &Timing::Own(own)) => {
                let pending = || append.pending(origin, Source::Own(own));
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

impl Append {
    #[inline(always)]
    fn new(command: &Command, work: Work) -> Self {
        Self {
            list: command.list,
            work,
            id: command.id,
            audience: Audience::default(),
            timing: Timing::None(Shortage::NotWanted),
            has_signal: command.signal.is_some(),
            alias: None,
            captured: Captured::No,
            relay_waits: false,
            command_id: None,
            save: None,
        }
    }

    #[inline(always)]
    fn own(&self) -> Option<EventHandle> {
        if let Timing::Own(own) = self.timing { Some(own) } else { None }
    }

    /// The event that it signals in place of the program's, if any.
    #[inline(always)]
    fn signal(&self) -> Option<EventHandle> {
        self.own().or_else(|| self.alias.as_ref().map(|alias| alias.handle))
    }

    #[inline(always)]
    fn is_kernel(&self) -> bool {
        matches!(self.work, Work::Kernel { .. })
    }

    #[inline(always)]
    fn pending(&self, origin: Origin, source: Source) -> Pending {
        let operation = Operation { work: self.work, id: self.id, origin };
        Pending {
            submitted: Submitted { operation, audience: self.audience, time: origin.appended },
            source,
        }
    }

    #[inline(always)]
    fn place_on_lane(
        &mut self,
        gpu: &Gpu,
        lane: &Arc<Lane>,
        command: &Command,
        is_wanted: bool,
        cache: &mut EventCache,
    ) {
        self.captured = gpu.captures.will_capture(lane, command.waits, &gpu.events, cache);
        if is_wanted && self.captured == Captured::Perhaps {
            self.captured = try_waits(gpu, lane, command);
        }
        let event =
            command.signal.and_then(|signal| gpu.events.get(signal, lane.info.device, cache));
        if matches!(self.captured, Captured::Yes | Captured::Likely) {
            return;
        }
        if let Some(alias) = event.and_then(|event| event.alias()) {
            self.place_on_alias(gpu, lane, alias, is_wanted);
        } else if let Some(event) = event
            && let Some(timing) = self.keep_event(lane, event, is_wanted)
        {
            self.timing = timing;
        } else if is_wanted {
            self.timing = take_event(gpu, lane).map_or_else(Timing::None, Timing::Own);
        }
    }

    #[cold]
    fn place_on_alias(
        &mut self,
        gpu: &Gpu,
        lane: &Lane,
        alias: Arc<ProgramEvent>,
        is_wanted: bool,
    ) {
        let borrow =
            if is_wanted && self.audience.is_announced { Borrow::IfAlone } else { Borrow::No };
        let loan = signal::before_on_lane(lane, self.use_alias(gpu, alias), borrow);
        self.timing = loan.map_or(Timing::Impossible, |loan| Timing::Borrowed(Some(loan)));
    }

    fn use_alias(&mut self, gpu: &Gpu, alias: Arc<ProgramEvent>) -> &Arc<ProgramEvent> {
        gpu.lanes().iter().for_each(|lane| lane.give_up_times_in(alias.handle));
        self.alias.insert(alias)
    }

    /// How the operation is timed if it keeps the program's event, or `None` if it does not.
    #[inline]
    fn keep_event(
        &self,
        lane: &Lane,
        event: &Arc<ProgramEvent>,
        is_wanted: bool,
    ) -> Option<Timing> {
        let can_swap = event.can_be_swapped(&lane.info);
        if event.kind.is_readable {
            // A copy engine cannot save times, and a replay has commands of ours behind it.
            let is_suitable = self.audience.is_announced && lane.info.runs_kernels();
            let borrows = is_wanted
                && (!can_swap || (is_suitable && event.is_worth_borrowing(&lane.info, 0)));
            let borrow = if borrows { Borrow::IfAlone } else { Borrow::No };
            if let loan @ Some(_) = signal::before_on_lane(lane, event, borrow) {
                return Some(Timing::Borrowed(loan));
            }
        }
        (is_wanted && !can_swap).then_some(Timing::Impossible)
    }

    #[inline(never)]
    fn place_in_recording(
        &mut self,
        gpu: &Gpu,
        recording: &Recording,
        command: &Command,
        cache: &mut EventCache,
    ) {
        let (info, mutable) = (&recording.info, recording.next_command());
        let event = command.signal.and_then(|signal| gpu.events.get(signal, info.device, cache));
        self.command_id = mutable.map(|command| command.id);
        let may_change = mutable.is_some_and(|it| it.signal_may_change);
        let alias = event.filter(|_| !may_change).and_then(|event| event.alias());
        let alias = alias.map(|alias| self.use_alias(gpu, alias).clone());
        let event = alias.as_ref().or(event);
        self.save =
            event.and_then(|event| recording.save_before(command.list, event, command.waits));
        let is_wanted = recording.purpose != Purpose::Program || gpu.devices.is_timing();
        if let Err(shortage) =
            if is_wanted { recording.instrument() } else { Err(Shortage::NotWanted) }
        {
            self.timing = Timing::None(shortage);
            return;
        }
        if let Some(event) = event {
            let can_swap = event.can_be_swapped(info) && !may_change && alias.is_none();
            let can_borrow = event.kind.is_readable && recording.purpose != Purpose::CopyOfGraph;
            let is_worth = || {
                info.runs_kernels()
                    && event.is_worth_borrowing(info, recording.uses_of(event.handle))
            };
            if can_borrow && (!can_swap || is_worth()) {
                self.timing = Timing::Borrowed(None);
                return;
            }
            if !can_swap {
                self.timing = Timing::Impossible;
                return;
            }
        }
        self.timing = recording.take_event().map_or_else(Timing::None, Timing::Own);
    }

    #[inline(never)]
    fn follow_up(&mut self, list: &List, outcome: Outcome, cache: &ThreadCache) {
        let (info, own) = (list.info(), self.own());
        if !outcome.accepted {
            return info.pool.give_back(own);
        }
        let needs_relay = self.has_signal && self.signal().is_some();
        if let Some(event) = cache.events.last().filter(|_| needs_relay) {
            // A regular list may run when we are no longer there to reset our event, and another
            // tracer signals it only after this.
            let may_wait = matches!(list, List::Immediate(_)) && outcome.signal == own;
            self.relay_waits = relay(info, self.list, event, own.filter(|_| may_wait));
        }
        match (self.captured, list) {
            (Captured::Yes | Captured::No, _) => {}
            (_, List::Immediate(lane)) if lane.is_capturing() => self.captured = Captured::Yes,
            _ => (self.captured, self.timing) = (Captured::No, Timing::Impossible),
        }
    }

    #[inline(never)]
    fn commit_without_own(
        &mut self,
        gpu: &Gpu,
        lane: &Lane,
        origin: Origin,
        event: Option<&Arc<ProgramEvent>>,
    ) {
        let mut ticket = None;
        match &mut self.timing {
            Timing::Borrowed(loan) => {
                ticket = loan
                    .take()
                    .map(|loan| lane.add(|| self.pending(origin, Source::Borrowed(loan))));
            }
            Timing::Impossible => self.audience.lose(loss::UNSUPPORTED_OPERATION),
            Timing::None(Shortage::Lost(reason)) => self.audience.lose(*reason),
            _ => {}
        }
        if self.captured == Captured::Yes {
            gpu.captures.note(self.list, &lane.info, event, self.audience.clients);
        } else if let Some(event) = event {
            let signaller =
                Signaller::List(self.list, ticket.unwrap_or_else(|| lane.next_ticket()));
            match &self.alias {
                Some(alias) => event.signalled_through(alias, signaller),
                None => event.signalled(signaller),
            }
        }
    }

    #[inline(never)]
    fn record(&self, recording: &Recording, origin: Origin, event: Option<&Arc<ProgramEvent>>) {
        if self.is_kernel() && self.command_id.is_some() {
            recording.set_next_command(None);
        }
        let mut operation = Some(Operation { work: self.work, id: self.id, origin });
        let role = match self.timing {
            Timing::Own(_) => Role::Swapped,
            Timing::Borrowed(_) => Role::Borrowed,
            Timing::Impossible => Role::Signalled,
            Timing::None(shortage) => {
                match shortage {
                    Shortage::Lost(reason) => recording.add_gap(self.work.view(), reason),
                    Shortage::NotWanted => Lists::missed(recording, self.list, self.work.view()),
                }
                operation = None;
                Role::Signalled
            }
        };
        if operation.is_some() || event.is_some() {
            let signal = self.alias.as_ref().or(event).map(|it| RecordedUse::new(it.clone(), role));
            let Self { save, command_id, .. } = *self;
            recording.add(Step {
                operation,
                own: self.own(),
                signal,
                alias: None,
                save,
                command_id,
            });
        }
        if let (Some(event), alias @ Some(_)) = (event, self.alias.clone()) {
            let signal = Some(RecordedUse::new(event.clone(), Role::Signalled));
            recording.add(Step { signal, alias, ..Step::default() });
        }
    }
}

/// Appends the command's waits ahead of it, which makes the list join a capture if the command would.
#[cold]
fn try_waits(gpu: &Gpu, lane: &Lane, command: &Command) -> Captured {
    if gpu.driver.append_wait(command.list, command.waits).is_err() || lane.is_capturing() {
        return Captured::Likely;
    }
    let events = command.waits.iter().map(|event| gpu.events.learn(*event, lane.info.device));
    events.for_each(|event| event.leave_capture());
    Captured::No
}

#[inline(always)]
pub(super) fn take_event(gpu: &Gpu, lane: &Arc<Lane>) -> Result<EventHandle, Shortage> {
    // Nobody ever waits on some lanes, such as those for copies.
    lane.take_event(|| {
        let shares_pool = |other: &&Arc<Lane>| {
            !Arc::ptr_eq(other, lane) && Arc::ptr_eq(&other.info.pool, &lane.info.pool)
        };
        for other in gpu.lanes().iter().filter(shares_pool) {
            other.collect(Depth::Front);
            other.return_surplus();
        }
    })
}
