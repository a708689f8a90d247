//! From a finished operation's ticks to its event in the pipeline.

use super::audience::Audience;
use super::pending::Submitted;
use crate::clients::publish;
use crate::driver::{DeviceHandle, Ticks};
use crate::gpu::device::ListInfo;
use crate::gpu::device::clock::{Bounds, DeviceClock};
use crate::os::{self, per_thread};
use crate::pipeline::event::QueueInfo;
use crate::subscribers::{Needs, completions};
use std::cell::RefCell;

/// What one list's earlier operations say about its later ones.
#[derive(Default)]
pub struct History {
    /// The end of the previous operation. It is kept for in-order lists only.
    pub previous_end: u64,
    /// The time at which all that is still pending was last seen to be unfinished.
    pub unfinished_at: u64,
}

/// A thread's own copy of the clock that it used last, so that a wait takes no lock of the device's.
struct ClockCopy {
    device: DeviceHandle,
    clock: DeviceClock,
    good_until: u64,
}

per_thread!(static CLOCK: RefCell<Option<ClockCopy>>);

/// Publishes the operations of one pass over a list, reading the clocks as rarely as it can.
pub struct Reporter<'a> {
    pub list: &'a ListInfo,
    copy: &'a mut Option<ClockCopy>,
    /// The time last read in this pass. From then on the copy is of the list's device.
    now: Option<u64>,
    finished_by: u64,
}

impl Reporter<'_> {
    /// Passes cannot be nested.
    #[inline(always)]
    pub fn with<R>(list: &ListInfo, pass: impl FnOnce(Reporter) -> R) -> R {
        CLOCK.with(|copy| {
            pass(Reporter { list, copy: &mut copy.borrow_mut(), now: None, finished_by: u64::MAX })
        })
    }

    /// Sets the time by which the operations were seen to have finished, if that was some time ago.
    pub fn all_finished_by(&mut self, time: u64) {
        self.finished_by = time;
    }

    #[inline(always)]
    pub fn report(
        &mut self,
        pending: &Submitted,
        ticks: &Ticks,
        queue_info: &QueueInfo,
        history: &mut History,
    ) {
        let submitted = pending.time;
        let History { previous_end, unfinished_at } = *history;
        let bounds = |finished_by| Bounds { submitted, previous_end, unfinished_at, finished_by };
        let (start, end) = if let (Some(now), Some(copy)) = (self.now, &self.copy)
            && let (start, end) = copy.clock.place(ticks, bounds(now))
            // An operation that reaches the time last read may have finished since.
            && end < now
        {
            (start, end)
        } else {
            self.place_by_the_present(*ticks, bounds(0))
        };
        if self.list.is_in_order() {
            history.previous_end = end;
        }
        let Audience { clients, with_geometry, is_announced } = pending.audience;
        if !clients.is_empty() {
            publish::device(
                (clients, with_geometry),
                &pending.operation,
                queue_info,
                [submitted, start, end],
            );
        }
        if is_announced && Needs::COMPLETIONS.is_on() {
            completions::note(&pending.operation, queue_info);
        }
    }

    #[inline(never)]
    fn place_by_the_present(&mut self, ticks: Ticks, bounds: Bounds) -> (u64, u64) {
        let (device, now) = (self.list.device, os::now());
        let finished_by = *self.now.insert(now.min(self.finished_by));
        let copy = match &mut *self.copy {
            Some(copy) if copy.device == device.properties.handle && now < copy.good_until => copy,
            outdated => {
                let (clock, good_until) = device.clock(now);
                outdated.insert(ClockCopy { device: device.properties.handle, clock, good_until })
            }
        };
        copy.clock.place(&ticks, Bounds { finished_by, ..bounds })
    }
}
