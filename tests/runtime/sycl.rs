//! Programs on the real SYCL runtime, with each adapter.

mod graphs;

use crate::{function, with_sycl_runtime};
use emulated_gpu_control::settings::PRODUCT;
use harness::subscriber::{COMPLETED, Subscriber};
use harness::{Case, device::is_emulated, prelude::*, truth};
use soft_device_control::Executed;
use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::mem::take;
use workbench::Program;
use workbench::runtimes::{Adapter, Runtime};

const SCENARIOS: &str = "PTI_TEST_SCENARIOS";
const NO_QUEUE: u64 = u64::MAX - 1;
const PYTORCH: &[u32] = &[view::KERNEL, view::COPY, view::FILL, view::EXTERNAL, view::RUNTIME_API];

pub fn on(adapter: Adapter) -> Case {
    let case = with_sycl_runtime().prepare(|command| {
        let library = Program::new("scenarios.so").source("tests/runtime/programs/scenarios.cpp");
        let library = Runtime::Sycl.prepare(library.flag("-shared").flag("-fPIC")).unwrap();
        command.env(SCENARIOS, library.build().unwrap());
    });
    // Which of several copy engines the first adapter takes depends on timing.
    let case = case.env("UR_L0_USE_COPY_ENGINE", "0:0");
    adapter.variables().iter().fold(case, |case, (name, value)| case.env(name, value))
}

fn on_each_adapter(run: impl Fn(Case)) {
    Adapter::ALL.into_iter().map(on).for_each(run);
}

/// SYCL 2025.3 [misroutes](misrouted_calls_do_no_harm_under_the_loaders_layers) a call that Intel's
/// library makes under the first adapter. Intel's driver crashes in it, so there ours runs alone.
fn compare_on_each_adapter(body: impl Fn(&Probe)) {
    for adapter in Adapter::ALL {
        let case = on(adapter);
        if case.is_emulated() && adapter != Adapter::V2 {
            case.ours(&body);
        } else {
            case.compare(&body);
        }
    }
}

/// Runs a function of `scenarios.cpp`.
pub fn scenario(name: &str) {
    // SAFETY: they all take and give nothing.
    unsafe { function::<extern "C" fn()>(env::var_os(SCENARIOS).unwrap(), name)() }
}

/// The runtime finds the library only if that is loaded first.
pub fn start_runtime(p: &Probe) {
    p.string("ptiVersionString");
    scenario("start");
}

/// Traces with the calls narrowed to those that start GPU work, as PyTorch does.
fn trace(p: &Probe, views: &[u32], scenarios: &[&str]) -> Records {
    p.trace(views, || {
        p.filter_runtime_class(1, class::GPU_OPERATIONS, group::ALL);
        p.filter_driver_class(1, class::GPU_OPERATIONS, group::ALL);
        p.push_external_id(3, 77);
        scenarios.iter().for_each(|name| scenario(name));
        p.pop_external_id(3, None);
    })
}

/// [`Probe::verify`] for a runtime's kernels.
#[track_caller]
pub fn verify(p: &Probe, count: usize) -> Records {
    let (records, ran) = (p.take(), truth::operations(p.device().take_ground_truth()));
    assert_eq!((ran.len() + truth::host_copies(&records, &ran), p.losses()), (count, vec![]));
    check_times(&records, ran);
    records
}

/// The software device knows a runtime's kernels by mangled names, and the emulated GPU by none.
#[track_caller]
pub fn check_times(records: &Records, mut ran: Vec<Executed>) {
    for command in &mut ran {
        command.name = command.name.trim_start_matches("_ZTS").trim_start_matches(char::is_numeric);
    }
    let mut records = Records(records.0.clone());
    for record in &mut records.0 {
        if let (Record::Operation(operation), true) = (record, is_emulated()) {
            operation.name = "";
        }
    }
    truth::check(&records, &ran);
}

fn kernels(records: &Records) -> Vec<&Operation> {
    let mut kernels = records.operations();
    kernels.retain(|operation| operation.kind == view::KERNEL);
    kernels.sort_by_key(|kernel| kernel.id);
    kernels
}

