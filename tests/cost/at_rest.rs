//! With no view on, the library makes no call and wakes no thread. With `PTIX_WATCH=0` it has no hooks.

use crate::{calls_during, on_sync};
use bench::client::Program;
use bench::workloads::{PLAIN, Work};
use harness::prelude::*;
use std::collections::BTreeMap;
use std::time::Duration;
use std::{fs, thread};

const KERNELS: u64 = 1_000;
/// Longer than the period of any timer of the library's.
const WATCH: Duration = Duration::from_millis(2_500);

/// The state and the context switches of each thread but this one.
fn other_threads() -> BTreeMap<u32, Vec<String>> {
    let describe = |task: fs::DirEntry| {
        // A thread may end after it was listed.
        let status = fs::read_to_string(task.path().join("status")).ok()?;
        let is_wanted = |line: &&str| line.starts_with("State") || line.contains("ctxt_switches");
        let id = task.file_name().to_string_lossy().parse().unwrap();
        Some((id, status.lines().filter(is_wanted).map(str::to_owned).collect()))
    };
    let tasks = fs::read_dir("/proc/self/task").unwrap().map(Result::unwrap);
    tasks.filter_map(describe).filter(|(id, _)| *id != host::thread_id()).collect()
}

/// Runs a program untraced, then `use_library`, then the program again.
fn assert_at_rest_after(use_library: impl Fn(&Probe, &Program)) {
    [true, false].into_iter().for_each(|watches| assert_at_rest(watches, &use_library));
}

fn assert_at_rest(watches: bool, use_library: impl Fn(&Probe, &Program)) {
    on_sync().env("PTIX_WATCH", if watches { "1" } else { "0" }).ours(|p| {
        let gpu = Gpu::open();
        let program = Program::prepare(gpu, Work::Launches(PLAIN), None);
        let untraced = calls_during(p, || program.run(KERNELS));
        use_library(p, &program);
        let has_settled = || {
            let is_asleep = |status: &Vec<String>| status[0].contains("sleeping");
            (watches || !gpu.is_hooked()) && other_threads().values().all(is_asleep)
        };
        assert!(host::wait_at_most(Duration::from_secs(20), has_settled), "it is still at work");
        // A turn that overlapped the disable is followed by one more, a quarter of a second later.
        thread::sleep(Duration::from_secs(1));

        let threads = other_threads();
        let calls = calls_during(p, || {
            program.run(KERNELS);
            thread::sleep(WATCH);
        });
        assert_eq!(calls, untraced);
        let list = gpu.immediate_list();
        let source = list.capture(|| list.signalling(gpu.event(EventKind::Plain)).barrier());
        source.instantiate().destroy();
        source.destroy();
        thread::sleep(Duration::from_millis(100));
        assert_eq!(other_threads(), threads, "a thread woke or began");
        assert!(watches || !gpu.is_hooked());
    });
}

#[test]
fn loading_the_library_calls_no_driver_and_starts_no_thread() {
    on_sync().ours(|p| {
        Gpu::open();
        let threads = other_threads().len();
        assert_eq!(calls_during(p, || assert!(p.is_ours())), BTreeMap::new());
        assert_eq!(other_threads().len(), threads);
    });
}

#[test]
fn loaded_but_never_enabled() {
    assert_at_rest_after(|p, _| assert!(p.is_ours()));
}

#[test]
fn with_callbacks_but_never_enabled() {
    assert_at_rest_after(|p, _| p.start(&[]));
}

#[test]
fn disabled_again() {
    assert_at_rest_after(|p, program| {
        let gpu = Gpu::open();
        let records = p.trace(&[view::KERNEL, view::DRIVER_API], || {
            program.run(KERNELS);
            assert!(gpu.is_hooked());
        });
        assert_eq!(records.operations().len() as u64, KERNELS);
    });
}

#[test]
fn disabled_again_after_the_thread_that_enabled_has_ended() {
    assert_at_rest_after(|p, _| {
        host::on_new_thread(|| p.start(&[view::KERNEL]));
        let gpu = Gpu::open();
        let list = gpu.closed_list(|list| list.launch(gpu.kernel("Square")));
        p.disable_all(&[view::KERNEL]);
        // The library's thread falls idle, but the list keeps the hooks on.
        thread::sleep(Duration::from_millis(500));
        assert!(gpu.is_hooked());
        list.destroy();
    });
}
