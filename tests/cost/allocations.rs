//! The allocations that our library adds on the program's thread, in steady state.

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

fn assert_adds_at_most(for_each_operation: u64, name: &str) {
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
        let allowed = for_each_operation * OPERATIONS;
        let is_within = ours.iter().zip(&floor).all(|(ours, floor)| *ours <= floor + allowed);
        assert!(is_within, "for {OPERATIONS} operations: {ours:?}; untraced {floor:?}");
    });
}

#[test]
fn a_launch_allocates_nothing() {
    assert_adds_at_most(0, "launch-no-event");
}

#[test]
fn a_launch_with_a_counter_based_event_allocates_nothing() {
    assert_adds_at_most(0, "launch-counter-event");
}

#[test]
fn a_launch_with_a_pool_event_and_its_reset_allocate_nothing() {
    assert_adds_at_most(0, "launch-pool-event");
}

#[test]
fn a_launch_with_an_external_id_allocates_nothing() {
    assert_adds_at_most(0, "pytorch");
}

#[test]
fn an_api_record_allocates_nothing() {
    assert_adds_at_most(0, "driver-call");
}
