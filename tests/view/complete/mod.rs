//! Nothing missing: whatever the program does, each finished operation has one record, with the
//! times that the device says it ran.

mod by_name;
mod events;
mod graphs;
mod lists;
mod losses;
mod teardown;
mod untimed_runs;
mod waits;

use harness::prelude::*;

/// Runs a case on each profile of the device that has every feature.
fn on_each_profile(body: impl Fn(&Probe)) {
    for profile in ["bmg", "pvc", "traps", "traps_dg2"] {
        case().env(settings::PROFILE, profile).ours(&body);
    }
}
