//! How one operation is timed, and how its times become an event for the pipeline.

use super::clock::{Bounds, Counter, DeviceClock};
use crate::driver::{self, EventHandle, Ticks};
use crate::filter::Views;
use crate::gpu::objects::device::Device;
use crate::gpu::objects::program_event::Claim;
use crate::pipeline::event::{Engine, Operation};
use crate::pipeline::publish;
use crate::subscribers::completions;
use crate::{loss, os};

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

/// What one list's earlier operations say about its later ones.
#[derive(Default)]
pub struct History {
    /// Kept for in-order lists only.
    pub previous_end: u64,
    /// When all that is still pending was last seen to be unfinished.
    pub unfinished_at: u64,
}

/// Publishes the operations of one pass over a list, reading the clocks as rarely as it can.
pub struct Reporter {
    device: &'static Device,
    in_order: bool,
    clock: Option<(DeviceClock, u64)>,
}

impl Reporter {
    #[inline]
    pub fn new(device: &'static Device, in_order: bool) -> Self {
        Self { device, in_order, clock: None }
    }

    #[inline(always)]
    pub fn report(
        &mut self,
        pending: &mut Pending,
        ticks: &Ticks,
        engine: &Engine,
        history: &mut History,
    ) {
        let submitted = pending.submitted;
        let History { previous_end, unfinished_at } = *history;
        let may_enclose = pending.probe.own.is_none();
        let bounds = |finished_by| Bounds {
            submitted,
            previous_end,
            unfinished_at,
            finished_by,
            may_enclose,
        };
        let (start, end) = match &self.clock {
            // An operation that reaches the time last read may have finished since.
            Some((clock, now))
                if let (start, end) = clock.place(ticks, bounds(*now))
                    && end < *now =>
            {
                (start, end)
            }
            _ => self.place_by_fresh_clock(*ticks, bounds(0)),
        };
        if self.in_order {
            history.previous_end = end;
        }
        if let Some(claim) = pending.claim.take() {
            claim.settle(Some(*ticks));
        }
        if pending.recorded {
            publish::device(&pending.operation, engine, submitted, start, end);
        }
        if Views::COMPLETIONS.is_on() {
            completions::note(&pending.operation, engine);
        }
    }

    #[inline(never)]
    fn place_by_fresh_clock(&mut self, ticks: Ticks, bounds: Bounds) -> (u64, u64) {
        let now = os::now();
        let (clock, _) = self.clock.insert((self.device.clock(now), now));
        clock.place(&ticks, Bounds { finished_by: now, ..bounds })
    }
}