/// The name of the one call in that view which shares the operation's id, thread and time.
#[track_caller]
pub fn call_behind(p: &Probe, records: &Records, kind: u32, operation: &Operation) -> &'static str {
    let mut calls = records.calls();
    calls.retain(|call| call.kind == kind && call.correlation == operation.correlation);
    let [call] = calls[..] else { panic!("{operation:?} has the calls {calls:?}") };
    assert_eq!(call.thread, operation.thread);
    assert!(operation.append <= call.end, "{operation:?} {call:?}");
    p.api_name(call.group, call.api).unwrap()
}

pub fn external_id(records: &Records, operation: &Operation) -> Option<u64> {
    records.0.iter().find_map(|record| match record {
        Record::External(it) if it.correlation == operation.correlation => Some(it.id),
        _ => None,
    })
}

#[track_caller]
fn assert_described(kernel: &Operation) {
    let Operation { sycl_task_begin, sycl_enqueue_begin, append, submit, start, end, .. } = *kernel;
    let times = [1, sycl_task_begin, sycl_enqueue_begin, append, submit, start, end];
    assert!(times.is_sorted(), "{kernel:?}");
    assert!(kernel.source_file.ends_with("scenarios.cpp") && kernel.source_line > 0, "{kernel:?}");
    assert!(kernel.sycl_queue != NO_QUEUE && kernel.sycl_node != 0, "{kernel:?}");
}

#[test]
fn the_records_of_pointers_and_buffers_are_intels() {
    for views in [PYTORCH.to_vec(), [PYTORCH, &[view::DRIVER_API]].concat()] {
        compare_on_each_adapter(|p| {
            start_runtime(p);
            let mut records = trace(p, &views, &["pointers", "buffers"]);
            assert_eq!(kernels(&records).len(), 3);
            let queue = kernels(&records)[2].sycl_queue;
            let copies = records.0.iter_mut().filter_map(|record| match record {
                Record::Operation(copy) if copy.kind == view::COPY => Some(copy),
                _ => None,
            });
            let mut copies: Vec<_> = copies.collect();
            copies.sort_by_key(|copy| copy.id);
            let [.., upload, last] = &mut copies[..] else { panic!("{copies:?}") };
            // On an integrated GPU, the second adapter uploads a buffer in a call without a queue.
            let is_integrated = env::var(PRODUCT).is_ok_and(|product| product == "lnl");
            if is_integrated && upload.sycl_queue == NO_QUEUE {
                upload.sycl_queue = queue;
            }
            assert_eq!(last.sycl_queue, p.either(Difference::QueueOfLastCopy, queue, 0));
            last.sycl_queue = queue;
            p.note_records(&records);
        });
    }
}

#[test]
fn every_runtime_call_is_intels() {
    on(Adapter::V2).compare(|p| {
        start_runtime(p);
        let records = p.trace(&[view::RUNTIME_API], || scenario("pointers"));
        let mut calls = records.calls();
        calls.sort_by_key(|call| call.correlation);
        assert!(calls.len() > 10);
        for call in calls {
            p.note("call", (p.api_name(call.group, call.api), call.result));
        }
    });
}

#[test]
fn one_id_runs_from_the_runtime_through_the_driver_to_what_the_device_ran() {
    on_each_adapter(|case| {
        case.ours(|p| {
            start_runtime(p);
            p.begin();
            p.enable_all(&[view::RUNTIME_API, view::DRIVER_API]);
            scenario("pointers");
            let records = verify(p, 6);
            for operation in records.operations() {
                let [runtime, driver] = [view::RUNTIME_API, view::DRIVER_API]
                    .map(|kind| call_behind(p, &records, kind, operation));
                let expected = match operation.kind {
                    view::KERNEL => ["urEnqueueKernelLaunch", "zeCommandListAppendLaunchKernel"],
                    view::COPY => ["urEnqueueUSMMemcpy", "zeCommandListAppendMemoryCopy"],
                    _ => ["urEnqueueUSMFill", "zeCommandListAppendMemoryFill"],
                };
                assert_eq!([runtime, driver], expected);
            }
            kernels(&records).into_iter().for_each(assert_described);
            let queues: BTreeSet<_> = records.operations().iter().map(|o| o.sycl_queue).collect();
            assert!(queues.len() == 2 && !queues.contains(&NO_QUEUE), "{queues:?}");
        });
    });
}

