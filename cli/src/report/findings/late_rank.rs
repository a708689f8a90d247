//! One rank comes late to the collectives, so that the others wait for it.

use super::evidence::{Evidence, Fault};
use crate::report::analysis::sum;
use crate::report::units::counted;
use itertools::Itertools;

/// A rank's collectives.
struct Rank<'a> {
    number: u32,
    host: &'a str,
    /// When it entered each of them, in order.
    arrivals: &'a [u64],
    /// The time that it spent in them.
    total: u64,
}

pub fn find(evidence: &Evidence) -> Option<Fault> {
    let calls = &evidence.analysis.calls;
    let totals = calls.collectives.iter().map(|(key, it)| (key.0, it.times.total)).into_group_map();
    let ranks = calls.arrivals.iter().filter_map(|(index, arrivals)| {
        let process = &evidence.trace.processes[*index];
        let total = sum(totals[index].iter().copied());
        Some(Rank { number: process.input.writer.rank?, host: &process.host, arrivals, total })
    });
    let ranks = ranks.sorted_by_key(|rank| (rank.host, rank.number)).collect_vec();
    // Ranks that made different numbers of calls did not meet in the same ones.
    let count = ranks.iter().map(|rank| rank.arrivals.len()).all_equal_value().ok()?;
    let hosts = ranks.chunk_by(|a, b| a.host == b.host);
    let (stake, late) = hosts.filter_map(by_arrival).chain(by_duration(&ranks)).max()?;
    (stake >= evidence.analysis.traced / 20).then(|| Fault {
        stake,
        text: format!(
            "The others wait for rank {late}, which is late for their {}.",
            counted(count as u64, "collective", "collectives")
        ),
        remedy: "Give that rank less work, or find what slows it in its own capture.",
        site: None,
    })
}

/// The time in which all but one rank had arrived, and that rank, if it is mostly the same. It
/// takes the ranks of one host, which have one clock.
fn by_arrival(ranks: &[Rank]) -> Option<(u64, u32)> {
    let mut delays = vec![0; ranks.len()];
    // The first collective shows only who started last.
    for round in 1..ranks[0].arrivals.len() {
        let arrivals = ranks.iter().enumerate().map(|(index, rank)| (rank.arrivals[round], index));
        let ((last, late), (next, _)) = arrivals.k_largest(2).collect_tuple()?;
        // The others may be several rounds ahead, and no moment is to count twice.
        delays[late] += last - next.max(ranks[late].arrivals[round - 1]);
    }
    let late = delays.iter().position_max()?;
    let is_mostly = delays[late] / 2 >= sum(delays.iter().copied()) - delays[late];
    is_mostly.then_some((delays[late], ranks[late].number))
}

/// The same from the length of calls that block, for which the hosts' clocks need not agree. The
/// last to arrive spends the least time in them.
fn by_duration(ranks: &[Rank]) -> Option<(u64, u32)> {
    let totals = ranks.iter().map(|rank| (rank.total, rank.number));
    let ((least, late), (next, _)) = totals.k_smallest(2).collect_tuple()?;
    (next / 2 >= least).then_some((next - least, late))
}
