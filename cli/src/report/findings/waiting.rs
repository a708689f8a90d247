//! A loop waits for the device before it prepares the next work.

use super::evidence::{Evidence, Fault};
use super::round_trip;
use crate::report::analysis::idle::{Cause, Group};
use crate::report::units::count;

pub fn follows_wait(group: &Group) -> bool {
    group.cause == Cause::AfterWait && !round_trip::follows_copy(group)
}

pub fn find(evidence: &Evidence) -> Option<Fault> {
    let gaps = evidence.gaps(follows_wait)?;
    evidence.recurs(&gaps, 20).then(|| Fault {
        stake: gaps.total,
        text: format!(
            "Host and GPU take turns: the GPU sat idle after {} waits for it{}.",
            count(gaps.count),
            evidence.largest_place(gaps.largest)
        ),
        remedy: "Wait less often, or launch the next work before you wait.",
        site: Some(gaps.largest),
    })
}
