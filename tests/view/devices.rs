//! The devices on which a case runs.

use harness::Case;
use harness::prelude::*;

/// The software device's profiles that have every feature.
const PROFILES: [&str; 5] = ["bmg", "pvc", "traps", "traps_dg2", "traps_lnl"];

/// Kernels last long enough that no barrier's times can pass for theirs.
pub const KERNEL_NS: u64 = 20_000;

pub fn software(profile: &str) -> Case {
    case().env(settings::PROFILE, profile).env(settings::KERNEL_NS, KERNEL_NS.to_string())
}

pub fn each_profile() -> Vec<Case> {
    PROFILES.map(software).into()
}

pub fn each_device() -> Vec<Case> {
    each_profile()
}

/// The same cases, with leave to copy graphs and lists that were built before tracing.
pub fn copying_old_work(cases: Vec<Case>) -> Vec<Case> {
    cases.into_iter().map(|case| case.env("PTIX_COPY_OLD_WORK", "1")).collect()
}

pub fn on(cases: Vec<Case>, body: impl Fn(&Probe)) {
    cases.iter().for_each(|case| drop(case.ours(&body)));
}

pub fn on_each_device(body: impl Fn(&Probe)) {
    on(each_device(), body);
}
