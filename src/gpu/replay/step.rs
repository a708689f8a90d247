//! One command of a regular list or graph, as each run repeats it.

use crate::driver::EventHandle;
use crate::gpu::device::EventPool;
use crate::gpu::events::{
    Borrow, Loan, ProgramEvent, RecordedUse, Role, SaveRequest, Signaller, Swap,
};
use crate::gpu::timing::Interest;
use crate::pipeline::event::{Operation, Work};
use std::sync::Arc;

#[derive(Clone, Default)]
pub struct Step {
    /// Its operation; `None` for a command that only signals or resets an event of the program's.
    pub operation: Option<Operation>,
    /// Our event that the operation signals.
    pub own: Option<EventHandle>,
    pub signal: Option<RecordedUse>,
    /// The alias of that event, if the step before this one signals it.
    pub alias: Option<Arc<ProgramEvent>>,
    /// The buffer to which the commands before it save the times in the program's event.
    pub save: Option<usize>,
    pub command_id: Option<u64>,
}

impl Step {
    pub fn has_role(&self, role: Role) -> bool {
        self.signal.as_ref().is_some_and(|signal| signal.role == role)
    }

    /// Its operation, if it has to be timed.
    pub fn wanted(&self, interest: Interest) -> Option<&Operation> {
        self.operation.as_ref().filter(|it| interest.needs_timing(it.work.view()))
    }

    pub fn can_be_timed(&self) -> bool {
        self.own.is_some() || self.has_role(Role::Borrowed)
    }

    /// Gives any duty to save the times of its event, and any loan. Call before each run.
    pub fn before_run(&self, is_timed: bool) -> (Option<SaveRequest>, Option<Loan>) {
        match &self.signal {
            None => (None, None),
            Some(RecordedUse { event, role: Role::Reset }) => (event.before_reset(), None),
            Some(RecordedUse { event, role: Role::Borrowed }) if is_timed => {
                event.before_signal(Borrow::Yes)
            }
            Some(RecordedUse { event, .. }) => event.before_signal(Borrow::No),
        }
    }

    /// Notes what signals its event. Call once the driver has accepted a run. `pool` is that of our
    /// events, if they are in it.
    pub fn submitted(&self, signaller: Signaller, pool: Option<&Arc<EventPool>>) {
        let Some(RecordedUse { event, role }) = &self.signal else { return };
        if let Some((alias, _)) = self.alias.as_ref().zip(pool) {
            return event.signalled_through(alias, signaller);
        }
        let is_kernel = matches!(self.operation, Some(Operation { work: Work::Kernel { .. }, .. }));
        let swap = self.own.zip(pool).map(|(own, pool)| Swap { event: own, pool, is_kernel });
        let former = match (role, swap) {
            (Role::Reset, _) => None,
            (Role::InDoubt, _) => event.replayed(swap),
            (Role::Swapped, Some(swap)) => event.swapped(signaller, swap),
            _ => return event.signalled(signaller),
        };
        former.zip(pool).inspect(|(former, pool)| pool.recycle(&[*former]));
    }

    /// Gives up our event. It can be used again only if the device is done with it.
    pub fn release(&self, pool: &EventPool, is_idle: bool) {
        let Some(own) = self.own else { return };
        let event = self.signal.as_ref().map(|signal| &signal.event);
        if !is_idle {
            event.inspect(|event| event.disown(own));
            pool.abandon([own]);
        } else if !event.is_some_and(|event| event.keep(own)) {
            pool.recycle(&[own]);
        }
    }
}
