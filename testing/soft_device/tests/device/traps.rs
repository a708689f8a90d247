//! What Intel's driver does that a program or a tracer may not expect.

use crate::*;
use std::ptr::{null, null_mut};

const LUNAR_LAKE: (&str, &str) = (settings::PROFILE, "traps_lnl");

#[test]
fn a_flushing_device_waits_for_the_work_behind_a_counter_based_event() {
    for (profile, runs) in [(LUNAR_LAKE, vec!["First", "Second"]), (TRAPS, vec!["First"])] {
        with(&[profile, ON_SYNC], |gpu, device| {
            let (list, event) = (gpu.immediate_list(), gpu.event(EventKind::Counter));
            list.signalling(event).launch(gpu.kernel("First"));
            assert_eq!(event.wait_for(0), ZE_RESULT_NOT_READY);
            list.wait();
            list.launch(gpu.kernel("Second"));
            assert_eq!([event.status(), event.wait_for(0)], [ZE_RESULT_SUCCESS; 2]);
            assert_eq!(finished(device), runs);
        });
    }
}

#[test]
fn a_signal_scope_puts_a_flush_inside_the_times_of_a_flushing_device() {
    for profile in [LUNAR_LAKE, TRAPS] {
        with(&[profile], |gpu, device| {
            let (list, pool) = (gpu.immediate_list(), gpu.event_pool(EventKind::Timestamp, 2));
            let counter = gpu.event(EventKind::CounterTimestamp);
            let events =
                [pool.event_with_scope(0, ZE_EVENT_SCOPE_FLAG_HOST), pool.event(1), counter];
            let has_flush = events.map(|event| {
                list.signalling(event).launch(gpu.kernel("Square"));
                list.wait();
                let (ticks, truth) = (event.ticks(), device.take_ground_truth()[0]);
                let stated = (ticks.kernelEnd - ticks.kernelStart) * 10_000 / 192;
                stated > truth.end_ns - truth.start_ns + 10_000
            });
            assert_eq!(has_flush, [profile == LUNAR_LAKE, false, false]);
        });
    }
}

#[test]
fn a_list_holds_memory_for_each_timestamp_query() {
    with(&[], |gpu, device| {
        let (event, to) = (gpu.event(EventKind::Timestamp), gpu.host_memory(32));
        let query = |list: List| list.query_timestamps(to, event);
        let held = || device.live_objects().query_buffers;
        let (immediate, regular) = (gpu.immediate_list(), gpu.closed_list(query));
        let graph = immediate.capture(|| query(immediate)).instantiate();
        for _ in 0..3 {
            query(immediate);
            immediate.execute(regular);
            immediate.replay(graph);
            immediate.wait();
        }
        assert_eq!(held(), 5);
        regular.reset();
        graph.destroy();
        assert_eq!(held(), 3);
        immediate.destroy();
        assert_eq!(held(), 0);
    });
}

#[test]
fn a_captured_query_reads_the_signal_of_its_own_graph() {
    with(&[TRAPS], |gpu, _| {
        let (list, to) = (gpu.immediate_list(), gpu.host_memory(32));
        let event = gpu.event(EventKind::CounterTimestamp);
        let graph = list.capture(|| {
            list.signalling(event).launch(gpu.kernel("Square"));
            list.query_timestamps(to, event);
        });
        list.replay(graph.instantiate());
        list.wait();
        assert_eq!(to.read()[..8], event.ticks().kernelStart.to_ne_bytes());
    });
}

