//! Mistakes that hardware would punish later, or not every time, abort at once.

use crate::calls::{LAUNCH, Visited};
use crate::*;

fn aborts(variables: &[(&str, &str)], message: &str, body: impl FnOnce(Gpu)) {
    let Some(outcome) = child::attempt(&empty_kernels(), variables, || body(Gpu::open())) else {
        return;
    };
    let line = outcome.stderr.lines().find(|line| line.starts_with(soft_device_control::MISUSE));
    assert!(
        outcome.end == End::Crash && line.is_some_and(|line| line.contains(message)),
        "{outcome}"
    );
}

#[test]
fn destroying_what_the_device_still_uses() {
    let pending = |gpu: Gpu| {
        let (pool, kernel) = (gpu.event_pool(EventKind::Plain, 1), gpu.kernel("Square"));
        let event = pool.event(0);
        let list = gpu.closed_list(|list| list.signalling(event).launch(kernel));
        gpu.queue().execute(&[list]);
        (pool, event, list)
    };
    aborts(&[ON_SYNC], "an event pool is destroyed", |gpu| pending(gpu).0.destroy());
    aborts(&[ON_SYNC], "an event is destroyed", |gpu| pending(gpu).1.destroy());
    aborts(&[ON_SYNC], "a list is destroyed", |gpu| pending(gpu).2.destroy());
    aborts(&[ON_SYNC], "a list is reset", |gpu| pending(gpu).2.reset());
    aborts(&[], "an event is destroyed", |gpu| {
        let gate = gpu.gate();
        gpu.immediate_list().wait_on_event(gate);
        gate.destroy();
    });
}

#[test]
fn barriers_that_trail_the_last_kernel_are_no_use() {
    on_each_engine(|gpu, device| {
        let (event, kernel) = (gpu.gate(), gpu.kernel("Square"));
        let list = gpu.closed_list(|list| {
            list.signalling(event).launch(kernel);
            list.after(event).barrier();
        });
        gpu.queue().execute(&[list]);
        event.wait();
        event.destroy();
        list.destroy();
        assert_eq!(device.take_ground_truth().len(), 2);
    });
}

#[test]
fn using_what_was_destroyed() {
    aborts(&[], "a destroyed event is used (in zeEventHostSignal)", |gpu| {
        let event = gpu.gate();
        event.destroy();
        event.signal();
    });
    aborts(&[], "after its pool was destroyed", |gpu| {
        let pool = gpu.event_pool(EventKind::Plain, 1);
        let event = pool.event(0);
        pool.destroy();
        event.signal();
    });
    aborts(&[], "refers to a destroyed event", |gpu| {
        let event = gpu.gate();
        let list = gpu.closed_list(|list| list.signal_event(event));
        event.destroy();
        gpu.queue().run(list);
    });
    aborts(&[], "from a visit is used after its destruction", |gpu| {
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        let (graph, mut visited) = (list.capture(|| list.launch(kernel)), Visited::default());
        kernel.destroy();
        visited.visit(None, LAUNCH, |desc| ze_named!(gpu, zeGraphVisitExt(graph.raw(), desc)));
        ze!(zeKernelGetName(visited.kernels[0], &mut 0, std::ptr::null_mut()));
    });
}

#[test]
fn calls_that_do_not_fit_their_object() {
    aborts(&[], "reset by the host", |gpu| gpu.event(EventKind::Counter).reset());
    aborts(&[], "signalled by the host", |gpu| gpu.event(EventKind::CounterFromPool).signal());
    aborts(&[], "another queue group", |gpu| {
        gpu.on_copy_engine().queue().run(gpu.closed_list(|_| ()))
    });
    aborts(&[], "closed list", |gpu| gpu.closed_list(|_| ()).barrier());
    aborts(&[], "is no event handle", |gpu| ze_ok!(zeEventHostSignal(gpu.queue().raw().cast())));
    aborts(&[], "another context", |gpu| {
        gpu.immediate_list().signal_event(gpu.in_new_context().gate())
    });
    aborts(&[], "copy-only", |gpu| {
        gpu.on_copy_engine().regular_list(0).query_timestamps(gpu.host_memory(32), gpu.gate())
    });
}

#[test]
fn calls_that_block_in_intels_driver() {
    aborts(&[TRAPS], "untimed event", |gpu| {
        let event = gpu.gate();
        event.signal();
        event.ticks();
    });
    aborts(&[TRAPS], "blocked for 5 s", |gpu| {
        let event = gpu.event(EventKind::CounterTimestamp);
        gpu.immediate_list().after(gpu.gate()).signalling(event).launch(gpu.kernel("Square"));
        event.status();
    });
}

