//! A lane's work that is not yet reported, and the pass that reports what has finished.

use crate::demand::ClientSet;
use crate::driver::EventHandle;
use crate::gpu::device::ListInfo;
use crate::gpu::events::{LoanResult, ProgramEvent};
use crate::gpu::timing::{CollectDepth, Execution, History, Pending, Poll, Reporter, TimeSource};
use crate::pipeline::event::QueueInfo;
use crate::{loss, os};
use std::collections::VecDeque;
use std::sync::Arc;

#[derive(Default)]
pub struct InFlight {
    /// The operations, in order of ticket. An operation reported out of turn leaves a hole.
    slots: VecDeque<InFlightEntry>,
    executions: VecDeque<(u64, Box<dyn Execution>)>,
    pub next_ticket: u64,
    /// Events of finished operations, kept until a later operation finishes: a command behind the
    /// operation may still be waiting for one, and would wait for ever if it were reset.
    retired: Vec<Retired>,
    history: History,
}

/// An operation with its ticket, or the hole that it has left.
pub struct InFlightEntry {
    ticket: u64,
    pending: Option<Pending>,
    relayed: Option<Relayed>,
}

/// The program's event that the command after an operation signals.
pub struct Relayed {
    pub event: Arc<ProgramEvent>,
    /// Whether that command waits for the operation's event.
    pub waits: bool,
}

struct Retired {
    ticket: u64,
    event: EventHandle,
    relayed: Option<Relayed>,
}

impl Retired {
    /// Gives our event for reuse, or `None` if the program's event takes it over.
    #[inline(always)]
    fn release(&self) -> Option<EventHandle> {
        Some(self.event).filter(|&own| !self.relayed.as_ref().is_some_and(|it| it.event.keep(own)))
    }
}

impl InFlight {
    /// Gives the operation the next ticket.
    #[inline(always)]
    pub fn push(&mut self, relayed: Option<Relayed>, pending: impl FnOnce() -> Pending) {
        let ticket = self.next_ticket;
        self.next_ticket += 1;
        let slot = self.slots.push_back_mut(InFlightEntry { ticket, pending: None, relayed });
        // So it is made where it lies, and not copied there.
        slot.pending.get_or_insert_with(pending);
    }

    /// Gives them all the next ticket.
    pub fn push_executions(&mut self, executions: impl IntoIterator<Item = Box<dyn Execution>>) {
        let ticket = self.next_ticket;
        self.next_ticket += 1;
        self.executions.extend(executions.into_iter().map(|execution| (ticket, execution)));
    }

    /// Where the next operation will lie, unless the queue wraps or grows.
    #[inline(always)]
    pub fn next_address(&self) -> usize {
        let (first, second) = self.slots.as_slices();
        if second.is_empty() { first } else { second }.as_ptr_range().end.addr()
    }

    pub fn len(&self) -> usize {
        self.slots.len()
    }

    pub fn is_empty(&self) -> bool {
        self.slots.is_empty() && self.executions.is_empty()
    }

    pub fn holds_events(&self) -> bool {
        !self.retired.is_empty()
    }

    pub fn operations(&self) -> impl Iterator<Item = &Pending> {
        self.slots.iter().flat_map(|slot| &slot.pending)
    }

    /// How many records are owed to that client.
    pub fn unfinished(&self, client: ClientSet) -> usize {
        let own =
            self.operations().filter(|it| it.submitted.audience.clients.meets(client)).count();
        own + self.executions.iter().map(|(_, it)| it.unfinished(client)).sum::<usize>()
    }

    pub fn forget_client(&mut self, client: ClientSet) {
        let pending = self.slots.iter_mut().flat_map(|it| &mut it.pending);
        pending.for_each(|it| it.submitted.audience.remove(client));
        self.executions.iter_mut().for_each(|(_, it)| it.forget_client(client));
    }

    /// Counts as lost an operation that signals this event of ours, which another is about to signal.
    pub fn give_up_times_in(&mut self, own: EventHandle) {
        let pending = self.slots.iter_mut().flat_map(|slot| &mut slot.pending);
        for it in pending.filter(|it| matches!(it.source, TimeSource::Own(event) if event == own)) {
            std::mem::take(&mut it.submitted.audience).lose(loss::OVERWRITTEN);
        }
    }

