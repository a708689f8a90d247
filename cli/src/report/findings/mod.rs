//! The faults that a trace shows. Each rule has a module, with a function `find`.

mod allocating;
mod evidence;
mod first_compiling;
mod host_code;
mod late_rank;
mod pageable;
mod recompiling;
mod round_trip;
mod small_work;
mod spills;
mod tiny_kernels;
mod waiting;

use super::analysis::Analysis;
use super::trace::Trace;
use evidence::{Evidence, Fault};
use std::cmp::Reverse;

type Rule = fn(&Evidence) -> Option<Fault>;

const RULES: [(&str, Rule); 11] = [
    ("round_trip", round_trip::find),
    ("pageable", pageable::find),
    ("tiny_kernels", tiny_kernels::find),
    ("recompiling", recompiling::find),
    ("allocating", allocating::find),
    ("spills", spills::find),
    ("small_work", small_work::find),
    ("late_rank", late_rank::find),
    ("waiting", waiting::find),
    ("host_code", host_code::find),
    ("first_compiling", first_compiling::find),
];

/// The rules that name no particular fault, and pool the gaps of many places.
const GENERAL: [&str; 2] = ["waiting", "host_code"];

/// A fault that costs less is not worth the reader's time, in any run.
const LEAST_STAKE: u64 = 1_000_000;

pub struct Finding {
    pub rule: &'static str,
    pub fault: Fault,
}

/// The findings, with the largest stake first. A general one never comes before a particular fault.
pub fn find(trace: &Trace, analysis: &Analysis) -> Vec<Finding> {
    let evidence = Evidence::new(trace, analysis);
    let found =
        RULES.iter().filter_map(|&(rule, find)| Some(Finding { rule, fault: find(&evidence)? }));
    let mut findings: Vec<_> = found.filter(|it| it.fault.stake >= LEAST_STAKE).collect();
    let is_general = |finding: &Finding| GENERAL.contains(&finding.rule);
    let faults = findings.iter().filter(|it| !is_general(it) && it.rule != "first_compiling");
    let least = faults.map(|it| it.fault.stake).min().unwrap_or(u64::MAX);
    findings.sort_by_key(|it| {
        let stake = it.fault.stake;
        (
            Reverse(if is_general(it) { stake.min(least) } else { stake }),
            is_general(it),
            Reverse(stake),
        )
    });
    findings
}
