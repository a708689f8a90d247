//! Appending an operation's relay, and noting the operation, once the driver has had the append.

use super::operation::{Append, Outcome, Timing};
use crate::gpu::device::Shortage;
use crate::gpu::events::{ProgramEvent, RecordedUse, Role, Signaller};
use crate::gpu::immediate::Lane;
use crate::gpu::objects::{Captured, Gpu, List, Lists, ThreadCache};
use crate::gpu::replay::{Recording, Step};
use crate::gpu::timing::{TimeSource, relay};
use crate::loss;
use crate::pipeline::event::{Operation, Origin};
use std::sync::Arc;

impl Append {
    #[inline(never)]
    pub fn follow_up(&mut self, list: &List, outcome: Outcome, cache: &ThreadCache) {
        let (info, own) = (list.info(), self.own());
        if !outcome.accepted {
            return info.pool.give_back(own);
        }
        let programs = cache.events.last().filter(|_| self.has_signal).map(|event| event.handle);
        if outcome.signal != self.signal().or(programs) {
            // Another tracer has put its event on the command, and signals ours afterwards.
            self.is_displaced = true;
            if matches!(list, List::Immediate(_)) {
                std::mem::take(&mut self.audience).lose(loss::UNSUPPORTED_OPERATION);
            }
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
    pub fn commit_without_own(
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
                    .map(|loan| lane.add(|| self.pending(origin, TimeSource::Borrowed(loan))));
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
    pub fn record(&self, recording: &Recording, origin: Origin, event: Option<&Arc<ProgramEvent>>) {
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
        if self.is_displaced && operation.take().is_some() {
            recording.add_gap(self.work.view(), loss::UNSUPPORTED_OPERATION);
        }
        if operation.is_some() || event.is_some() || self.own().is_some() {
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
