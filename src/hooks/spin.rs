//! Spins: runs of polls with which a thread waits. A client that skips polls gets one wait for each.

use crate::gpu::collect::Awaited;
use crate::os;

/// A thread whose polls lie further apart on average is taken to be doing something else.
const LONGEST_MEAN_GAP: u64 = 250_000;

/// A thread's latest hooked calls, if those are polls that have found one thing unfinished.
pub struct Spin {
    awaited: Awaited,
    start: u64,
    polls: u64,
}

impl Spin {
    /// Notes a poll. If it ends a spin of at least two polls before it, gives the spin's start and end.
    pub fn note(spin: &mut Option<Self>, awaited: Awaited, is_done: bool) -> Option<(u64, u64)> {
        let earlier = spin.take().filter(|spin| spin.awaited == awaited);
        if !is_done {
            let (start, polls) = earlier.map_or_else(|| (os::now(), 0), |it| (it.start, it.polls));
            *spin = Some(Self { awaited, start, polls: polls + 1 });
            return None;
        }
        let (Self { start, polls, .. }, end) = (earlier?, os::now());
        (polls >= 2 && end - start <= polls * LONGEST_MEAN_GAP).then_some((start, end))
    }
}
