//! The device's memory and the host's stay flat.

use crate::devices::*;
use harness::prelude::*;

const REPLAYS: u64 = 10_000;
const PROFILES: u64 = 1000;

/// Runs `step` a tenth of `count` times to warm up, and then `count` times.
fn assert_flat(p: &Probe, count: u64, step: impl Fn()) {
    let measure = |count| {
        (0..count).for_each(|_| step());
        p.flush();
        let live = p.device().live_objects();
        (
            host::resident_bytes(),
            live.events
                + live.lists
                + live.query_buffers
                + live.allocations
                + live.graphs
                + live.executable_graphs,
        )
    };
    let (before, after) = (measure(count / 10), measure(count));
    assert!(after.0 < before.0 + (4 << 20), "host memory grew from {} to {}", before.0, after.0);
    assert!(after.1 <= before.1 + 64, "the device's objects grew from {} to {}", before.1, after.1);
    assert_eq!(p.losses(), []);
}

fn devices() -> Vec<harness::Case> {
    let cases = ["bmg", "traps"].map(software).into_iter();
    cases.map(|case| case.env(settings::KERNEL_NS, "0").timeout(600)).collect()
}

/// As in a decode loop that stays one step ahead of the device.
#[test]
fn over_replays_of_a_graph() {
    for (is_old, is_copy) in [(false, false), (true, false), (false, true)] {
        let cases = if is_old { copying_old_work(devices()) } else { devices() };
        on(cases, |p| {
            let first = Gpu::open();
            let gpu = if is_copy { first.on_copy_engine() } else { first };
            let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
            let (to, from) = (gpu.device_memory(4096), gpu.host_memory(4096));
            buffers::only_count();
            if !is_old {
                p.start(view::OPERATIONS);
            }
            let append = |_| if is_copy { list.copy(to, from) } else { list.launch(kernel) };
            let graph = list.capture(|| (0..4).for_each(append)).instantiate();
            p.start(view::OPERATIONS);
            assert_flat(p, REPLAYS / 2, || {
                p.device().pause();
                list.replay(graph);
                list.replay(graph);
                p.device().resume();
                list.wait();
            });
            let records = buffers::count(view::KERNEL) + buffers::count(view::COPY);
            assert_eq!(records, 4 * (REPLAYS + REPLAYS / 10));
        });
    }
}

#[test]
fn over_starts_and_stops() {
    on(devices(), |p| {
        let gpu = Gpu::open();
        let (list, queue, kernel) = (gpu.immediate_list(), gpu.queue(), gpu.kernel("Square"));
        let flags = ANY_LIST | ZE_EVENT_COUNTER_BASED_FLAG_DEVICE_TIMESTAMP;
        let (event, result) = (gpu.unseen_counter_event(flags), gpu.gate());
        buffers::only_count();
        p.start(view::OPERATIONS);
        let graph = list.capture(|| list.launch(kernel)).instantiate();
        let regular = gpu.closed_list(|list| list.launch(kernel));
        assert_flat(p, PROFILES, || {
            p.trace(view::OPERATIONS, || {
                list.signalling(event).launch(kernel);
                list.replay(graph);
                list.signalling(result).replay(graph);
                queue.run(regular);
                result.wait();
                result.reset();
            });
        });
        assert_eq!(buffers::count(view::KERNEL), 4 * (PROFILES + PROFILES / 10));
    });
}

#[test]
fn an_abandoned_event_keeps_only_its_own_pool() {
    on(devices(), |p| {
        let gpu = Gpu::open();
        let (list, kernel, gate, never) =
            (gpu.immediate_list(), gpu.kernel("Square"), gpu.gate(), gpu.gate());
        let pools = || p.device().live_objects().event_pools;
        let own = pools();
        p.start(view::OPERATIONS);
        let stuck = gpu.immediate_list();
        stuck.after(never).launch(kernel);
        (0..20_000).for_each(|_| list.after(gate).launch(kernel));
        assert!(pools() > own + 2);
        gate.signal();
        list.wait();
        stuck.destroy();
        p.disable_all(view::OPERATIONS);
        assert_eq!(p.take().operations().len(), 20_000);
        let is_freed =
            host::wait_at_most(std::time::Duration::from_secs(10), || pools() <= own + 1);
        assert!(is_freed, "{} pools are left", pools() - own);
    });
}
