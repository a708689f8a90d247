//! The devices on which a case runs.

use harness::Case;
use harness::prelude::*;

/// The software device's profiles that have every feature.
const PROFILES: [&str; 5] = ["bmg", "pvc", "traps", "traps_dg2", "traps_lnl"];

/// Kernels last long enough that no barrier's times can pass for theirs.
pub const KERNEL_NS: u64 = 20_000;

fn portable() -> Case {
    case().env(settings::KERNEL_NS, KERNEL_NS.to_string())
}

pub fn software(profile: &str) -> Case {
    portable().env(settings::PROFILE, profile)
}

pub fn each_profile() -> Vec<Case> {
    // A process takes much longer to start under Wine.
    let profiles = if system() == System::Windows { &["pvc", "traps"][..] } else { &PROFILES };
    profiles.iter().copied().map(software).collect()
}

/// Intel's driver on each emulated product, unless only the suites of CI run. The driver does not
/// start under AddressSanitizer.
pub fn each_emulated_gpu() -> Vec<Case> {
    let is_mixed = cfg!(feature = "all-suites") && system() == System::Windows;
    assert!(!is_mixed, "the Windows cases are built without the feature all-suites");
    let runs =
        cfg!(feature = "all-suites") && std::env::var_os(harness::SANITIZED_LIBRARY).is_none();
    let products = Emulated::ALL.into_iter().filter(|_| runs);
    products.map(|product| portable().emulated(product)).collect()
}

/// The profiles and the emulated GPUs, or only the GPU that `PTI_TEST_GPU` names.
pub fn each_device() -> Vec<Case> {
    with_emulated_gpus(each_profile())
}

pub fn with_emulated_gpus(software: Vec<Case>) -> Vec<Case> {
    match std::env::var_os(harness::EMULATED_GPU) {
        Some(_) => vec![portable()],
        None => software.into_iter().chain(each_emulated_gpu()).collect(),
    }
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
