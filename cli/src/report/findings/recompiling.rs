//! A loop compiles kernels that have run before.

use super::evidence::{Evidence, Fault, recompiling};
use crate::report::units::count;

pub fn find(evidence: &Evidence) -> Option<Fault> {
    let builds = recompiling(evidence.analysis)?;
    evidence.recurs(&builds, 5).then(|| Fault {
        stake: builds.total,
        text: format!(
            "Compiling goes on in steady state: the GPU waited for it {} times, and then ran no kernel of a new name{}.",
            count(builds.count),
            evidence.largest_place(builds.largest)
        ),
        remedy: "Build each kernel once and keep it. Under a JIT compiler, keep shapes and constants the same.",
        site: Some(builds.largest),
    })
}