#[test]
fn a_capture_marks_an_event_and_an_instantiation_rebinds_it() {
    with(&[TRAPS], |gpu, _| {
        let ([list, other], kernel) =
            ([(); 2].map(|()| gpu.immediate_list()), gpu.kernel("Square"));
        let (event, gate) = (gpu.event(EventKind::Counter), gpu.gate());
        let graph = list.capture(|| {
            list.signalling(event).launch(kernel);
            other.signalling(event).launch(kernel);
            assert_eq!(event.wait_for(0), ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
        });
        event.wait();
        let first = graph.instantiate();
        assert_eq!(event.status(), ZE_RESULT_NOT_READY);

        other.after(gate).signalling(event).launch(kernel);
        list.replay(first);
        list.wait();
        assert_eq!(event.status(), ZE_RESULT_NOT_READY, "a replay rebinds no internal event");
        list.replay(graph.instantiate());
        list.wait();
        assert_eq!(event.status(), ZE_RESULT_SUCCESS, "it has left the kernel that is held");
    });
}

#[test]
fn branches_run_side_by_side_unless_the_driver_flattens_them() {
    for (variables, ahead) in [(&[][..], vec!["Fork", "Main"]), (&[TRAPS], vec!["Fork"])] {
        with(variables, |gpu, device| {
            let ([main, side], gate) = ([(); 2].map(|()| gpu.immediate_list()), gpu.gate());
            let [fork, join] = [(); 2].map(|()| gpu.event(EventKind::Counter));
            let graph = main.capture(|| {
                main.signalling(fork).launch(gpu.kernel("Fork"));
                side.wait_on_event(fork);
                side.after(gate).signalling(join).launch(gpu.kernel("Side"));
                main.launch(gpu.kernel("Main"));
                main.after(join).launch(gpu.kernel("Join"));
            });
            main.replay(graph.instantiate());
            assert!(!device.wait_idle());
            assert_eq!(finished(device), ahead);
            gate.signal();
            main.wait();
            let rest = device.take_ground_truth();
            assert!(rest.iter().all(|command| command.queue == main.handle()));
            assert_eq!(rest.last().unwrap().name, "Join");
        });
    }
}

#[test]
fn printf_appears_at_a_wait_on_the_kernels_event_or_list() {
    with(&[], |gpu, device| {
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("PrintfHello"));
        let (own, later) = (gpu.gate(), gpu.gate());
        list.signalling(own).launch(kernel);
        list.signalling(later).barrier();
        later.wait();
        own.poll();
        assert_eq!(device.printed_lines(), 0);
        own.wait();
        assert_eq!(device.printed_lines(), 1);
        list.launch(kernel);
        list.wait();
        assert_eq!(device.printed_lines(), 2);
        gpu.queue().run(gpu.closed_list(|list| list.launch(kernel)));
        assert_eq!(device.printed_lines(), 3);
    });
}

#[test]
fn a_reading_of_the_clock_may_be_narrower_than_the_events() {
    with(&[(settings::READ_CLOCK_BITS, "36")], |gpu, _| {
        let event = gpu.event(EventKind::Timestamp);
        gpu.immediate_list().signalling(event).launch(gpu.kernel("Square"));
        event.wait();
        let read: u64 = ze_get!(zeDeviceGetGlobalTimestamps(gpu.device.raw(), &mut 0));
        let start = event.ticks().kernelStart;
        assert!(start >> 36 > 0 && (start % (1 << 36)..1 << 36).contains(&read));
        assert_eq!(gpu.device.properties().timestampValidBits, 64);
    });
}

#[test]
fn later_drivers_give_a_command_id_to_barriers_copies_and_fills() {
    let appends: [fn(List, Memory); 3] = [
        |list, _| list.barrier(),
        |list, memory| list.copy(memory, memory),
        |list, memory| list.fill(memory, &[1]),
    ];
    for variables in [&[][..], &[TRAPS]] {
        with(variables, |gpu, device| {
            for append in appends {
                let (list, new) = (gpu.mutable_list(), gpu.gate());
                let id = list.next_command_id(ZE_MUTABLE_COMMAND_EXP_FLAG_SIGNAL_EVENT, &[]);
                append(list.signalling(gpu.gate()), gpu.host_memory(8));
                list.signalling(gpu.gate()).launch(gpu.kernel("Square"));
                ze_ok!(zeCommandListUpdateMutableCommandSignalEventExp(list.raw(), id, new.raw()));
                list.close();
                gpu.queue().run(list);
                let truth = device.take_ground_truth();
                let changed = truth.iter().find(|ran| ran.signal_event == new.handle()).unwrap();
                assert_eq!(changed.kind == CommandKind::Kernel, variables == [TRAPS]);
            }
        });
    }
}

#[test]
fn a_clone_of_a_list_changes_apart_from_it() {
    with(&[], |gpu, device| {
        let ([first, second], queue) =
            (["First", "Second"].map(|name| gpu.kernel(name)), gpu.queue());
        let list = gpu.mutable_list_with(ZE_COMMAND_LIST_FLAG_EXP_CLONEABLE);
        let flags = ZE_MUTABLE_COMMAND_EXP_FLAG_KERNEL_INSTRUCTION;
        let mut id = list.next_command_id(flags, &[first.raw(), second.raw()]);
        let clone = list.build(|list| list.launch(first)).create_clone();
        let kernel = &mut second.raw();
        ze_ok!(zeCommandListUpdateMutableCommandKernelsExp(clone.raw(), 1, &mut id, kernel));
        queue.run(list);
        queue.run(clone);
        assert_eq!(finished(device), ["First", "Second"]);
    });
}

#[test]
fn only_lunar_lake_is_integrated() {
    for profile in [LUNAR_LAKE, TRAPS] {
        with(&[profile], |gpu, _| {
            let flag = gpu.device.properties().flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED;
            assert_eq!(flag != 0, profile == LUNAR_LAKE);
        });
    }
}

