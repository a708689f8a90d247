//! A loop copies results to the host, and the device has nothing to do until the host is through.

use super::evidence::{Evidence, Fault};
use crate::report::analysis::idle::{Cause, Group};
use crate::report::analysis::work::Work;
use crate::report::units::count;

pub fn follows_copy(group: &Group) -> bool {
    group.cause == Cause::AfterWait && group.after.is_some_and(Work::is_copy_to_host)
}

pub fn find(evidence: &Evidence) -> Option<Fault> {
    let gaps = evidence.gaps(follows_copy)?;
    evidence.recurs(&gaps, 5).then(|| Fault {
        stake: gaps.total,
        text: format!(
            "A loop makes round trips to the host: the GPU sat idle after {} copies to the host{}.",
            count(gaps.count),
            evidence.largest_place(gaps.largest)
        ),
        remedy: "Do that work on the GPU, or copy less often.",
        site: Some(gaps.largest),
    })
}
