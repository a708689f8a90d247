//! Many records, many threads and many profiles.

use harness::prelude::*;

#[test]
fn eight_threads_make_ten_million_records() {
    const THREADS: u64 = 8;
    const ROUNDS: u64 = 1250;
    // A round gives 1,000 records: two for each launch, one for each query, and two for the wait.
    const LAUNCHES: u64 = 49;
    const QUERIES: u64 = 900;
    case().env(settings::KERNEL_NS, "0").timeout(600).ours(|p| {
        let gpu = Gpu::open();
        let work = [(); THREADS as usize].map(|()| (gpu.immediate_list(), gpu.kernel("Square")));
        buffers::only_count();
        buffers::offer(Offer::Bytes(1 << 20));
        let views = [view::KERNEL, view::DRIVER_API, view::SYNCHRONIZATION];
        p.trace(&views, || {
            std::thread::scope(|scope| {
                for (list, kernel) in work {
                    scope.spawn(move || {
                        for _ in 0..ROUNDS {
                            (0..LAUNCHES).for_each(|_| list.launch(kernel));
                            (0..QUERIES)
                                .for_each(|_| ze_ok!(zeDriverGetApiVersion(gpu.driver(), &mut 0)));
                            list.wait();
                        }
                    });
                }
            });
        });
        let expected = [LAUNCHES, LAUNCHES + QUERIES + 1, 1].map(|count| count * ROUNDS * THREADS);
        assert_eq!(expected.iter().sum::<u64>(), 10_000_000);
        assert_eq!((views.map(buffers::count), p.losses()), (expected, vec![]));
    });
}

#[test]
fn a_thousand_profiles_leave_memory_flat() {
    const VIEWS: &[u32] = &[view::KERNEL, view::FILL, view::DRIVER_API, view::EXTERNAL];
    case().software_only().timeout(300).ours(|p| {
        let gpu = Gpu::open();
        let (immediate, queue, memory) = (gpu.immediate_list(), gpu.queue(), gpu.device_memory(64));
        let profile = |_| {
            let records = p.trace(VIEWS, || {
                let kernel = gpu.kernel("Square");
                host::on_new_thread(|| {
                    p.push_external_id(2, 1);
                    immediate.launch(kernel);
                });
                let list = gpu.closed_list(|list| list.fill(memory, &[1]));
                queue.run(list);
                queue.run(list);
                immediate.wait();
                list.destroy();
                kernel.destroy();
            });
            assert_eq!(records.operations().len(), 3);
        };
        (0..200).for_each(profile);
        let (memory, objects) = (host::resident_bytes(), p.device().live_objects());
        (0..1000).for_each(profile);
        let growth = host::resident_bytes().saturating_sub(memory);
        assert!(growth < 1 << 20, "memory grew by {growth} bytes");
        assert_eq!((p.device().live_objects(), p.losses()), (objects, vec![]));
    });
}

/// A leak of one small allocation for each profile or thread would show.
#[test]
fn ten_thousand_profiles_on_threads_that_come_and_go_leave_the_heap_flat() {
    const VIEWS: &[u32] = &[view::KERNEL, view::DRIVER_API, view::RUNTIME_API, view::EXTERNAL];
    case().env(settings::KERNEL_NS, "0").timeout(600).ours(|p| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        let profile = |number: u64| {
            buffers::offer(Offer::Bytes(if number.is_multiple_of(2) { 1000 } else { 1 << 16 }));
            let records = host::on_new_thread(|| {
                p.trace(VIEWS, || {
                    // The thread ends with its id still pushed.
                    host::on_new_thread(|| {
                        p.push_external_id(number as u32, number);
                        list.launch(kernel);
                    });
                    list.wait();
                })
            });
            assert_eq!((records.operations().len(), records.externals()[0].id), (1, number));
        };
        let mut growths = [(); 10].map(|()| {
            let before = host::heap_bytes();
            (0..1000).for_each(profile);
            host::heap_bytes().saturating_sub(before)
        });
        // The first round warms up. A later one may add a ring, if more threads write at once.
        let total: u64 = growths[1..].iter().sum();
        growths.sort();
        assert!(growths[5] < 8_000 && total < 2 << 20, "the heap grew by {growths:?} bytes");
    });
}

#[test]
fn with_every_view_off_the_library_makes_no_driver_call() {
    ours(|p| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        let work = || {
            list.launch(kernel);
            list.wait();
        };
        p.trace(view::OPERATIONS, work);
        let total = || p.device().call_counts().values().sum::<u64>();
        let before = total();
        work();
        assert_eq!(total() - before, 2);
    });
}
