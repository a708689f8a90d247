//! Telling whether an append goes into a graph. Nothing of ours may, or it would be replayed for ever.

use super::lane::Lane;
use crate::driver::EventHandle;
use crate::gpu::Gpu;
use crate::gpu::objects::program_event::{Need, Signaller};
use crate::gpu::objects::recent::RecentEvents;
use crate::loss;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

#[derive(Clone, Copy, PartialEq)]
pub enum Captured {
    Yes,
    No,
    /// It waits for an event that we never saw signalled, so only the driver can say, afterwards.
    Perhaps,
}

impl Gpu {
    /// A list joins a capture by the very append that waits for a captured event.
    #[inline(always)]
    pub(in crate::gpu) fn will_capture(
        &self,
        lane: &Lane,
        waits: &[EventHandle],
        events: &mut RecentEvents,
    ) -> Captured {
        if lane.is_capturing() {
            return Captured::Yes;
        }
        if waits.is_empty() || !lane.site.device.extensions.has_graphs() {
            return Captured::No;
        }
        self.joins_capture(waits, events)
    }

    fn joins_capture(&self, waits: &[EventHandle], events: &mut RecentEvents) -> Captured {
        let mut answer = Captured::No;
        for &event in waits {
            match self.signaller(event, events) {
                Signaller::Capture(other)
                    if other.upgrade().is_some_and(|it| it.is_open_and_capturing()) =>
                {
                    return Captured::Yes;
                }
                Signaller::Unknown => answer = Captured::Perhaps,
                _ => {}
            }
        }
        answer
    }

    pub fn capture_ending(&self) {
        self.captured_unclaimed.store(0, Relaxed);
    }

    /// A capture that ended unseen was made with calls that the loader does not trace, and will be
    /// replayed with them too. Its operations count as lost once.
    pub(in crate::gpu) fn count_unseen_captures(&self) {
        if self.captured_unclaimed.load(Relaxed) > 0
            && !self.lanes().iter().any(|lane| lane.is_open_and_capturing())
        {
            loss::count(
                loss::UNSUPPORTED_OPERATION,
                self.captured_unclaimed.swap(0, Relaxed) as usize,
            );
        }
    }

    /// A command that we do not time is about to signal the program's event.
    pub(in crate::gpu) fn note_signal(&self, lane: &Arc<Lane>, event: EventHandle, captured: bool) {
        let weak = Arc::downgrade(lane);
        let signaller = if captured {
            Signaller::Capture(weak)
        } else {
            Signaller::Lane(weak, lane.next_ticket())
        };
        self.program_event(event).begin_turn(signaller, Need::Nothing);
    }
}
