//! The range and the tag of each call, wait, allocation and operation.

use crate::devices::on_each_device;
use harness::client::additions::Addition;
use harness::client::own::{Client, Habits};
use harness::prelude::*;
use std::cell::Cell;
use std::ffi::CStr;
use std::ptr::null;

const VIEWS: &[u32] = &[
    view::RANGE,
    view::KERNEL,
    view::COPY,
    view::FILL,
    view::SYNCHRONIZATION,
    view::MEMORY,
    view::DRIVER_API,
    view::EXTERNAL,
];

thread_local!(static TAG: Cell<u32> = const { Cell::new(0) });

extern "C" fn tag(_: u32, offset: usize) -> u32 {
    TAG.get() + offset as u32
}

fn open(p: &Probe, views: &[u32]) -> Client {
    // Nearly every operation then lies in a later buffer than its range.
    Client::open(**p, views, Habits { buffer_size: 512, ..Habits::default() })
}

fn in_range<R>(p: &Probe, name: &CStr, tag: u32, work: impl FnOnce() -> R) -> R {
    assert_eq!(p.range_push(c"test".as_ptr(), name.as_ptr()), code::SUCCESS);
    let outer = TAG.replace(tag);
    let result = work();
    TAG.set(outer);
    assert_eq!(p.range_pop(), code::SUCCESS);
    result
}

/// The name, range and tag of each operation, sorted.
fn operations(records: &Records) -> Vec<(&'static str, &'static str, u32)> {
    let of_operation = |(record, range, tag): (&Record, _, _)| match record {
        Record::Operation(operation) => Some((operation.name, range, tag)),
        _ => None,
    };
    let mut all: Vec<_> = records.attributed().into_iter().filter_map(of_operation).collect();
    all.sort();
    all
}

#[test]
fn the_calls_that_compile_have_a_tag() {
    on_each_device(|p| {
        let (gpu, client) = (Gpu::open(), open(p, VIEWS));
        assert_eq!(p.client_set_tag_callback(client.handle, Some(tag), 100), code::SUCCESS);
        in_range(p, c"build", 1, || gpu.kernel("Square"));
        let records = client.close();
        let tagged = |(record, _, tag): (&Record, _, _)| match record {
            Record::Call(call) if tag == 101 => p.api_name(call.group, call.api).ok(),
            _ => None,
        };
        let names: Vec<_> = records.attributed().into_iter().filter_map(tagged).collect();
        assert_eq!(names, ["zeModuleCreate", "zeKernelCreate"]);
    });
}

#[test]
fn each_record_has_its_innermost_range_and_its_tag() {
    on_each_device(|p| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        let client = open(p, VIEWS);
        assert_eq!(p.client_set_tag_callback(client.handle, Some(tag), 100), code::SUCCESS);
        assert_eq!(p.push_external_id(2, 77), code::SUCCESS);
        in_range(p, c"outer", 1, || {
            let memory = in_range(p, c"allocate", 2, || gpu.device_memory(64));
            in_range(p, c"launch", 3, || list.launch(kernel));
            list.fill(memory, &[0]);
            in_range(p, c"barrier", 4, || list.barrier());
            kernel.set_group_size([1, 1, 1]);
        });
        list.wait();
        let records = client.close();
        let describe = |(record, range, tag): (&Record, _, _)| {
            let what = match record {
                Record::Call(call) => p.api_name(call.group, call.api).unwrap(),
                Record::Operation(operation) => operation.name,
                Record::Synchronization(wait) if wait.is_barrier() => "barrier",
                Record::Synchronization(_) => "wait",
                _ => "memory",
            };
            (what, range, tag)
        };
        let mut found: Vec<_> = records.attributed().into_iter().map(describe).collect();
        found.sort();
        let expected = [
            ("Square", "launch", 103),
            ("barrier", "barrier", 104),
            ("memory", "allocate", 102),
            ("wait", "", 100),
            ("zeCommandListAppendBarrier", "barrier", 104),
            ("zeCommandListAppendLaunchKernel", "launch", 103),
            ("zeCommandListAppendMemoryFill", "outer", 101),
            ("zeCommandListAppendMemoryFill(M2D)", "outer", 101),
            ("zeCommandListHostSynchronize", "", 100),
            ("zeKernelSetGroupSize", "outer", 0),
            ("zeMemAllocDevice", "allocate", 102),
        ];
        assert_eq!(found, expected);
        let has_id = |id| records.externals().iter().any(|it| (it.correlation, it.id) == (id, 77));
        assert!(records.calls().iter().all(|call| has_id(call.correlation)));
    });
}

