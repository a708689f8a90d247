//! Kernels end sooner than the next can be launched and started, one by one.

use super::evidence::{Evidence, Fault};
use crate::report::analysis::idle::{Cause, Group};
use crate::report::analysis::work::TINY;
use crate::report::units::count;

/// Fewer launches do not repay the building of a graph.
const MANY: u64 = 100;

pub fn follows_tiny(group: &Group) -> bool {
    matches!(group.cause, Cause::SlowLaunch | Cause::Latency) && group.is_between_tiny
}

pub fn find(evidence: &Evidence) -> Option<Fault> {
    let gaps = evidence.gaps(follows_tiny)?;
    (gaps.count >= MANY && evidence.reaches(gaps.total, 5)).then(|| Fault {
        stake: gaps.total,
        text: format!(
            "Many kernels are tiny: the GPU waited for the next launch after {} that took under {} µs{}.",
            count(gaps.count),
            TINY / 1000,
            evidence.largest_place(gaps.largest)
        ),
        remedy: "Replay them as a graph, or fuse them.",
        site: Some(gaps.largest),
    })
}