#[test]
fn each_thread_keeps_its_own_calls_and_queue() {
    on_each_adapter(|case| {
        case.ours(|p| {
            start_runtime(p);
            let records = trace(p, PYTORCH, &["threads"]);
            let mut counts = BTreeMap::new();
            for kernel in kernels(&records) {
                assert_described(kernel);
                assert_eq!(
                    call_behind(p, &records, view::RUNTIME_API, kernel),
                    "urEnqueueKernelLaunch"
                );
                *counts.entry((kernel.thread, kernel.sycl_queue)).or_insert(0) += 1;
            }
            assert_eq!(counts.into_values().collect::<Vec<_>>(), [50; 4]);
            assert_eq!(p.losses(), []);
        });
    });
}

#[test]
fn a_node_is_one_kernel_from_one_line_and_counts_its_runs() {
    on(Adapter::V2).compare(|p| {
        start_runtime(p);
        let mut records = trace(p, PYTORCH, &["pointers", "one_kernel"]);
        records.0.extend(trace(p, PYTORCH, &["pointers"]).0);
        let ids = |kernel: &&Operation| (kernel.sycl_node, kernel.sycl_invocation);
        let ids: Vec<_> = kernels(&records).iter().map(ids).collect();
        let is_counted = ids == [(1, 1), (2, 1), (1, 2), (1, 3), (2, 2)];
        assert_eq!(is_counted, p.either(Difference::SyclIds, true, false), "{ids:?}");
        let queues: Vec<_> = kernels(&records).iter().map(|kernel| kernel.sycl_queue).collect();
        assert_eq!(queues, [1, 2, 1, 1, 2]);
    });
}

#[test]
fn a_task_begins_with_its_launch_call() {
    on(Adapter::V2).compare(|p| {
        start_runtime(p);
        let records = trace(p, PYTORCH, &["one_kernel"]);
        let (kernel, call) = (kernels(&records)[0], records.calls()[0]);
        // Intel's library converts each of the two on its own, which can part them a little.
        let slack = if p.is_ours() { 0 } else { 1000 };
        assert!(kernel.sycl_enqueue_begin.abs_diff(call.start) <= slack, "{kernel:?} {call:?}");
        let is_same = kernel.sycl_task_begin == call.start;
        assert_eq!(is_same, p.either(Difference::TaskBegin, true, false));
    });
}

#[test]
fn queues_that_follow_one_another_have_ids_of_their_own() {
    on_each_adapter(|case| {
        case.ours(|p| {
            start_runtime(p);
            let records = trace(p, PYTORCH, &["short_lived_queues"]);
            let queues: Vec<_> = kernels(&records).iter().map(|kernel| kernel.sycl_queue).collect();
            assert_eq!(queues, Vec::from_iter(1..=20));
        });
    });
}

#[test]
fn submits_leave_the_heap_flat() {
    const SUBMITS: u64 = 5_000;
    on(Adapter::V2).env(settings::KERNEL_NS, "0").env(settings::GROUND_TRUTH, "0").compare(|p| {
        start_runtime(p);
        buffers::only_count();
        p.start(PYTORCH);
        let growths = [(); 5].map(|()| {
            let before = host::heap_bytes();
            (0..SUBMITS / 100).for_each(|_| scenario("hundred_kernels"));
            p.flush();
            host::heap_bytes().saturating_sub(before)
        });
        assert_eq!(buffers::count(view::KERNEL), 5 * SUBMITS);
        // Some rounds warm up, or add a ring.
        let is_flat = growths.iter().filter(|bytes| **bytes < SUBMITS).count() >= 2;
        assert_eq!(is_flat, p.either(Difference::MemoryOfSubmits, true, false), "{growths:?}");
    });
}