#[test]
fn an_operation_of_a_list_or_graph_has_the_caller_of_its_run() {
    on_each_device(|p| {
        let gpu = Gpu::open();
        let (queue, list) = (gpu.queue(), gpu.immediate_list());
        let (listed, captured) = (gpu.kernel("Listed"), gpu.kernel("Captured"));
        let client = open(p, &[view::RANGE, view::KERNEL]);
        assert_eq!(p.client_set_tag_callback(client.handle, Some(tag), 0), code::SUCCESS);
        let (regular, graph) = in_range(p, c"build", 9, || {
            let regular = gpu.closed_list(|list| list.launch(listed));
            (regular, list.capture(|| list.launch(captured)).instantiate())
        });
        for (name, tag) in [(c"first", 1), (c"second", 2)] {
            in_range(p, name, tag, || {
                queue.execute(&[regular]);
                list.replay(graph);
            });
            queue.wait();
            list.wait();
        }
        queue.run(regular);
        let expected = [
            ("Captured", "first", 1),
            ("Captured", "second", 2),
            ("Listed", "", 0),
            ("Listed", "first", 1),
            ("Listed", "second", 2),
        ];
        assert_eq!(operations(&client.close()), expected);
    });
}

#[test]
fn each_client_gets_only_what_it_asked_for() {
    ours(|p| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        let calls = [view::KERNEL, view::DRIVER_API];
        let [plain, ranged, tagged] = [(); 3].map(|()| open(p, &calls));
        ranged.switch(view::RANGE, true);
        assert_eq!(p.client_set_tag_callback(tagged.handle, Some(tag), 0), code::SUCCESS);
        assert_eq!(p.client_set_tag_callback(plain.handle, Some(tag), 0), code::BAD_ARGUMENT);
        assert_eq!(p.client_set_tag_callback(plain.handle, None, 0), code::SUCCESS);
        in_range(p, c"step", 5, || list.launch(kernel));
        list.wait();
        assert_eq!(plain.take().additions(), [] as [&Addition; 0]);
        assert_eq!(operations(&ranged.close()), [("Square", "step", 0)]);
        assert_eq!(operations(&tagged.close()), [("Square", "", 5)]);

        assert_eq!(p.client_set_tag_callback(plain.handle, Some(tag), 7), code::SUCCESS);
        list.launch(kernel);
        assert_eq!(p.client_set_tag_callback(plain.handle, None, 0), code::SUCCESS);
        list.launch(kernel);
        list.wait();
        assert_eq!(operations(&plain.close()), [("Square", "", 0), ("Square", "", 7)]);
    });
}

#[test]
fn a_range_from_before_the_view_comes_late_to_each_client_and_ends_after_the_view() {
    ours(|p| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        p.range_push(null(), c"unheard".as_ptr());
        let first = open(p, &[view::RANGE]);
        p.range_push(null(), c"early".as_ptr());
        first.switch(view::RANGE, false);
        // The second takes the place that the one before it has left.
        for _ in 0..2 {
            let opened = host::raw_clock();
            let client = open(p, &[view::RANGE, view::KERNEL]);
            list.launch(kernel);
            list.wait();
            let records = client.close();
            assert_eq!(operations(&records), [("Square", "early", 0)]);
            assert!(records.ranges()[0].start < opened);
        }
        let bystander = open(p, &[]);
        (0..3).for_each(|_| assert_eq!(p.range_pop(), code::SUCCESS));
        let [early] = &first.close().ranges()[..] else { panic!() };
        assert_eq!((early.name, early.domain, early.parent), (c"early", c"", 0));
        assert!(early.end.is_some());
        assert_eq!(bystander.close().0, []);
    });
}

#[test]
fn a_control_callback_can_record_one_range_from_its_first_launch() {
    thread_local!(static TRACER: Cell<Option<(Pti, Option<Client>)>> = const { Cell::new(None) });
    extern "C" fn switch(event: u32, _: usize) {
        const RANGE_BEGIN: u32 = 4;
        let (pti, client) = TRACER.get().unwrap();
        let client = client.unwrap_or_else(|| Client::open(pti, &[], Habits::default()));
        TRACER.set(Some((pti, Some(client))));
        [view::KERNEL, view::RANGE]
            .into_iter()
            .for_each(|view| client.switch(view, event == RANGE_BEGIN));
    }
    case().env("PTIX_WATCH", "0").ours(|p| {
        TRACER.set(Some((**p, None)));
        assert_eq!(p.control_subscribe(Some(switch), c"wanted".as_ptr(), 0), code::SUCCESS);
        p.range_push(null(), c"program".as_ptr());
        let gpu = Gpu::open();
        let (list, inside, outside) = (gpu.immediate_list(), gpu.kernel("In"), gpu.kernel("Out"));
        for _ in 0..2 {
            in_range(p, c"other", 0, || list.launch(outside));
            in_range(p, c"wanted", 0, || list.launch(inside));
            list.launch(outside);
            list.wait();
            host::wait_until(|| !gpu.is_hooked());
        }
        let records = TRACER.get().unwrap().1.unwrap().close();
        assert_eq!(operations(&records), [("In", "wanted", 0); 2]);
        let ranges: Vec<_> =
            records.ranges().iter().map(|it| (it.name, it.end.is_some())).collect();
        assert_eq!(ranges, [(c"program", false), (c"wanted", true), (c"wanted", true)]);
    });
}
