//! Several clients in one process: each gets what it asked for, whatever the others do.

use crate::devices::*;
use harness::client::own::{Client, Description, Habits};
use harness::prelude::*;
use harness::truth;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

const HOUR: u64 = 3_600_000_000_000;
const INTERNAL: u32 = 200;

fn open(p: &Probe, views: &[u32]) -> Client {
    Client::open(**p, views, Habits::default())
}

fn ids(records: &Records) -> Vec<u64> {
    records.operations().iter().map(|operation| operation.id).collect()
}

#[test]
fn each_has_its_own_views_clock_and_layout() {
    on(each_device(), |p| {
        let gpu = Gpu::open();
        let (list, kernel, memory) =
            (gpu.immediate_list(), gpu.kernel("Square"), gpu.device_memory(64));
        p.begin();
        let all = open(p, view::OPERATIONS);
        let ahead = Habits { clock_offset: HOUR, has_old_layout: true, ..Habits::default() };
        let kernels = Client::open(**p, &[view::KERNEL], ahead);
        let calls = open(p, &[view::DRIVER_API]);
        let shapes = open(p, &[view::KERNEL, view::LAUNCH_GEOMETRY]);
        list.launch(kernel);
        list.fill(memory, &[1]);
        list.launch(kernel);
        list.wait();

        let (of_default, of_all, of_kernels) = (p.take(), all.close(), kernels.close());
        let ran = truth::operations(p.device().take_ground_truth());
        [&of_default, &of_all].iter().for_each(|records| truth::check(records, &ran));
        assert_eq!((of_default.0.len(), ids(&of_all)), (3, ids(&of_default)));
        assert_eq!((of_kernels.0.len(), of_kernels.names()), (2, vec!["Square"; 2]));
        let shift = of_kernels.operations()[0].start - of_all.operations()[0].start;
        assert!(shift.abs_diff(HOUR) < 10_000, "{shift}");
        let (of_calls, of_shapes) = (calls.close(), shapes.close());
        assert_eq!((of_calls.0.len(), of_calls.calls().len()), (4, 4));
        assert_eq!(of_calls.calls()[0].correlation, of_all.operations()[0].correlation);
        assert_eq!((of_shapes.0.len(), of_shapes.geometries().len()), (4, 2));
    });
}

#[test]
fn an_operation_is_timed_once() {
    ours(|p| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        let reads = || {
            let before = p.device().call_count("zeEventQueryKernelTimestamp");
            (0..100).for_each(|_| list.launch(kernel));
            list.wait();
            p.device().call_count("zeEventQueryKernelTimestamp") - before
        };
        let first = open(p, &[view::KERNEL]);
        let alone = reads();
        let others = [(); 3].map(|()| open(p, &[view::KERNEL]));
        assert!(alone >= 100 && reads() <= alone + 2);
        assert_eq!(first.close().0.len(), 200);
        others.iter().for_each(|client| assert_eq!(client.close().0.len(), 100));
    });
}

#[test]
fn an_operation_goes_to_those_that_wanted_it_when_it_was_submitted() {
    on(each_device(), |p| {
        let gpu = Gpu::open();
        let (list, queue, kernel) = (gpu.immediate_list(), gpu.queue(), gpu.kernel("Square"));
        let [early, late] = [open(p, &[view::KERNEL]), open(p, &[])];
        let graph = list.capture(|| (0..40).for_each(|_| list.launch(kernel))).instantiate();
        let gate = gpu.gate();
        let regular = gpu.closed_list(|list| list.after(gate).launch(kernel));
        let submit = || {
            list.after(gate).launch(kernel);
            list.replay(graph);
            queue.execute(&[regular]);
        };
        let finish = || {
            list.wait();
            queue.wait();
        };
        submit();
        early.switch(view::KERNEL, false);
        late.switch(view::KERNEL, true);
        assert_eq!((early.unfinished(), late.unfinished()), (42, 0));
        gate.signal();
        finish();
        assert_eq!((early.take().0.len(), late.take().0.len()), (42, 0));
        submit();
        finish();
        assert_eq!((early.take().0.len(), late.take().0.len()), (0, 42));
        assert_eq!((early.lost(loss::ALL), late.lost(loss::ALL)), (0, 0));
    });
}

#[test]
fn each_has_its_own_filters_and_external_ids() {
    case().env("PTI_VIEW_DRIVER_API", "0").ours(|p| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        p.start(&[view::DRIVER_API]);
        let launches = open(p, &[view::DRIVER_API, view::EXTERNAL]);
        let [waits, none] = [(); 2].map(|()| open(p, &[view::DRIVER_API]));
        let [launch, wait] = ["zeCommandListAppendLaunchKernel", "zeCommandListHostSynchronize"]
            .map(|name| p.driver_api_id(name));
        assert_eq!(p.client_enable_api(launches.handle, 1, group::LEVEL_ZERO, launch), 0);
        let filter = |client: Client, on, class| {
            assert_eq!(p.client_enable_api_class(client.handle, on, class, group::LEVEL_ZERO), 0)
        };
        filter(waits, 1, class::HOST_SYNCHRONIZATION);
        filter(none, 0, class::ALL);
        p.push_external_id(1, 77);
        list.launch(kernel);
        list.wait();
        let apis = |records: &Records| Vec::from_iter(records.calls().iter().map(|call| call.api));
        let (launches, waits) = (launches.close(), waits.close());
        assert_eq!((apis(&launches), launches.externals()[0].id), (vec![launch], 77));
        assert_eq!((apis(&waits), waits.0.len()), (vec![wait], 1));
        assert_eq!((none.close().0.len(), p.take().0.len()), (0, 0));
    });
}

