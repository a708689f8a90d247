//! Random programs. Each runs untraced and traced, and must see the same return codes, event states,
//! timestamps' meaning and bytes, while its records equal the device's ground truth.
//!
//! `MODEL_SEED` and `MODEL_STEPS` choose the first seed and the steps of each run.

mod events;
mod ledger;
mod memory;
mod program;
mod recorded;

use crate::transparent::untraced_and_traced;
use harness::prelude::*;
use harness::{Case, Outcome};
use program::Program;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().expect("a whole number"))
}

/// Runs a random program under these conditions. Runs differ by their `number`.
/// Gives the traced run.
pub fn run(case: Case, number: u64) -> Outcome {
    let (seed, steps) = (setting("MODEL_SEED", 1) + number, setting("MODEL_STEPS", 3000));
    let case = case.env("MODEL_RUN_SEED", seed.to_string()).timeout(60 + steps / 50);
    untraced_and_traced(vec![case], |_, profiler| {
        let mut program = Program::new(profiler, seed);
        (0..steps).for_each(|_| program.step());
        assert!(program.check() as u64 > steps / 10, "the program did too little");
    })
    .remove(0)
}

fn run_on_each_profile(engine: &str, first_number: u64) {
    for (number, profile) in (first_number..).zip(["bmg", "pvc", "traps", "traps_lnl", "old"]) {
        run(case().env(settings::PROFILE, profile).env(settings::ENGINE, engine), number);
    }
}

#[test]
fn work_runs_alongside_the_program() {
    run_on_each_profile("thread", 0);
}

#[test]
fn work_runs_only_at_a_wait() {
    run_on_each_profile("on_sync", 10);
}

#[test]
fn work_runs_at_once() {
    run_on_each_profile("on_append", 20);
}

#[cfg(feature = "all-suites")]
#[test]
fn on_intels_driver() {
    for (number, product) in (50..).step_by(2).zip(Emulated::ALL) {
        run(case().emulated(product), number);
        run(case().emulated(product).env("PTIX_COPY_OLD_WORK", "1"), number + 1);
    }
}

#[test]
fn under_other_settings() {
    run(case().env("PTI_COLLECTION_MODE", "0"), 30);
    run(case().env("PTI_COLLECTION_MODE", "1"), 31);
    run(case().env("PTIX_COPY_OLD_WORK", "1").env(settings::PROFILE, "traps"), 32);
}
