//! Timestamps that the program reads with a query on the device.

use super::*;

#[test]
fn on_the_device_behind_the_kernel() {
    untraced_and_traced(each_device(), |p, profiler| {
        let program = Program::new(p);
        let Program { gpu, list, kernel, .. } = program;
        let results = [(); 2].map(|()| gpu.host_memory(32));
        profiler.start();
        for (kind, event) in program.timed_events() {
            p.note("event", kind);
            let append = |list: List| {
                for result in results {
                    list.signalling(event).launch(kernel);
                    list.after(event).query_timestamps(result, event);
                    if !kind.is_counter_based() {
                        list.reset_event(event);
                    }
                }
            };
            let check = |way: &str, submit: &dyn Fn()| {
                p.note("through", way);
                let lengths = program.run(submit);
                let ticks = results.map(|result| written_ticks(&result.read()));
                assert_ne!(ticks[0].kernelStart, ticks[1].kernelStart);
                (0..2).for_each(|index| {
                    assert_same_length(gpu.nanoseconds(ticks[index]), lengths[index])
                });
            };
            check("an immediate list", &|| append(list));
            let regular = gpu.closed_list(append);
            (0..2).for_each(|_| check("a regular list", &|| program.queue.execute(&[regular])));
            let graph = list.capture(|| append(list)).instantiate();
            (0..2).for_each(|_| check("a graph", &|| list.replay(graph)));
        }
    });
}

#[test]
fn several_events_in_one_query_on_the_device() {
    untraced_and_traced(each_device(), |p, profiler| {
        let program = Program::new(p);
        profiler.start();
        let events = program.timed_events();
        let lengths: Vec<_> = events.iter().map(|(_, event)| program.launch(*event)).collect();
        let mut handles: Vec<_> = events.iter().map(|(_, event)| event.raw()).collect();
        let (result, none) = (program.gpu.host_memory(32 * events.len()), std::ptr::null_mut());
        ze_ok!(zeCommandListAppendQueryKernelTimestamps(
            program.list.raw(),
            handles.len() as u32,
            handles.as_mut_ptr(),
            result.raw(),
            std::ptr::null(),
            none,
            0,
            none.cast()
        ));
        program.list.wait();
        for (result, length) in result.read().chunks(32).zip(lengths) {
            assert_same_length(program.gpu.nanoseconds(written_ticks(result)), length);
        }
        let given = handles.iter().zip(&events).all(|(handle, (_, event))| *handle == event.raw());
        assert!(given, "the program's array was changed");
    });
}

/// Intel's driver ties such a query to the signal before it where it has made the event
/// counter-based, so one reset is appended first, which keeps the event ordinary.
#[test]
fn by_a_query_list_that_runs_again_for_later_signals() {
    untraced_and_traced(each_device(), |p, profiler| {
        let program = Program::new(p);
        let Program { gpu, list, kernel, queue, .. } = program;
        let (result, memory) = (gpu.host_memory(32), gpu.device_memory(4096));
        let copier = gpu.on_copy_engine().immediate_list();
        let event = gpu.event(EventKind::Timestamp);
        gpu.closed_list(|list| list.reset_event(event)).destroy();
        profiler.start();
        // On a copy engine, the operation signals an event of the library's on every device.
        copier.signalling(event).fill(memory, &[1]);
        copier.wait();
        profiler.verify(1);
        let query = gpu.closed_list(|list| list.query_timestamps(result, event));
        let check = |way: &str, submit: &dyn Fn()| {
            p.note("through", way);
            event.reset();
            let truth = program.run(submit)[0];
            queue.run(query);
            assert_same_length(gpu.nanoseconds(written_ticks(&result.read())), truth);
            program.check(event, truth);
        };
        let launch = |list: List| list.signalling(event).launch(kernel);
        let regular = gpu.closed_list(launch);
        for round in 0..3 {
            check("an immediate list", &|| launch(list));
            check("a regular list", &|| queue.execute(&[regular]));
            if round == 1 && profiler.is_present {
                assert_eq!((p.take().names().len(), p.new_losses()), (4, vec![]));
                profiler.stop();
                std::thread::sleep(Duration::from_millis(300));
            }
        }
    });
}

#[test]
fn by_a_query_list_for_an_event_that_several_lists_and_a_graph_signal() {
    untraced_and_traced(each_device(), |p, profiler| {
        let program = Program::new(p);
        let Program { gpu, list, kernel, queue, .. } = program;
        let (result, event) = (gpu.host_memory(32), gpu.event(EventKind::Timestamp));
        gpu.closed_list(|list| list.reset_event(event)).destroy();
        profiler.start();
        let launch = |list: List| list.signalling(event).launch(kernel);
        let graph = list.capture(|| launch(list)).instantiate();
        let [first, second] = [(); 2].map(|()| gpu.closed_list(launch));
        let query = gpu.closed_list(|list| list.after(event).query_timestamps(result, event));
        let check = |way: &str, submit: &dyn Fn()| {
            p.note("through", way);
            event.reset();
            let truth = program.run(submit)[0];
            assert_same_length(gpu.nanoseconds(written_ticks(&result.read())), truth);
        };
        for _ in 0..2 {
            for signaller in [first, second] {
                check("one submission", &|| queue.execute(&[signaller, query]));
                check("two", &|| [signaller, query].iter().for_each(|it| queue.execute(&[*it])));
            }
            check("a graph", &|| {
                list.replay(graph);
                queue.execute(&[query]);
            });
            check("an immediate list", &|| {
                launch(list);
                queue.execute(&[query]);
            });
            profiler.stop();
        }
    });
}
