//! The device runs out of work while the host runs its own code, in a way that no other rule names.

use super::evidence::{Evidence, Fault};
use super::{round_trip, tiny_kernels, waiting};
use crate::report::analysis::idle::Cause;
use crate::report::units::counted;

pub fn find(evidence: &Evidence) -> Option<Fault> {
    let [has_trips, has_waits, has_tiny] =
        [round_trip::find, waiting::find, tiny_kernels::find].map(|find| find(evidence).is_some());
    let gaps = evidence.gaps(|group| {
        let is_named = has_trips && round_trip::follows_copy(group)
            || has_waits && waiting::follows_wait(group)
            || has_tiny && tiny_kernels::follows_tiny(group);
        matches!(group.cause, Cause::SlowLaunch | Cause::AfterWait) && !is_named
    })?;
    evidence.reaches(gaps.total, 20).then(|| Fault {
        stake: gaps.total,
        text: format!(
            "The host does not keep up: the GPU ran out of work {}{}.",
            counted(gaps.count, "time", "times"),
            evidence.largest_place(gaps.largest)
        ),
        remedy: "Give each launch more work, or speed up the host's code between launches.",
        site: Some(gaps.largest),
    })
}
