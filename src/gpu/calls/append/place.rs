//! Choosing the event that is to hold an operation's times, before the driver gets the append.

use super::operation::{Append, Command, Timing};
use crate::driver::EventHandle;
use crate::gpu::calls::signal;
use crate::gpu::device::Shortage;
use crate::gpu::events::{Borrow, EventCache, ProgramEvent};
use crate::gpu::immediate::Lane;
use crate::gpu::objects::{Captured, Gpu};
use crate::gpu::replay::{Recording, RecordingKind};
use crate::gpu::timing::CollectDepth;
use std::sync::Arc;

impl Append {
    #[inline(always)]
    pub fn place_on_lane(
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
    pub fn place_in_recording(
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
        let is_wanted = recording.kind != RecordingKind::Program || gpu.devices.is_timing();
        if let Err(shortage) =
            if is_wanted { recording.instrument() } else { Err(Shortage::NotWanted) }
        {
            self.timing = Timing::None(shortage);
            return;
        }
        if let Some(event) = event {
            let can_swap = event.can_be_swapped(info) && !may_change && alias.is_none();
            let can_borrow = event.kind.is_readable && recording.kind != RecordingKind::CopyOfGraph;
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

/// Takes one of our events for an operation on a lane.
#[inline(always)]
pub fn take_event(gpu: &Gpu, lane: &Arc<Lane>) -> Result<EventHandle, Shortage> {
    // Nobody ever waits on some lanes, such as those for copies.
    lane.take_event(|| {
        let shares_pool = |other: &&Arc<Lane>| {
            !Arc::ptr_eq(other, lane) && Arc::ptr_eq(&other.info.pool, &lane.info.pool)
        };
        for other in gpu.lanes().iter().filter(shares_pool) {
            other.collect(CollectDepth::Front);
            other.return_surplus();
        }
    })
}
