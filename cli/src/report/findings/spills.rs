//! Kernels need more registers than a hardware thread has.

use super::evidence::{Evidence, Fault};
use crate::report::analysis::work::Shape;
use crate::report::units::bytes;

pub fn find(evidence: &Evidence) -> Option<Fault> {
    let spilled = |shape: &Shape| shape.properties.map_or(0, |it| it.spill_bytes);
    let runs = evidence.kernels(|shape, _| spilled(shape) > 0)?;
    evidence.reaches(runs.total, 5).then(|| Fault {
        stake: runs.total,
        text: format!(
            "Kernels spill registers to memory, above all {}, which spills {}.",
            evidence.kernel(runs.largest.name),
            bytes(spilled(&runs.largest).into())
        ),
        remedy: "Keep fewer values alive, use a smaller sub-group size, or compile for the large register file.",
        site: None,
    })
}