#[test]
fn a_counter_based_event_tells_which_command_it_stands_for() {
    with(&[TRAPS], |gpu, _| {
        let event = gpu.counter_event(ANY_LIST | ZE_EVENT_COUNTER_BASED_FLAG_GRAPH_EXTERNAL);
        let result = ze!(zeEventCounterBasedGetDeviceAddress(event.raw(), &mut 0, &mut 0));
        assert_eq!(result, ZE_RESULT_ERROR_INVALID_ARGUMENT);
        let position = || {
            let (mut value, mut address) = (0u64, 0u64);
            let result =
                ze_named!(gpu, zexEventGetDeviceAddress(event.raw(), &mut value, &mut address));
            assert_eq!(result, ZE_RESULT_SUCCESS);
            (address, value)
        };
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        let launch = || list.signalling(event).launch(kernel);
        let graph = list.capture(launch).instantiate();
        let in_graph = position();
        let [first, second] = [(); 2].map(|()| (launch(), position()).1);
        assert!(first.0 != in_graph.0 && second == (first.0, first.1 + 1));
        list.replay(graph);
        assert_eq!(position(), in_graph);
    });
}

#[test]
fn a_command_without_a_signal_event_cannot_be_given_one() {
    with(&[], |gpu, _| {
        let list = gpu.mutable_list();
        let id = list.next_command_id(ZE_MUTABLE_COMMAND_EXP_FLAG_SIGNAL_EVENT, &[]);
        list.build(|list| list.launch(gpu.kernel("Square")));
        let event = gpu.gate().raw();
        let result = ze!(zeCommandListUpdateMutableCommandSignalEventExp(list.raw(), id, event));
        assert_eq!(result, ZE_RESULT_ERROR_INVALID_ARGUMENT);
    });
}

#[test]
fn a_list_that_is_executed_again_too_early_skips_to_its_last_execution() {
    let all = vec!["Twice", "Between", "Twice", "After"];
    for (variables, runs) in [(&[][..], all), (&[TRAPS], vec!["Twice", "After"])] {
        with(variables, |gpu, device| {
            let (queue, skipped) = (gpu.queue(), gpu.gate());
            let [twice, between, after] =
                [("Twice", None), ("Between", Some(skipped)), ("After", None)].map(
                    |(name, event)| {
                        gpu.closed_list(|list| list.signalling(event).launch(gpu.kernel(name)))
                    },
                );
            let fence = queue.fence();
            device.pause();
            queue.execute_with_fence(&[twice], fence);
            [between, twice, after].into_iter().for_each(|list| queue.execute(&[list]));
            device.resume();
            fence.wait();
            queue.wait();
            assert_eq!(finished(device), runs);
            assert_eq!(skipped.status() == ZE_RESULT_SUCCESS, runs.contains(&"Between"));
        });
    }
}

#[test]
fn a_captured_query_without_offsets_writes_every_result_to_the_first_place() {
    for variables in [&[][..], &[TRAPS]] {
        with(variables, |gpu, _| {
            let (list, to, none) = (gpu.immediate_list(), gpu.host_memory(64), null_mut());
            let events = [(); 2].map(|()| gpu.event(EventKind::Timestamp));
            to.write(&[0; 64]);
            let graph = list.capture(|| {
                events.iter().for_each(|&it| list.signalling(it).launch(gpu.kernel("Square")));
                let (list, events) = (list.raw(), &mut events.map(Event::raw));
                ze_ok!(zeCommandListAppendQueryKernelTimestamps(
                    list,
                    2,
                    events.as_mut_ptr(),
                    to.raw(),
                    null(),
                    none,
                    0,
                    none.cast()
                ));
            });
            list.replay(graph.instantiate());
            list.wait();
            let written = [0, 32].map(|offset| written_ticks(&to.read()[offset..]).kernelStart);
            let [first, second] = events.map(|event| event.ticks().kernelStart);
            assert_eq!(written, if variables.is_empty() { [first, second] } else { [second, 0] });
        });
    }
}

#[test]
fn a_regular_list_waits_for_ever_on_a_converted_timestamp_event() {
    with(&[TRAPS], |gpu, device| {
        for kind in [EventKind::Plain, EventKind::Timestamp] {
            let (list, event) = (gpu.immediate_list(), gpu.event(kind));
            list.signalling(event).launch(gpu.kernel("Square"));
            gpu.queue().execute(&[gpu.closed_list(|list| list.wait_on_event(event))]);
            assert_eq!(device.wait_idle(), kind == EventKind::Plain);
        }
    });
}

#[test]
fn a_graph_is_left_out_of_a_regular_list() {
    for (variables, runs) in [(&[][..], vec!["Inner"]), (&[TRAPS], vec![])] {
        with(variables, |gpu, device| {
            let list = gpu.immediate_list();
            let graph = list.capture(|| list.launch(gpu.kernel("Inner"))).instantiate();
            gpu.queue().run(gpu.closed_list(|list| list.replay(graph)));
            assert_eq!(finished(device), runs);
        });
    }
}
