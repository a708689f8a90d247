//! The domains of appended, dispatched and completed operations.

use harness::prelude::*;
use harness::subscriber::*;

/// All but what varies from run to run.
fn note(p: &Probe, heard: &Heard) {
    let names = handle_names();
    let handles = [heard.context, heard.device, heard.list, heard.queue]
        .map(|handle| (handle != 0, names.get(&handle)));
    let kinds: Vec<_> = heard.operations.iter().map(|(kind, _, _)| kind).collect();
    let names = if heard.phase == EXIT { heard.names() } else { vec![] };
    p.note(
        "heard",
        (
            heard.domain,
            heard.phase,
            heard.api,
            heard.result,
            heard.list_kind,
            handles,
            kinds,
            names,
        ),
    );
}

#[test]
fn appends_match_their_records() {
    compare(|p| {
        let gpu = Gpu::open();
        let name = p.name_to_show("_Z3fooPfi", "foo(float*, int)");
        let (kernel, device, host) = (gpu.kernel(name), gpu.device_memory(64), gpu.host_memory(64));
        p.start(view::OPERATIONS);
        let subscriber = Subscriber::new(p).hearing(&[APPENDED]);
        let append = |list: List| {
            list.launch(kernel);
            list.copy(device, host);
            list.fill(device, &[1]);
        };
        let immediate = gpu.immediate_list();
        append(immediate);
        immediate.wait();
        gpu.queue().run(gpu.closed_list(append));
        let (heard, records) = (subscriber.take(), p.take());
        heard.iter().for_each(|heard| note(p, heard));
        let mut operations = records.operations();
        operations.sort_by_key(|operation| operation.id);
        assert_eq!((operations.len(), heard.len()), (6, 12));
        for (record, pair) in operations.iter().zip(heard.chunks(2)) {
            assert!(
                pair.iter()
                    .all(|it| (it.correlation, it.operations[0].1)
                        == (record.correlation, record.id))
            );
            assert_eq!(pair[1].names(), [record.name]);
        }
    });
}

#[test]
fn every_enter_is_named_and_has_its_exit() {
    compare(|p| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        p.start(&[view::KERNEL]);
        let subscriber = Subscriber::new(p).hearing(&[APPENDED]);
        list.launch(kernel);
        assert_eq!(
            subscriber.take()[0].names(),
            [p.either(Difference::AppendedPairs, "Square", "")]
        );
        list.barrier();
        let heard: Vec<_> =
            subscriber.take().iter().map(|it| (it.phase, it.correlation != 0)).collect();
        assert_eq!(
            heard,
            p.either(
                Difference::AppendedPairs,
                vec![(ENTER, true), (EXIT, true)],
                vec![(ENTER, false)]
            )
        );
        list.wait();
    });
}

#[test]
fn a_refused_append_has_its_exit_and_result() {
    ours(|p| {
        let gpu = Gpu::open();
        let (list, memory) = (gpu.immediate_list(), gpu.device_memory(64));
        let subscriber = Subscriber::new(p).hearing(&[APPENDED, COMPLETED]);
        let (pattern, none) = ([0u8; 3], std::ptr::null_mut());
        let result = ze!(zeCommandListAppendMemoryFill(
            list.raw(),
            memory.raw(),
            pattern.as_ptr().cast(),
            3,
            63,
            none,
            0,
            none.cast()
        ));
        list.wait();
        assert_ne!(result, ZE_RESULT_SUCCESS);
        assert_eq!(
            subscriber.take().iter().map(|it| (it.phase, it.result)).collect::<Vec<_>>(),
            [(ENTER, 0), (EXIT, result)]
        );
    });
}

#[test]
fn completions_come_in_groups_whatever_the_views() {
    compare(|p| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        let (device, host, other_host) =
            (gpu.device_memory(64), gpu.host_memory(64), gpu.host_memory(64));
        p.start(&[view::KERNEL]);
        let subscriber = Subscriber::new(p).hearing(&[COMPLETED]);
        list.launch(kernel);
        list.copy(device, host);
        list.copy(other_host, host);
        list.barrier();
        // On Lunar Lake, Intel's library can miss a copy that ends during the wait.
        assert!(p.device().wait_idle());
        list.wait();
        let mut heard = subscriber.take();
        heard.sort_by_key(|heard| heard.device);
        heard.iter().for_each(|heard| note(p, heard));
        assert_eq!(heard.iter().map(|it| it.operations.len()).sum::<usize>(), 4);
        assert_eq!(p.take().names(), ["Square"]);
    });
}