#[test]
fn a_kernel_that_another_thread_appends_keeps_its_queue() {
    let run = |p: &Probe| {
        start_runtime(p);
        let records = trace(p, PYTORCH, &["one_kernel", "after_host_task"]);
        let [first, second] = kernels(&records)[..] else { panic!("{records:?}") };
        assert_ne!(first.thread, second.thread);
        let expected = p.either(Difference::QueueAcrossThreads, first.sycl_queue, NO_QUEUE);
        assert_eq!(second.sycl_queue, expected);
        assert_eq!(
            (second.source_file, second.source_line),
            (first.source_file, first.source_line)
        );
    };
    on(Adapter::V2).compare(run);
}

#[test]
fn the_sycl_fields_are_filled_only_while_the_runtime_view_is_on() {
    on(Adapter::V2).compare(|p| {
        start_runtime(p);
        for views in [&[view::KERNEL], PYTORCH, &[view::KERNEL], PYTORCH] {
            let records = trace(p, views, &["one_kernel"]);
            let [kernel] = kernels(&records)[..] else { panic!("{records:?}") };
            assert_eq!(kernel.sycl_queue != NO_QUEUE, views == PYTORCH, "{kernel:?}");
            assert_eq!(records.calls().len(), usize::from(views == PYTORCH));
        }
    });
}

#[test]
fn each_completion_is_announced_by_the_end_of_a_queues_wait() {
    on_each_adapter(|case| {
        case.ours(|p| {
            start_runtime(p);
            p.start(&[view::KERNEL]);
            // The kernels outlast their submission, so that only the wait can find them finished.
            p.device().set_kernel_ns(5_000_000);
            for name in ["five_kernels", "five_kernels_and_a_copy"].repeat(2) {
                let subscriber = Subscriber::new(p).hearing(&[COMPLETED]);
                scenario(name);
                assert_eq!(subscriber.unsubscribe(), code::SUCCESS);
                let heard = subscriber.take();
                let kernels =
                    heard.iter().flat_map(|one| one.names()).filter(|name| *name == "Square");
                assert_eq!(kernels.count(), 5, "{name}");
            }
        });
    });
}

#[test]
fn tracing_may_begin_before_the_runtime_does() {
    on_each_adapter(|case| {
        case.ours(|p| {
            let records = trace(p, PYTORCH, &["one_kernel"]);
            let [kernel] = kernels(&records)[..] else { panic!("{records:?}") };
            assert_described(kernel);
        });
    });
}

/// SYCL 2025.3 leaves some of the loader's recent exports leading to other driver functions.
#[test]
fn misrouted_calls_do_no_harm_under_the_loaders_layers() {
    for variable in
        ["ZE_ENABLE_LOADER_INTERCEPT", "ZE_ENABLE_VALIDATION_LAYER", "ZE_ENABLE_TRACING_LAYER"]
    {
        on_each_adapter(|case| {
            case.env(variable, "1").ours(|p| {
                p.begin();
                p.enable_all(&[view::RUNTIME_API]);
                scenario("pointers");
                kernels(&verify(p, 6)).into_iter().for_each(assert_described);
            });
        });
    }
}

#[test]
fn an_allocation_names_its_thread() {
    on(Adapter::V2).compare(|p| {
        start_runtime(p);
        let thread = trace(p, PYTORCH, &["allocation"]).calls()[0].thread;
        assert_eq!(thread, p.either(Difference::RuntimeThread, host::thread_id(), 0));
    });
}

#[test]
fn direct_launches_take_nothing_from_sycl() {
    on(Adapter::V2).compare(|p| {
        start_runtime(p);
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Direct"));
        let records = p.trace(PYTORCH, || {
            scenario("one_kernel");
            list.launch(kernel);
            list.launch(kernel);
            list.wait();
        });
        let [_, first, second] = kernels(&records)[..] else { panic!("{records:?}") };
        let inherited = [first.correlation == second.correlation, first.source_line != 0];
        assert_eq!(inherited, p.either(Difference::DirectLaunches, [false; 2], [true; 2]));
    });
}