#[test]
fn a_loss_counts_for_those_that_wanted_the_record() {
    ours(|p| {
        let gpu = Gpu::open();
        let (queue, kernel) = (gpu.queue(), gpu.kernel("Square"));
        let old = gpu.closed_list(|list| list.launch(kernel));
        p.start(&[]);
        let [kernels, calls] = [view::KERNEL, view::DRIVER_API].map(|view| open(p, &[view]));
        queue.run(old);
        assert_eq!(kernels.lost(loss::BUILT_BEFORE_TRACING), 1);
        assert_eq!((calls.lost(loss::ALL), p.lost(loss::ALL)), (0, 0));
        kernels.close();
        assert_eq!(open(p, &[]).lost(loss::ALL), 0);
    });
}

#[test]
fn a_stalled_client_loses_only_its_own_records() {
    static IS_STALLED: AtomicBool = AtomicBool::new(true);
    let stall = || {
        while IS_STALLED.load(SeqCst) {
            std::thread::sleep(Duration::from_millis(5));
        }
    };
    for default_stalls in [false, true] {
        ours(|p| {
            let gpu = Gpu::open();
            let (list, kernel, event) = (gpu.immediate_list(), gpu.kernel("Square"), gpu.gate());
            let counting = Habits { only_counts: true, ..Habits::default() };
            let on_delivery = (!default_stalls).then(|| Arc::new(stall) as _);
            let other =
                Client::open(**p, &[view::DRIVER_API], Habits { on_delivery, ..counting.clone() });
            buffers::only_count();
            buffers::on_delivery(move || {
                if default_stalls {
                    stall()
                }
            });
            p.start(&[view::DRIVER_API]);
            let lost = || [p.lost(loss::BACKLOG), other.lost(loss::BACKLOG)];
            let mut calls = 0;
            while lost() == [0, 0] {
                (0..100_000).for_each(|_| _ = ze!(zeEventQueryStatus(event.raw())));
                calls += 100_000;
            }
            // A new client starts, flushes and closes beside the stalled one.
            let late = open(p, &[view::KERNEL]);
            list.launch(kernel);
            list.wait();
            assert_eq!(late.close().names(), ["Square"]);

            IS_STALLED.store(false, SeqCst);
            p.take();
            other.take();
            let [of_default, of_other] = lost();
            assert_eq!((of_default > 0, of_other > 0), (default_stalls, !default_stalls));
            assert_eq!(buffers::count(view::DRIVER_API) + of_default, calls + 2);
            assert_eq!(other.count() + of_other, calls + 2);
        });
    }
}

#[test]
fn only_a_client_with_small_buffers_has_them_by_the_end_of_a_wait() {
    case().env("PTI_CONV_CLOCK_SYNC_TIME_NS", "1000000000").ours(|p| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        let small =
            Client::open(**p, &[view::KERNEL], Habits { buffer_size: 200, ..Habits::default() });
        let large = open(p, &[view::KERNEL]);
        (0..5).for_each(|_| list.launch(kernel));
        list.wait();
        assert_eq!((small.delivered().0.len(), large.delivered().0.len()), (5, 0));
    });
}

#[test]
fn the_limit_is_refused_and_a_new_client_has_nothing_of_a_closed_one() {
    ours(|p| {
        let gpu = Gpu::open();
        let (list, kernel, gate) = (gpu.immediate_list(), gpu.kernel("Square"), gpu.gate());
        let clients = [(); 7].map(|()| open(p, &[view::KERNEL]));
        assert_eq!(Description::new(**p, Habits::default()).open().err(), Some(INTERNAL));
        assert!(p.last_error().contains("7 clients"), "{}", p.last_error());
        list.after(gate).launch(kernel);
        assert_eq!(clients[3].close().0.len(), 0);
        let new = open(p, &[view::KERNEL]);
        assert_eq!((new.unfinished(), clients[4].unfinished()), (0, 1));
        gate.signal();
        list.launch(gpu.kernel("Later"));
        list.wait();
        assert_eq!(new.take().names(), ["Later"]);
        assert_eq!(clients[4].take().names(), ["Square", "Later"]);
        assert_eq!(clients[3].delivered().0.len(), 0);
        for result in [p.client_flush(clients[3].handle), p.client_close(clients[3].handle)] {
            assert_eq!(result, code::BAD_ARGUMENT);
        }
        assert!(p.last_error().contains("open client"), "{}", p.last_error());
    });
}

