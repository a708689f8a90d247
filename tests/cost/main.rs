//! What tracing costs, in counts and never in time: calls, allocations, wake-ups and instructions.

mod allocations;
mod at_rest;
mod benchmark;
mod callgrind;
mod driver_calls;
mod instructions;

use harness::Case;
use harness::prelude::*;
use std::collections::BTreeMap;

/// Work stays in flight until the program waits, and the device has no thread of its own.
fn on_sync() -> Case {
    case().env(settings::ENGINE, "on_sync").env(settings::KERNEL_NS, "0")
}

/// The calls that reach the driver during `work`, from any thread.
fn calls_during(p: &Probe, work: impl FnOnce()) -> BTreeMap<&'static str, u64> {
    let before = p.device().call_counts();
    work();
    without(p.device().call_counts(), &before)
}

fn without(
    mut calls: BTreeMap<&'static str, u64>,
    others: &BTreeMap<&'static str, u64>,
) -> BTreeMap<&'static str, u64> {
    calls.retain(|name, count| {
        *count = count.saturating_sub(others.get(name).copied().unwrap_or(0));
        *count > 0
    });
    calls
}
