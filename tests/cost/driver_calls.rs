//! A driver call is nearly free on the software device and is not on a GPU, so ours are counted.

use crate::{calls_during, on_sync, without};
use bench::client::Program;
use bench::workloads::{Launches, PLAIN, Work};
use harness::prelude::*;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

const KERNELS: u64 = 2_000;
const CLOCK_READING: &str = "zeDeviceGetGlobalTimestamps";

/// A call that puts no kernel of the driver's own on the device.
const LIGHT_APPENDS: [&str; 3] = [
    "zeCommandListAppendSignalEvent",
    "zeCommandListAppendWaitOnEvents",
    "zeCommandListAppendBarrier",
];

/// The calls that tracing adds to the work that `prepare` gives, once that has run before.
fn added_calls<W: Fn()>(p: &Probe, prepare: impl Fn(Gpu) -> W) -> BTreeMap<&'static str, u64> {
    let gpu = Gpu::open();
    let untraced = calls_during(p, prepare(gpu));
    p.start(&[view::KERNEL]);
    let work = prepare(gpu);
    work();
    p.take();
    // The background thread may still be making events for the first run.
    host::wait_until(|| {
        calls_during(p, || std::thread::sleep(Duration::from_millis(50))).is_empty()
    });
    let traced = calls_during(p, || {
        work();
        assert_eq!(p.take().operations().len() as u64, KERNELS);
    });
    let mut added = without(traced, &untraced);
    // These follow the time, not the kernels, and have a limit of their own.
    added.remove(CLOCK_READING);
    added
}

#[track_caller]
fn assert_at_most(limit: u64, added: &BTreeMap<&str, u64>) {
    let total: u64 = added.values().sum();
    assert!(total >= KERNELS, "a kernel's times cannot be had without a call: {added:?}");
    assert!(total <= limit * KERNELS, "more than {limit} for each of {KERNELS} kernels: {added:?}");
}

fn on_immediate_lists(limit: u64, launches: Launches) {
    for profile in ["bmg", "traps"] {
        on_sync().env(settings::PROFILE, profile).ours(|p| {
            let added = added_calls(p, |gpu| {
                let program = Program::prepare(gpu, Work::Launches(launches), None);
                move || program.run(KERNELS)
            });
            assert_at_most(limit, &added);
            let is_heavy = |name: &&&str| name.contains("Append") && !LIGHT_APPENDS.contains(name);
            assert_eq!(added.keys().find(is_heavy), None, "this may launch a kernel");
        });
    }
}

#[test]
fn a_launch_without_an_event_gains_three_calls_at_most() {
    on_immediate_lists(3, PLAIN);
    on_immediate_lists(3, Launches { in_flight: 1, ..PLAIN });
    on_immediate_lists(3, Launches { lists: 10, ..PLAIN });
}

#[test]
fn a_launch_with_a_counter_based_event_gains_four_calls_at_most() {
    on_immediate_lists(4, Launches { event: Some(EventKind::CounterFromPool), ..PLAIN });
}

#[test]
fn a_launch_with_a_pool_event_gains_four_calls_at_most() {
    on_immediate_lists(4, Launches { event: Some(EventKind::Plain), ..PLAIN });
}

/// The fifth is a wait for our event, at which the driver prints what the kernel has printed.
#[test]
fn waiting_for_events_one_by_one_gains_five_calls_at_most() {
    for event in [EventKind::CounterFromPool, EventKind::Plain].map(Some) {
        let backlog = Launches { event, in_flight: KERNELS, waits_one_by_one: true, ..PLAIN };
        on_immediate_lists(5, backlog);
    }
}

#[test]
fn a_kernel_of_a_regular_list_gains_three_calls_at_most_in_each_execution() {
    on_sync().ours(|p| {
        let added = added_calls(p, |gpu| {
            let (queue, kernel) = (gpu.queue(), gpu.kernel("Empty"));
            let list = gpu.closed_list(|list| (0..100).for_each(|_| list.launch(kernel)));
            move || (0..KERNELS / 100).for_each(|_| queue.run(list))
        });
        assert_at_most(3, &added);
    });
}

/// A slow machine only raises the limit.
#[test]
fn a_devices_clock_is_read_once_a_millisecond_at_most() {
    on_sync().ours(|p| {
        let gpu = Gpu::open();
        p.start(&[view::KERNEL]);
        buffers::only_count();
        let launches = Launches { in_flight: 1, threads: 2, ..PLAIN };
        let program = Program::prepare(gpu, Work::Launches(launches), None);
        program.run(KERNELS);
        let start = Instant::now();
        let calls = calls_during(p, || {
            while start.elapsed() < Duration::from_millis(200) {
                program.run(KERNELS);
                p.flush();
            }
        });
        let limit = start.elapsed().as_millis() as u64 + 1;
        assert!((1..=limit).contains(&calls[CLOCK_READING]), "in {limit} ms: {calls:?}");
    });
}
