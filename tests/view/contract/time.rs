//! The clock of records.

use harness::prelude::*;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

const VIEWS: &[u32] = &[view::KERNEL, view::DRIVER_API, view::SYNCHRONIZATION];

/// The first and the last time in a trace of one launch and one wait.
fn span_of_a_launch(p: &Probe, list: List, kernel: Kernel) -> [u64; 2] {
    let records = p.trace(VIEWS, || {
        list.launch(kernel);
        list.wait();
    });
    let mut times = Vec::new();
    times.extend(records.calls().iter().flat_map(|call| [call.start, call.end]));
    times.extend(records.synchronizations().iter().flat_map(|wait| [wait.start, wait.end]));
    times.extend(records.operations().iter().flat_map(|o| [o.append, o.submit, o.start, o.end]));
    times.sort();
    assert_eq!(times.len(), 10);
    [times[0], times[9]]
}

#[test]
fn records_are_on_the_clock_in_use() {
    extern "C" fn far_ahead() -> u64 {
        host::raw_clock() + 4_000_000_000_000_000_000
    }
    compare(|p| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        p.note("null clock", p.set_clock(None));
        for new_clock in [None, Some(host::raw_clock as extern "C" fn() -> u64), Some(far_ahead)] {
            p.note("set", new_clock.map(|clock| p.set_clock(Some(clock))));
            let clock = new_clock.unwrap_or(host::real_clock);
            let (before, stamp) = (clock(), p.timestamp());
            let [first, last] = span_of_a_launch(p, list, kernel);
            let times = [before, stamp, first, last, clock()];
            assert!(times.is_sorted(), "{times:?}");
        }
    });
}

#[test]
fn the_timestamp_is_the_clocks_own_value() {
    extern "C" fn stopped() -> u64 {
        1 << 60
    }
    compare(|p| p.note("timestamp", (p.set_clock(Some(stopped)), p.timestamp())));
}

#[test]
fn a_bad_clock_reading_does_no_lasting_harm() {
    static OFFSET: AtomicU64 = AtomicU64::new(0);
    extern "C" fn clock() -> u64 {
        match OFFSET.load(SeqCst) {
            0 => 1,
            offset => host::raw_clock() + offset,
        }
    }
    compare(|p| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        p.start(VIEWS);
        list.launch(kernel);
        std::thread::sleep(std::time::Duration::from_millis(5));
        // The clock says 1, so the launch lies before its zero.
        p.set_clock(Some(clock));
        list.wait();
        p.take();
        OFFSET.store(1000, SeqCst);
        let expected = p.either(Difference::BadClockReading, code::SUCCESS, code::BAD_TIMESTAMP);
        assert_eq!([p.disable(view::KERNEL), p.enable(view::KERNEL)], [expected; 2]);
    });
}

#[test]
fn an_immediate_append_is_submitted_when_its_call_starts() {
    compare(|p| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        let records = p.trace(VIEWS, || {
            list.launch(kernel);
            list.wait();
        });
        let (kernel, call) = (records.operations()[0], records.calls()[0]);
        assert_eq!(kernel.append, kernel.submit);
        assert_eq!(kernel.append == call.start, p.either(Difference::AppendTime, true, false));
    });
}

/// This shows that the device is fair: Intel's library finds its true durations too. On Lunar Lake
/// it would add a cache flush to them.
#[test]
fn both_libraries_measure_the_true_duration() {
    let case = case().software_only().env(settings::GROUND_TRUTH, "1");
    case.env(settings::KERNEL_NS, "300000").compare(|p| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        let records = p.trace(&[view::KERNEL], || {
            list.launch(kernel);
            list.wait();
        });
        let truth = harness::truth::operations(p.device().take_ground_truth())[0];
        let (measured, true_ns) = (records.operations()[0], truth.end_ns - truth.start_ns);
        let error = (measured.end - measured.start).abs_diff(true_ns);
        assert!(error < 1000 + true_ns / 1000, "{measured:?} against {truth:?}");
    });
}
