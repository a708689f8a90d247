//! Kernels are compiled at their first use, which each run pays once.

use super::evidence::{Evidence, Fault};

pub fn find(evidence: &Evidence) -> Option<Fault> {
    let stake = evidence.first_compiling;
    evidence.reaches(stake, 20).then(|| Fault {
        stake,
        text: "Kernels were compiled at their first use, which happens once in a run.".into(),
        remedy: "If that matters, cache them (SYCL_CACHE_PERSISTENT=1) or compile ahead of time.",
        site: None,
    })
}
