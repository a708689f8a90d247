//! A loop allocates and frees memory while the device waits.

use super::evidence::{Evidence, Fault};
use crate::report::analysis::idle::Cause;
use crate::report::units::count;

pub fn find(evidence: &Evidence) -> Option<Fault> {
    let gaps = evidence.gaps(|group| group.cause == Cause::Allocating && group.is_steady)?;
    evidence.recurs(&gaps, 5).then(|| Fault {
        stake: gaps.total,
        text: format!(
            "Allocating goes on in steady state: the GPU waited {} times for memory to be allocated or freed{}.",
            count(gaps.count),
            evidence.largest_place(gaps.largest)
        ),
        remedy: "Allocate before the loop, or use a pool.",
        site: Some(gaps.largest),
    })
}