#[test]
fn the_exit_flag_is_enough_and_no_completion_is_missed() {
    compare(|p| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        p.start(&[view::KERNEL]);
        let subscriber = Subscriber::new(p);
        assert_eq!(subscriber.enable(COMPLETED, 0, 1), code::SUCCESS);
        list.launch(kernel);
        list.wait();
        assert_eq!(subscriber.take().len(), p.either(Difference::Completions, 1, 0));
        subscriber.hearing(&[COMPLETED]);
        list.launch(kernel);
        assert!(p.device().wait_idle());
        list.destroy();
        assert_eq!(subscriber.take().len(), p.either(Difference::Completions, 1, 0));
    });
}

/// SYCL's first adapter waits for a queue through another list than those of its kernels.
#[test]
fn work_that_finished_on_another_list_is_announced() {
    let endings: [fn(&Subscriber) -> u32; 3] =
        [Subscriber::unsubscribe, Subscriber::disable_all, |it| it.disable(COMPLETED)];
    for has_view in [false, true] {
        crate::devices::on_each_device(|p| {
            let gpu = Gpu::open();
            let (waiter, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
            p.start(if has_view { &[view::KERNEL] } else { &[] });
            for end in endings {
                let subscriber = Subscriber::new(p).hearing(&[COMPLETED]);
                for _ in 0..5 {
                    let done = gpu.gate();
                    gpu.unordered_immediate_list().signalling(done).launch(kernel);
                    waiter.wait_on_event(done);
                }
                waiter.wait();
                assert_eq!(end(subscriber), code::SUCCESS);
                let heard = subscriber.take();
                assert_eq!(heard.iter().flat_map(Heard::names).collect::<Vec<_>>(), ["Square"; 5]);
            }
        });
    }
}

#[test]
fn what_the_background_thread_finds_is_announced_on_the_programs() {
    ours(|p| {
        let gpu = Gpu::open();
        p.start(&[view::KERNEL]);
        let subscriber = Subscriber::new(p).hearing(&[COMPLETED]);
        gpu.immediate_list().launch(gpu.kernel("Square"));
        std::thread::sleep(std::time::Duration::from_millis(900));
        assert_eq!((subscriber.count(), p.take().names()), (0, vec!["Square"]));
        host::wait_until(|| p.flush() == code::SUCCESS && subscriber.count() == 1);
        assert_eq!(subscriber.take()[0].thread, host::thread_id());
    });
}

#[test]
fn dispatch_is_when_work_reaches_the_device() {
    ours(|p| {
        let gpu = Gpu::open();
        let (immediate, queue, [first, second]) =
            (gpu.immediate_list(), gpu.queue(), ["A", "B"].map(|name| gpu.kernel(name)));
        let subscriber = Subscriber::new(p).hearing(&[DISPATCHED]);
        let both = |list: List| [first, second].into_iter().for_each(|kernel| list.launch(kernel));
        let (regular, graph) =
            (gpu.closed_list(both), immediate.capture(|| both(immediate)).instantiate());
        assert_eq!(subscriber.count(), 0);
        immediate.launch(first);
        queue.run(regular);
        immediate.replay(graph);
        immediate.wait();
        let heard = subscriber.take();
        let expected = [
            ("zeCommandListAppendLaunchKernel", immediate.raw() as usize, vec!["A"]),
            ("zeCommandQueueExecuteCommandLists", queue.raw() as usize, vec!["A", "B"]),
            ("zeCommandListAppendGraphExt", immediate.raw() as usize, vec!["A", "B"]),
        ];
        let twice: Vec<_> = expected.iter().flat_map(|call| [call.clone(), call.clone()]).collect();
        assert_eq!(
            heard.iter().map(|it| (it.api, it.queue, it.names())).collect::<Vec<_>>(),
            twice
        );
    });
}
