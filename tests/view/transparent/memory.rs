//! The device's memory and the host's stay flat.

use crate::devices::*;
use harness::prelude::*;

const REPLAYS: u64 = if cfg!(feature = "all-suites") { 100_000 } else { 10_000 };
const PROFILES: u64 = REPLAYS / 10;

/// The software device has no memory of its own, so each of its objects counts as 64 KiB, the
/// least that Intel's driver allocates.
fn device_bytes(p: &Probe) -> u64 {
    if harness::device::is_emulated() {
        return p.emulator().memory_held();
    }
    let live = p.device().live_objects();
    let work = live.lists + live.graphs + live.executable_graphs;
    (work + live.events + live.query_buffers + live.allocations) << 16
}

/// Runs `step` a tenth of `count` times to warm up, and then `count` times. Resident memory will not
/// do for the host: the driver maps command buffers that it takes thousands of steps to touch.
#[track_caller]
fn assert_flat(p: &Probe, count: u64, step: impl Fn()) {
    let measure = |count| {
        (0..count).for_each(|_| step());
        p.flush();
        [("the host's", host::heap_bytes()), ("the device's", device_bytes(p))]
    };
    for ((whose, before), (_, after)) in measure(count / 10).into_iter().zip(measure(count)) {
        assert!(after <= before + (4 << 20), "{whose} memory grew from {before} to {after}");
    }
}

fn devices() -> Vec<harness::Case> {
    let cases = with_emulated_gpus(vec![software("traps")]).into_iter();
    cases.map(|case| case.env(settings::KERNEL_NS, "0").timeout(900)).collect()
}

/// As in a decode loop that stays one step ahead of the device.
#[test]
fn over_replays_of_a_graph() {
    for (cases, is_old, is_copy, records_each) in [
        (devices(), false, false, 4),
        (devices(), false, true, 4),
        (devices(), true, false, 1),
        (copying_old_work(devices()), true, false, 4),
    ] {
        on(cases, |p| {
            p.note("old, on a copy engine", (is_old, is_copy));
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
            let gate = gpu.gate();
            assert_flat(p, REPLAYS / 2, || {
                list.after(gate).replay(graph);
                list.replay(graph);
                gate.signal();
                list.wait();
                gate.reset();
            });
            let records = buffers::count(view::KERNEL) + buffers::count(view::COPY);
            let replays = REPLAYS + REPLAYS / 10;
            let lost = (records_each == 1).then_some((loss::BUILT_BEFORE_TRACING, replays));
            assert_eq!((records, p.losses()), (records_each * replays, Vec::from_iter(lost)));
        });
    }
}

#[test]
fn over_replays_that_the_program_times() {
    on(devices(), |p| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        let event = gpu.event(EventKind::CounterTimestamp);
        buffers::only_count();
        p.start(view::OPERATIONS);
        let graph = list.capture(|| list.launch(kernel)).instantiate();
        assert_flat(p, PROFILES, || {
            list.signalling(event).replay(graph);
            list.wait();
        });
        assert_eq!((buffers::count(view::KERNEL), p.losses()), (PROFILES + PROFILES / 10, vec![]));
    });
}

#[test]
fn over_starts_and_stops() {
    on(devices(), |p| {
        let gpu = Gpu::open();
        let (list, queue, kernel) = (gpu.immediate_list(), gpu.queue(), gpu.kernel("Square"));
        let flags = ANY_LIST | ZE_EVENT_COUNTER_BASED_FLAG_DEVICE_TIMESTAMP;
        let (event, result) = (gpu.counter_event_by_name(flags), gpu.gate());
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
        assert_eq!(p.losses(), []);
    });
}

#[test]
fn over_events_and_graphs_that_come_and_go() {
    on(devices(), |p| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        let flags = ANY_LIST | ZE_EVENT_COUNTER_BASED_FLAG_DEVICE_TIMESTAMP;
        let (kept, pool) = (gpu.counter_event(flags), gpu.event_pool(EventKind::Timestamp, 1));
        buffers::only_count();
        p.start(view::OPERATIONS);
        assert_flat(p, PROFILES, || {
            let passing = [gpu.counter_event_by_name(flags), pool.event(0)];
            for event in [kept, kept, passing[0], passing[1]] {
                list.signalling(event).launch(kernel);
            }
            let source = list.capture(|| list.launch(kernel));
            let graph = source.instantiate();
            (0..2).for_each(|_| list.replay(graph));
            list.wait();
            passing.into_iter().for_each(Event::destroy);
            graph.destroy();
            source.destroy();
        });
        assert_eq!(buffers::count(view::KERNEL), 6 * (PROFILES + PROFILES / 10));
        assert_eq!(p.losses(), []);
    });
}

#[test]
fn an_abandoned_event_keeps_only_its_own_pool() {
    software("traps").env(settings::KERNEL_NS, "0").ours(|p| {
        let gpu = Gpu::open();
        let (list, kernel, gate, never) =
            (gpu.immediate_list(), gpu.kernel("Square"), gpu.gate(), gpu.gate());
        let pools = || p.device().live_objects().event_pools;
        let own = pools();
        p.start(view::OPERATIONS);
        let stuck = gpu.immediate_list();
        stuck.after(never).launch(kernel);
        (0..20_000).for_each(|_| list.after(gate).launch(kernel));
        assert!(pools() > own + 3);
        gate.signal();
        list.wait();
        stuck.destroy();
        p.disable_all(view::OPERATIONS);
        assert_eq!(p.take().operations().len(), 20_000);
        // One more stays for the next profile.
        let is_freed =
            host::wait_at_most(std::time::Duration::from_secs(10), || pools() <= own + 2);
        assert!(is_freed, "{} pools are left", pools() - own);
    });
}