#[test]
fn a_poll_that_blocks_on_a_flushing_device() {
    aborts(&[(settings::PROFILE, "traps_lnl")], "on work that follows its event", |gpu| {
        let (list, event) = (gpu.immediate_list(), gpu.event(EventKind::Counter));
        list.signalling(event).launch(gpu.kernel("Square"));
        list.wait();
        list.wait_on_event(gpu.gate());
        event.wait_for(0);
    });
}

#[test]
fn an_event_that_outlives_its_immediate_list() {
    let submissions: [fn(List, Event); 2] = [List::signal_event, List::reset_event];
    let uses: [fn(Event); 2] = [|event| _ = event.status(), Event::reset];
    for (submit, use_) in [(0, 0), (0, 1), (1, 1)] {
        aborts(&[TRAPS], "after the list that submitted it", |gpu| {
            let (list, event) = (gpu.immediate_list(), gpu.gate());
            submissions[submit](list, event);
            list.wait();
            list.destroy();
            uses[use_](event);
        });
    }
    with(&[TRAPS], |gpu, _| {
        let (list, event) = (gpu.immediate_list(), gpu.gate());
        list.signal_event(event);
        event.wait();
        list.destroy();
        uses.into_iter().for_each(|use_| use_(event));
    });
}

#[test]
fn a_wait_for_a_list_beside_an_append() {
    aborts(&[TRAPS], "while another appends", |gpu| {
        let list = gpu.immediate_list();
        list.wait_on_event(gpu.gate());
        std::thread::spawn(move || list.wait());
        loop {
            list.barrier();
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
    });
}

#[test]
fn a_graph_that_outlives_its_parts() {
    const WITH_ARGUMENTS: &std::ffi::CStr = c"zeCommandListAppendLaunchKernelWithArguments";
    let build = |gpu: Gpu| {
        let (list, kernel, event) = (gpu.immediate_list(), gpu.kernel("Square"), gpu.gate());
        let launch = Launch::WithArguments([1; 3]);
        (list.capture(|| list.signalling(event).launch_by(launch, kernel, [1; 3])), kernel, event)
    };
    let visit = |gpu, graph: ze_graph_handle_t| {
        let walk = |desc| ze_named!(gpu, zeGraphVisitExt(graph, desc));
        Visited::default().visit(None, Some(WITH_ARGUMENTS), walk);
    };
    aborts(&[TRAPS], "a graph writes to an event", |gpu| {
        let (graph, _, event) = build(gpu);
        event.destroy();
        graph.destroy();
    });
    aborts(&[], "used after its destruction (in zeGraphVisitExt)", |gpu| {
        let (graph, kernel, _) = build(gpu);
        kernel.destroy();
        visit(gpu, graph.raw());
    });
    aborts(&[], "used after its destruction (in zeGraphInstantiateExt)", |gpu| {
        let (graph, kernel, _) = build(gpu);
        kernel.destroy();
        graph.instantiate();
    });
    aborts(&[], "a destroyed graph is used", |gpu| {
        let graph = build(gpu).0;
        let executable = graph.instantiate();
        graph.destroy();
        visit(gpu, ze_get!(zeExecutableGraphGetSourceGraphExt(executable.raw())));
    });
}

#[test]
fn a_default_copy_of_a_wait_on_an_external_event() {
    aborts(&[], "waits on an external event", |gpu| {
        let (list, target) = (gpu.immediate_list(), gpu.immediate_list());
        let event = gpu.counter_event(ANY_LIST | ZE_EVENT_COUNTER_BASED_FLAG_GRAPH_EXTERNAL);
        let graph = list.capture(|| list.wait_on_event(event));
        let walk = |desc| ze_named!(gpu, zeGraphVisitExt(graph.raw(), desc));
        target.capture(|| _ = Visited::default().visit(Some(target), None, walk));
    });
}

#[test]
fn bad_settings() {
    aborts(&[(settings::ENGINE, "steam")], "none of thread, on_sync, on_append", |_| ());
    aborts(&[(settings::CLOCK_BITS, "65")], "1 to 64 bits", |_| ());
    aborts(&[(settings::CLOCK_HZ, "fast")], "no valid number", |_| ());
    aborts(&[(settings::FAIL, "zeNothing:1:0x1")], "no such function", |_| ());
}

#[test]
fn changing_the_offsets_of_a_timestamp_query() {
    aborts(&[], "offsets of a timestamp query", |gpu| {
        let (event, to) = (&mut gpu.event(EventKind::Timestamp).raw(), gpu.host_memory(64).raw());
        let (offsets, none) = (gpu.host_memory(8), std::ptr::null_mut());
        offsets.write(&[0; 8]);
        let list = gpu.closed_list(|list| {
            let (list, offsets) = (list.raw(), offsets.raw().cast());
            ze_ok!(zeCommandListAppendQueryKernelTimestamps(
                list,
                1,
                event,
                to,
                offsets,
                none,
                0,
                none.cast()
            ));
        });
        offsets.write(&[32]);
        gpu.queue().run(list);
    });
}
