//! In steady state, the program's thread allocates no more under our library than untraced.

use crate::on_sync;
use bench::client::{ExternalIds, Program};
use bench::workloads::{self, Views};
use harness::prelude::*;
use libloading::os::unix::Library;

const OPERATIONS: u64 = 200;
const ROUNDS: usize = 5;

fn allocations_during(work: impl FnOnce()) -> u64 {
    let process = Library::this();
    // SAFETY: these are the signatures in `count_allocations.c`.
    let (start, stop) = unsafe {
        (
            process.get::<extern "C" fn()>(b"start_counting_allocations").unwrap(),
            process.get::<extern "C" fn() -> u64>(b"stop_counting_allocations").unwrap(),
        )
    };
    start();
    work();
    stop()
}

fn assert_no_allocation(name: &str) {
    let workload = workloads::named(name).unwrap();
    let preload = |command: &mut std::process::Command| {
        let counter = workbench::Program::new("count_allocations.so");
        let counter = counter.source("tests/cost/count_allocations.c").flag("-shared");
        command.env("LD_PRELOAD", counter.flag("-fPIC").flag("-ldl").build().unwrap());
    };
    on_sync().prepare(preload).ours(|p| {
        let gpu = Gpu::open();
        // The flush between the rounds keeps a starved drain thread from making a backlog.
        let steady_rounds = |ids, between: &dyn Fn()| {
            let program = Program::prepare(gpu, workload.work, ids);
            let round = |_| {
                program.run(OPERATIONS);
                let count = allocations_during(|| program.run(OPERATIONS));
                between();
                count
            };
            (0..=ROUNDS).map(round).skip(1).collect::<Vec<_>>()
        };
        let floor = steady_rounds(None, &|| ());
        let allocate = || drop(std::hint::black_box(Box::new(0)));
        assert_eq!(allocations_during(allocate), 1, "allocations are not seen");

        p.start(workload.views.kinds());
        let ids = (workload.views == Views::PyTorch).then(|| ExternalIds::of(**p));
        let ours = steady_rounds(ids, &|| assert!(p.take().0.len() as u64 >= 2 * OPERATIONS));
        let is_within = ours.iter().zip(&floor).all(|(ours, floor)| ours <= floor);
        assert!(is_within, "for {OPERATIONS} operations: {ours:?}; untraced {floor:?}");
    });
}

#[test]
fn a_launch_allocates_nothing() {
    assert_no_allocation("launch-no-event");
}

#[test]
fn a_launch_with_an_event_allocates_nothing() {
    assert_no_allocation("launch-counter-event");
    assert_no_allocation("launch-pool-event");
}

#[test]
fn a_launch_with_an_external_id_allocates_nothing() {
    assert_no_allocation("pytorch");
}

#[test]
fn an_api_record_allocates_nothing() {
    assert_no_allocation("driver-call");
}
