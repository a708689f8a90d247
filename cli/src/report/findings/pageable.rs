//! Large copies use host memory that the driver must first pin or stage.

use super::evidence::{Evidence, Fault, Tally};
use crate::report::analysis::sum;
use crate::report::units::{bytes, counted};

pub fn find(evidence: &Evidence) -> Option<Fault> {
    let sites = &evidence.analysis.work.pageable;
    let copies = Tally::by_site(sites.iter().map(|(site, traffic)| (*site, &traffic.times)))?;
    evidence.reaches(copies.total, 5).then(|| Fault {
        stake: copies.total,
        text: format!(
            "Transfers use pageable memory: {} moved {}{}.",
            counted(copies.count, "large copy", "large copies"),
            bytes(sum(sites.values().map(|traffic| traffic.bytes)) as f64),
            evidence.largest_place(copies.largest)
        ),
        remedy: "Use pinned host memory, as from sycl::malloc_host or pin_memory().",
        site: Some(copies.largest),
    })
}