    pub fn has_work_from(&self, time: u64) -> bool {
        let is_old =
            |slot: &InFlightEntry| slot.pending.as_ref().is_none_or(|it| it.submitted.time <= time);
        self.slots.front().is_some_and(is_old) || !self.executions.is_empty()
    }

    /// Reports finished work, and adds to `spare` the events that can be used again.
    pub fn collect(
        &mut self,
        list: &ListInfo,
        queue_info: &QueueInfo,
        depth: CollectDepth,
        spare: &mut Vec<EventHandle>,
    ) {
        self.collect_operations(list, queue_info, depth, spare);
        // An execution may have saved an operation's times.
        if !self.executions.is_empty() && self.poll_executions(depth) && !self.slots.is_empty() {
            self.collect_operations(list, queue_info, depth, spare);
        }
    }

    #[inline(always)]
    fn collect_operations(
        &mut self,
        list: &ListInfo,
        queue_info: &QueueInfo,
        depth: CollectDepth,
        spare: &mut Vec<EventHandle>,
    ) {
        let Self { slots, retired, history, .. } = self;
        let began = (depth == CollectDepth::All).then(os::now);
        let newest_finished = Reporter::with(list, |reporter| {
            let mut pass = Pass { queue_info, reporter, history, retired, newest_finished: 0 };
            pass.visit_to(depth, slots);
            pass.newest_finished
        });
        history.unfinished_at = began.unwrap_or(history.unfinished_at);
        retired.retain(|it| {
            let is_free = it.ticket < newest_finished;
            if is_free && let Some(event) = it.release().and_then(|event| list.pool.reset(event)) {
                spare.push(event);
            }
            !is_free
        });
    }

    /// Whether any is over.
    #[inline(never)]
    fn poll_executions(&mut self, depth: CollectDepth) -> bool {
        let before = self.executions.len();
        while let Some((ticket, mut execution)) = self.executions.pop_front() {
            match execution.poll(depth) {
                Poll::Running => {
                    self.executions.push_front((ticket, execution));
                    break;
                }
                Poll::Failed => execution.abandon(loss::DRIVER_ERROR),
                Poll::Over(event) => {
                    self.retired.extend(event.map(|event| Retired { ticket, event, relayed: None }))
                }
            }
        }
        self.executions.len() < before
    }

    /// Gives up the events of finished operations, but for those that a command may be waiting
    /// for, unless the list is known to be idle.
    pub fn return_events(&mut self, list: &ListInfo, is_idle: bool) {
        let is_free = |it: &mut Retired| {
            let waiting = it.relayed.as_ref().filter(|relayed| relayed.waits && !is_idle);
            waiting.is_none_or(|relayed| relayed.event.was_relayed(it.event))
        };
        let free = self.retired.extract_if(.., is_free).filter_map(|it| it.release());
        list.pool.recycle(&Vec::from_iter(free));
        // Threads keep their copy of a lane that is forgotten, so its memory must not wait for them.
        if self.is_empty() {
            self.slots.shrink_to_fit();
            self.executions.shrink_to_fit();
            self.retired.shrink_to_fit();
        }
    }

    /// Gives up all work, and the memory for it.
    pub fn abandon(&mut self, list: &ListInfo) {
        let Self { slots, executions, retired, .. } = std::mem::take(self);
        for Retired { event, relayed, .. } in retired {
            abandon_event(list, event, relayed);
        }
        slots.into_iter().for_each(|mut slot| slot.lose(list, loss::NEVER_FINISHED));
        executions.into_iter().for_each(|(_, execution)| execution.abandon(loss::NEVER_FINISHED));
    }
}

struct Pass<'a, 'r> {
    queue_info: &'a QueueInfo,
    reporter: Reporter<'r>,
    history: &'a mut History,
    retired: &'a mut Vec<Retired>,
    newest_finished: u64,
}