#[test]
fn another_subscriber_is_joined_and_never_silenced() {
    let case = on(Adapter::V2).may_log().prepare(|command| {
        let tool = Program::new("subscriber.so").source("tests/runtime/programs/subscriber.c");
        let dispatcher = workbench::packages::xpti().unwrap().join("libxptifw.so");
        let tool = tool.flag("-shared").flag("-fPIC").flag(dispatcher).build().unwrap();
        command.env("XPTI_SUBSCRIBERS", &tool).env("PTI_TEST_TOOL", tool);
        command.env("XPTI_FRAMEWORK_DISPATCHER", "libxptifw.so").env("XPTI_TRACE_ENABLE", "1");
        command.env("UR_ENABLE_LAYERS", "UR_LAYER_TRACING");
    });
    case.compare(|p| {
        start_runtime(p);
        // SAFETY: the signature is that in `subscriber.c`.
        let calls_seen: extern "C" fn() -> u64 =
            unsafe { function(env::var_os("PTI_TEST_TOOL").unwrap(), "calls_seen") };
        let calls = trace(p, PYTORCH, &["one_kernel"]).calls().len();
        assert_eq!(calls, p.either(Difference::OtherSubscriber, 1, 0));
        let before = calls_seen();
        scenario("one_kernel");
        assert!(calls_seen() > before);
        // SAFETY: as above.
        let events_seen: extern "C" fn() -> u64 =
            unsafe { function(env::var_os("PTI_TEST_TOOL").unwrap(), "events_seen") };
        assert!(events_seen() > 0);
    });
}

#[test]
fn the_users_validation_layer_works_beside_us() {
    on(Adapter::V2).env("UR_ENABLE_LAYERS", "UR_LAYER_PARAMETER_VALIDATION").ours(|p| {
        start_runtime(p);
        assert_described(kernels(&trace(p, PYTORCH, &["one_kernel"]))[0]);
    });
}

#[test]
fn with_xpti_switched_off_the_log_says_so_and_kernels_still_come() {
    let outcome = on(Adapter::V2).env("XPTI_TRACE_ENABLE", "0").log("warn").ours(|p| {
        start_runtime(p);
        let records = trace(p, PYTORCH, &["one_kernel"]);
        assert_eq!((kernels(&records).len(), records.calls().len()), (1, 0));
    });
    assert!(outcome.stderr.contains("XPTI_TRACE_ENABLE switches XPTI off"), "{outcome}");
}

#[test]
fn a_library_that_is_loaded_after_the_runtime_still_sees_its_kernels() {
    on_each_adapter(|case| {
        case.ours(|p| {
            scenario("one_kernel");
            let records = trace(p, PYTORCH, &["one_kernel"]);
            assert_eq!((records.names(), records.calls().len()), (vec!["Square"], 0));
        });
    });
}

#[test]
fn an_old_client_gets_intels_records_and_a_hybrid_one_only_for_a_direct_launch() {
    for release in workbench::packages::OLD_PTI_RELEASES {
        on(Adapter::V2).old(release).compare(|p| {
            start_runtime(p);
            let mut records = trace(p, PYTORCH, &["pointers"]);
            for record in &mut records.0 {
                if let (Record::Call(call), false) = (record, p.is_ours()) {
                    // See `Difference::RuntimeResults`.
                    call.result = 0;
                }
            }
            p.note_records(&records);
            let gpu = Gpu::open();
            let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Direct"));
            let records = p.trace(PYTORCH, || {
                p.filter_runtime_class(1, class::GPU_OPERATIONS, group::ALL);
                scenario("one_kernel");
                list.launch(kernel);
                list.wait();
            });
            let groups: Vec<_> = records.calls().iter().map(|call| call.group).collect();
            assert_eq!(groups, [group::SYCL, group::HYBRID]);
        });
    }
}
