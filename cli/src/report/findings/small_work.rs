//! Kernels run for long on a small part of the device.

use super::evidence::{Evidence, Fault};
use crate::report::analysis::work::TINY;
use crate::report::units::count;

pub fn find(evidence: &Evidence) -> Option<Fault> {
    // A tiny kernel would not end sooner on more threads.
    let runs = evidence.kernels(|shape, times| {
        let is_narrow = shape.threads().is_some_and(|it| it < u64::from(shape.device_threads / 4));
        is_narrow && times.percentile(50) >= TINY
    })?;
    // Kernels that run side by side share their time, and the device.
    let (busy, work) = (evidence.analysis.idle.busy(), evidence.analysis.work.total());
    let stake = runs.total.saturating_sub(work.saturating_sub(busy).saturating_mul(2));
    let threads = runs.largest.threads()?;
    evidence.reaches(stake, 5).then(|| Fault {
        stake,
        text: format!(
            "Kernels are too small for the GPU, above all {}, which has work for at most {} of its {} hardware threads.",
            evidence.kernel(runs.largest.name),
            count(threads),
            count(runs.largest.device_threads.into())
        ),
        remedy: "Launch more work-items at once, as with a larger batch.",
        site: None,
    })
}