impl Pass<'_, '_> {
    #[inline(always)]
    fn visit_to(&mut self, depth: CollectDepth, slots: &mut VecDeque<InFlightEntry>) {
        let limit = if let CollectDepth::Before(ticket) = depth { ticket } else { u64::MAX };
        loop {
            let emptied = self.visit_while_finished(slots.iter_mut(), limit);
            slots.drain(..emptied);
            if !slots.front().is_some_and(InFlightEntry::is_borrowed)
                || !self.drop_if_wiped(depth, slots)
            {
                break;
            }
        }
        match depth {
            _ if self.reporter.list.is_in_order() => {}
            CollectDepth::Front | CollectDepth::Done(_) => {}
            CollectDepth::All => slots.retain_mut(|slot| !self.visit_out_of_turn(slot)),
            CollectDepth::Before(limit) => {
                if let index @ 2.. = slots.partition_point(|slot| slot.ticket < limit) {
                    self.visit_out_of_turn(&mut slots[index - 1]);
                }
            }
        }
    }

    /// Counts the slots at the front that are empty now.
    #[inline(never)]
    fn visit_while_finished<'a>(
        &mut self,
        slots: impl Iterator<Item = &'a mut InFlightEntry>,
        limit: u64,
    ) -> usize {
        let mut emptied = 0;
        for slot in slots {
            os::prefetch((&raw const *slot).wrapping_add(1).addr(), size_of::<InFlightEntry>());
            if slot.ticket >= limit || !self.visit(slot) {
                break;
            }
            emptied += 1;
        }
        emptied
    }

    /// A command that we never saw can reset a borrowed event. The first operation is then known to
    /// have finished only from the program's wait, or from a later operation of an in-order list.
    #[cold]
    fn drop_if_wiped(&mut self, depth: CollectDepth, slots: &mut VecDeque<InFlightEntry>) -> bool {
        let list = self.reporter.list;
        let read = |slot: &InFlightEntry| slot.pending.as_ref()?.source.read(list.driver()).ok();
        let has_finished = match depth {
            CollectDepth::Done(ticket) => slots[0].ticket < ticket,
            CollectDepth::All if list.is_in_order() => {
                slots.iter().skip(1).take(8).any(|it| matches!(read(it), Some(LoanResult::Done(_))))
            }
            _ => false,
        };
        let is_wiped = has_finished && matches!(read(&slots[0]), Some(LoanResult::Unsignalled));
        if is_wiped {
            slots[0].lose(list, loss::OVERWRITTEN);
        }
        is_wiped
    }

    #[inline(never)]
    fn visit_out_of_turn(&mut self, slot: &mut InFlightEntry) -> bool {
        self.visit(slot)
    }

    /// Whether the slot is empty now.
    #[inline(always)]
    fn visit(&mut self, slot: &mut InFlightEntry) -> bool {
        let Some(pending) = &slot.pending else { return true };
        let list = self.reporter.list;
        match pending.source.read(list.driver()) {
            Ok(LoanResult::Unsignalled | LoanResult::Saving) => return false,
            Ok(LoanResult::Done(ticks)) => {
                if let TimeSource::Own(event) = pending.source {
                    let (ticket, relayed) = (slot.ticket, slot.relayed.take());
                    self.retired.push(Retired { ticket, event, relayed });
                }
                self.newest_finished = slot.ticket;
                self.reporter.report(&pending.submitted, &ticks, self.queue_info, self.history);
                slot.pending = None;
            }
            Ok(LoanResult::Overwritten) => slot.lose(list, loss::OVERWRITTEN),
            Err(_) => slot.lose(list, loss::DRIVER_ERROR),
        }
        true
    }
}

impl InFlightEntry {
    #[inline(always)]
    fn is_borrowed(&self) -> bool {
        matches!(self.pending, Some(Pending { source: TimeSource::Borrowed(_), .. }))
    }

    #[cold]
    fn lose(&mut self, list: &ListInfo, reason: loss::Reason) {
        if let Some(Pending { submitted, source }) = self.pending.take() {
            submitted.audience.lose(reason);
            if let TimeSource::Own(event) = source {
                abandon_event(list, event, self.relayed.take());
            }
        }
    }
}

fn abandon_event(list: &ListInfo, event: EventHandle, relayed: Option<Relayed>) {
    relayed.inspect(|relayed| relayed.event.disown(event));
    list.pool.abandon([event]);
}
