//! How one operation is timed.

use super::clock::Counter;
use crate::driver::{self, EventHandle, Ticks};
use crate::gpu::objects::program_event::Claim;
use crate::loss;
use crate::pipeline::event::Operation;

/// Our events on and around an operation.
#[derive(Clone, Copy, Default)]
pub struct Probe {
    /// Signalled by the operation itself.
    pub own: Option<EventHandle>,
    /// Signalled by barriers on either side, when the operation must keep the program's event.
    pub before: Option<EventHandle>,
    pub after: Option<EventHandle>,
}

impl Probe {
    #[inline]
    pub fn events(self) -> impl Iterator<Item = EventHandle> {
        [self.own, self.before, self.after].into_iter().flatten()
    }
}

/// An operation that was submitted and is not yet reported.
pub struct Pending {
    pub operation: Operation,
    pub probe: Probe,
    pub claim: Option<Claim>,
    /// Its view was on. Otherwise only subscribers hear of it.
    pub recorded: bool,
    pub submitted: u64,
}

impl Pending {
    /// `None` while unfinished. `source` gives the times of one of our events.
    #[inline(always)]
    pub fn read(
        &self,
        counter: Counter,
        source: impl Fn(EventHandle) -> driver::Result<Option<Ticks>>,
    ) -> driver::Result<Option<Ticks>> {
        match self.probe.own {
            Some(own) => source(own),
            None => self.read_between_barriers(counter, source),
        }
    }

    #[inline(never)]
    fn read_between_barriers(
        &self,
        counter: Counter,
        source: impl Fn(EventHandle) -> driver::Result<Option<Ticks>>,
    ) -> driver::Result<Option<Ticks>> {
        let (before, after) = self.probe.before.zip(self.probe.after).ok_or(driver::DriverError)?;
        let Some(before) = source(before)? else { return Ok(None) };
        let (opened, closed) =
            (before.global.kernelEnd, source(after)?.map(|after| after.global.kernelEnd));
        // The program may have reset or reused its event unseen, but then the times lie outside.
        let is_inside = |tick| match closed {
            Some(closed) => counter.span(opened, tick) <= counter.span(opened, closed),
            None => counter.is_in_order(opened, tick),
        };
        let exact = self.claim.as_ref().and_then(Claim::ticks);
        let exact = exact.filter(|ticks| {
            is_inside(ticks.global.kernelStart) && is_inside(ticks.global.kernelEnd)
        });
        Ok(exact.or_else(|| {
            let mut enclosing = Ticks::default();
            (enclosing.global.kernelStart, enclosing.global.kernelEnd) = (opened, closed?);
            Some(enclosing)
        }))
    }

    pub fn lose(self, reason: loss::Reason) {
        loss::count(reason, self.recorded.into());
        self.forget();
    }

    pub fn forget(self) {
        if let Some(claim) = self.claim {
            claim.settle(None);
        }
    }
}