#[test]
fn a_new_client_gets_no_call_that_was_meant_for_a_closed_one() {
    ours(|p| {
        let (event, is_over) = (Gpu::open().gate(), AtomicBool::new(false));
        let counting = Habits { only_counts: true, ..Habits::default() };
        let call = || {
            while !is_over.load(SeqCst) {
                p.push_external_id(1, 7);
                ze!(zeEventQueryStatus(event.raw()));
                p.pop_external_id(1, None);
            }
        };
        let strays: usize = std::thread::scope(|scope| {
            (0..4).for_each(|_| _ = scope.spawn(call));
            let round = |_| {
                Client::open(**p, &[view::EXTERNAL, view::DRIVER_API], counting.clone()).close();
                let next = open(p, &[view::KERNEL]);
                std::thread::sleep(Duration::from_millis(5));
                next.close().0.len()
            };
            let strays = (0..40).map(round).sum();
            is_over.store(true, SeqCst);
            strays
        });
        assert_eq!(strays, 0);
    });
}

#[test]
fn a_wrong_description_is_refused_and_takes_no_place() {
    ours(|p| {
        let right = Description::new(**p, Habits::default());
        let tiny = Description::new(**p, Habits { buffer_size: 100, ..Habits::default() });
        for (wrong, cause) in [
            (Description { size: 8, ..right }, "_struct_size"),
            (Description { layout: 2, ..right }, "layout"),
            (Description { complete: None, ..right }, "callback is null"),
            (tiny, "192 bytes"),
        ] {
            for _ in 0..8 {
                assert_eq!(wrong.open().err(), Some(code::BAD_ARGUMENT));
                assert!(p.last_error().contains(cause), "{}", p.last_error());
            }
        }
        assert_eq!(p.client_open(None, Some(&mut 0)), code::BAD_ARGUMENT);
        assert_eq!(p.client_open(Some(&right), None), code::BAD_ARGUMENT);
        assert_eq!(p.client_flush(0), code::BAD_ARGUMENT);
        let client = right.open().unwrap();
        assert_eq!(p.client_enable_view(client.handle, 1, 99), code::BAD_ARGUMENT);
        assert_eq!(p.client_enable_api(client.handle, 1, group::ALL, 1), code::BAD_ARGUMENT);
    });
}

#[test]
fn a_callback_cannot_close_or_flush_a_client() {
    static OTHER: OnceLock<usize> = OnceLock::new();
    static RESULTS: AtomicU32 = AtomicU32::new(0);
    ours(|p| {
        let (pti, other) = (**p, open(p, &[]));
        OTHER.get_or_init(|| other.handle);
        let meddle = move || {
            let other = *OTHER.wait();
            RESULTS.store(pti.client_close(other) + pti.client_flush(other), SeqCst);
        };
        Client::open(pti, &[], Habits { on_delivery: Some(Arc::new(meddle)), ..Habits::default() })
            .close();
        assert_eq!(RESULTS.load(SeqCst), 2 * INTERNAL);
        other.close();
    });
}

/// One thread launches all the time, for the default client. Others come and go beside it.
#[test]
fn clients_that_come_and_go_cost_the_others_nothing() {
    ours(|p| {
        let (gpu, is_over) = (Gpu::open(), AtomicU32::new(0));
        buffers::only_count();
        p.start(&[view::KERNEL]);
        let visit = |seed| {
            let mut random = fastrand::Rng::with_seed(seed);
            let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Visitor"));
            let mut launched = 0;
            for _ in 0..100 {
                let buffer_size = random.usize(200..100_000);
                let client = Client::open(**p, &[], Habits { buffer_size, ..Habits::default() });
                let (mut is_on, mut expected, mut records) = (false, 0, Vec::new());
                for _ in 0..random.usize(..30) {
                    match random.u8(..6) {
                        0 => {
                            is_on = !is_on;
                            client.switch(view::KERNEL, is_on);
                        }
                        1 => client.switch(view::DRIVER_API, random.bool()),
                        2 => records.append(&mut client.take().0),
                        _ => {
                            list.launch(kernel);
                            (launched, expected) = (launched + 1, expected + usize::from(is_on));
                        }
                    }
                }
                list.wait();
                assert_eq!(client.lost(loss::ALL), 0);
                records.append(&mut client.close().0);
                let (records, own) = (Records(records), host::thread_id());
                assert_eq!(
                    records.operations().iter().filter(|it| it.thread == own).count(),
                    expected
                );
            }
            is_over.fetch_add(1, SeqCst);
            launched
        };
        let launched: u64 = std::thread::scope(|scope| {
            let visitors = [1, 2, 3].map(|seed| scope.spawn(move || visit(seed)));
            let (list, kernel, mut launched) = (gpu.immediate_list(), gpu.kernel("Steady"), 0);
            while is_over.load(SeqCst) < 3 && !visitors.iter().all(|it| it.is_finished()) {
                list.launch(kernel);
                list.wait();
                launched += 1;
            }
            launched + visitors.map(|it| it.join().unwrap()).iter().sum::<u64>()
        });
        p.take();
        assert_eq!((buffers::count(view::KERNEL), p.losses()), (launched, vec![]));
    });
}
