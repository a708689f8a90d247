//! One rank comes late to the collectives, so that the others wait in them.
//!
//! The last to arrive spends the least time in a collective. Only durations are compared, so the
//! clocks of the hosts need not agree.

use super::evidence::{Evidence, Fault};
use crate::report::analysis::sum;
use crate::report::units::{counted, time};
use itertools::Itertools;
use std::collections::BTreeMap;

pub fn find(evidence: &Evidence) -> Option<Fault> {
    let mut ranks = BTreeMap::<u32, (u64, u64)>::new();
    for (&(process, _), traffic) in &evidence.analysis.calls.collectives {
        let Some(rank) = evidence.trace.processes[process].input.writer.rank else { continue };
        let (total, count) = ranks.entry(rank).or_default();
        (*total, *count) =
            (total.saturating_add(traffic.times.total), *count + traffic.times.count);
    }
    // Ranks that made different numbers of calls did not wait in the same ones.
    let calls = ranks.values().map(|rank| rank.1).all_equal_value().ok()?;
    let times = ranks.iter().map(|(&rank, &(total, _))| (total, rank)).sorted().collect_vec();
    let [(least, late), (next, _), ..] = times[..] else { return None };
    // The time that even the second latest waited is what this rank alone costs.
    let stake = next - least;
    let others = times.len() as u64 - 1;
    (stake >= least && stake >= evidence.analysis.traced / 20).then(|| Fault {
        stake,
        text: format!(
            "The others wait for rank {late}: it spent {} in its {}, and {} {}.",
            time(least as f64),
            counted(calls, "collective", "collectives"),
            if others == 1 { "the other rank" } else { "the other ranks on average" },
            time((sum(times[1..].iter().map(|it| it.0)) / others) as f64),
        ),
        remedy: "Give that rank less work, or find what slows it in its own capture.",
        site: None,
    })
}
