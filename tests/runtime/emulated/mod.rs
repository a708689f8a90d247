//! Plain SYCL on Intel's driver and the emulated GPUs: the program is unharmed, and the records
//! are what the GPU ran.

mod calls;
mod graphs;
mod queues;

use crate::with_runtime;
use harness::{Case, prelude::*};
use workbench::Program;
use workbench::runtimes::{Adapter, Runtime};

const KERNEL_NS: u64 = 20_000;
/// Less than a leak of 4 KB in each of a test's thousands of turns.
const MOST_GROWTH: u64 = 4 << 20;

/// A case for each emulated GPU.
fn cases(runtime: Runtime, adapter: Adapter) -> [Case; 2] {
    Emulated::ALL.map(|product| {
        let case = with_runtime(runtime).emulated(product).prepare(move |command| {
            let library = Program::new(&format!("sycl_calls-{runtime:?}.so"));
            let library = library.source("tests/runtime/programs/sycl_calls.cpp");
            let library = runtime.prepare(library.flag("-shared").flag("-fPIC")).unwrap();
            command.env(calls::LIBRARY, library.build().unwrap());
        });
        let case = case.env(settings::KERNEL_NS, KERNEL_NS.to_string()).timeout(300);
        adapter.variables().iter().fold(case, |case, (name, value)| case.env(name, value))
    })
}

/// Runs `body` with the library loaded first, so that the runtime finds it.
fn run(cases: impl IntoIterator<Item = Case>, body: impl Fn(&Probe)) {
    for case in cases {
        case.ours(|p| {
            p.string("ptiVersionString");
            body(p);
        });
    }
}

fn on_sycl_2026(body: impl Fn(&Probe)) {
    run(cases(Runtime::Sycl2026, Adapter::V2), body);
}

/// SYCL 2025.3 with each adapter, and SYCL 2026.2.
fn on_each_sycl(body: impl Fn(&Probe)) {
    run(Adapter::ALL.into_iter().flat_map(|adapter| cases(Runtime::Sycl, adapter)), &body);
    on_sycl_2026(body);
}

/// Starts a profile with PyTorch's views.
fn begin(p: &Probe) {
    p.begin();
    p.enable_all(&[view::RUNTIME_API, view::EXTERNAL]);
}

fn stop(p: &Probe) {
    p.disable_all(&[view::OPERATIONS, &[view::RUNTIME_API, view::EXTERNAL]].concat());
}

/// After `warm_up` turns, another `turns` must take no more GPU memory.
#[track_caller]
fn assert_flat(p: &Probe, warm_up: usize, turns: usize, turn: impl Fn()) {
    (0..warm_up).for_each(|_| turn());
    let before = p.emulator().memory_held();
    for done in 1..=turns {
        turn();
        let grown = p.emulator().memory_held().saturating_sub(before);
        assert!(grown <= MOST_GROWTH, "GPU memory grew by {grown} bytes in {done} turns");
    }
}
