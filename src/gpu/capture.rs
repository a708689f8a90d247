//! Telling whether an append goes into a graph. Nothing of ours may, or it would be replayed for ever.

use super::Gpu;
use super::lane::Lane;
use super::program_event::{Need, Signaller};
use crate::driver::EventHandle;
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq)]
pub enum Captured {
    Yes,
    No,
    /// It waits for an event that we never saw signalled, so only the driver can say, afterwards.
    Perhaps,
}

impl Gpu {
    /// A list joins a capture by the very append that waits for a captured event.
    #[inline]
    pub(super) fn will_capture(&self, lane: &Lane, waits: &[EventHandle]) -> Captured {
        if lane.is_capturing() {
            return Captured::Yes;
        }
        let mut answer = Captured::No;
        for &event in waits.iter().filter(|_| lane.site.device.extensions.has_graphs()) {
            match self.signaller(event) {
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

    /// A command that we do not time is about to signal the program's event.
    pub(super) fn note_signal(&self, lane: &Arc<Lane>, event: EventHandle, captured: bool) {
        let weak = Arc::downgrade(lane);
        let signaller = if captured {
            Signaller::Capture(weak)
        } else {
            Signaller::Lane(weak, lane.next_ticket())
        };
        self.program_event(event).begin_turn(signaller, Need::Nothing);
    }
}
