//! No call of the library's blocks the program.
//!
//! The device is held until the calls have returned, so a wait for it is a hang. Each case has so
//! many rounds that a wait of a second in each would outlast its timeout too.

use super::*;
use crate::devices::*;

const ROUNDS: usize = 80;

#[test]
fn a_poll_of_a_finished_event_with_later_work_held() {
    untraced_and_traced(each_device(), |p, profiler| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        profiler.start();
        // In the second round the program is known to read the events' times.
        for (kind, event) in each_event(gpu).into_iter().flat_map(|event| [event; 2]) {
            p.note("event", kind);
            let gate = gpu.gate();
            list.signalling(event).launch(kernel);
            assert!(p.device().wait_idle());
            list.after(gate).launch(kernel);
            assert_eq!(event.status(), ZE_RESULT_SUCCESS);
            if kind.has_timestamps() {
                event.ticks();
            }
            profiler.verify(1);
            if !kind.is_counter_based() {
                event.reset();
            }
            gate.signal();
            list.wait();
            profiler.verify(1);
        }
    });
}

#[test]
fn an_event_is_signalled_again_with_later_work_held() {
    untraced_and_traced(each_device(), |p, profiler| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        profiler.start();
        for (_, event) in each_event(gpu).into_iter().filter(|(kind, _)| kind.is_counter_based()) {
            let gate = gpu.gate();
            list.signalling(event).launch(kernel);
            assert!(p.device().wait_idle());
            list.after(gate).launch(kernel);
            list.signalling(event).launch(kernel);
            gate.signal();
            list.wait();
            profiler.verify(3);
        }
    });
}

#[test]
fn a_graph_is_replayed_on_a_copy_engine_that_is_held() {
    untraced_and_traced(each_device(), |p, profiler| {
        let gpu = Gpu::open().on_copy_engine();
        let list = gpu.immediate_list();
        let (to, from) = (gpu.device_memory(4096), gpu.host_memory(4096));
        profiler.start();
        let graph = list.capture(|| list.copy(to, from)).instantiate();
        let replay_held = |count| {
            let gate = gpu.gate();
            list.wait_on_event(gate);
            (0..count).for_each(|_| list.replay(graph));
            gate.signal();
            list.wait();
        };
        replay_held(32);
        profiler.verify(32);
        // A copy engine cannot save times, so each further replay in flight would take memory.
        replay_held(ROUNDS);
        if profiler.is_present {
            let records = p.take();
            let copies = records.operations().iter().filter(|it| it.kind == view::COPY).count();
            let lost = (ROUNDS - copies) as u64;
            assert!(copies >= 32 && records.operations().len() == ROUNDS, "{:?}", records.names());
            assert_eq!([p.lost(loss::OVERWRITTEN), p.lost(loss::ALL)], [lost; 2]);
        }
    });
}

/// The specification forbids it, and Intel's driver may then run the list only once.
#[test]
fn a_list_is_executed_again_before_it_has_finished() {
    untraced_and_traced(each_device(), |p, profiler| {
        let gpu = Gpu::open();
        let (kernel, to, from) =
            (gpu.kernel("Square"), gpu.device_memory(4096), gpu.host_memory(4096));
        profiler.start();
        let copier = gpu.on_copy_engine();
        let launching = (gpu.queue(), gpu.closed_list(|list| list.launch(kernel)));
        let copying = (copier.queue(), copier.closed_list(|list| list.copy(to, from)));
        for (queue, list) in [launching, copying] {
            for _ in 0..ROUNDS {
                p.device().pause();
                queue.execute(&[list]);
                queue.execute(&[list]);
                p.device().resume();
                queue.wait();
            }
            // Intel's driver may end such a wait early, traced or not.
            assert!(p.device().wait_idle());
            if profiler.is_present {
                p.verify_or_lost(2 * ROUNDS, loss::OVERWRITTEN);
            }
            p.device().take_ground_truth();
            queue.run(list);
            profiler.verify(1);
        }
    });
}

#[test]
fn a_stop_and_a_flush_with_work_held() {
    on_each_device(|p| {
        let gpu = Gpu::open();
        let (list, queue, kernel) =
            (gpu.unordered_immediate_list(), gpu.queue(), gpu.kernel("Square"));
        for round in 0..ROUNDS {
            let (gate, kind) = (gpu.gate(), [EventKind::Plain, EventKind::Timestamp][round % 2]);
            p.begin();
            list.signalling(gpu.event(kind)).launch(kernel);
            let regular = gpu.closed_list(|list| {
                list.signalling(gpu.event(kind)).launch(kernel);
                list.wait_on_event(gate);
            });
            queue.execute(&[regular]);
            list.wait_on_event(gate);
            p.device().wait_idle();
            p.disable_all(view::OPERATIONS);
            p.flush();
            gate.signal();
            list.wait();
            queue.wait();
            p.verify(2);
            regular.destroy();
        }
    });
}

/// Each level names the one before twice, so the demangled name would take over 100 GB.
#[test]
fn a_deeply_nested_name() {
    let mut symbol = String::from("_Z1f1A1BIS_S_E");
    for level in "123456789ABCDEFGHIJKLMNOPQRSTUVWXY".chars() {
        symbol += &format!("S0_IS{level}_S{level}_E");
    }
    case().timeout(10).ours(|p| {
        let gpu = Gpu::open();
        p.begin();
        let list = gpu.immediate_list();
        list.launch(gpu.kernel(&symbol));
        list.wait();
        let name = p.take().names()[0];
        assert!(name == symbol || name.starts_with("f(A, B<A, A>") && name.len() < 1 << 20);
    });
}

/// Under this engine any wait with a timeout runs commands, so one that ends by itself shows too.
#[test]
fn no_submission_flush_or_stop_waits_for_the_device() {
    let cases = each_profile().into_iter().map(|case| case.env(settings::ENGINE, "on_sync"));
    untraced_and_traced(cases.collect(), |p, profiler| {
        let compute = Gpu::open();
        let memory = compute.device_memory(64);
        let fill = |list: List| list.fill(memory, &[1]);
        let build = |gpu: Gpu| {
            let list = gpu.immediate_list();
            (gpu.closed_list(fill), list.capture(|| fill(list)).instantiate())
        };
        let engines = [compute, compute.on_copy_engine()].map(|gpu| (gpu, build(gpu)));
        profiler.start();
        for (gpu, old) in engines {
            let (list, queue) = (gpu.immediate_list(), gpu.queue());
            for (regular, graph) in [old, build(gpu)] {
                (0..3).for_each(|_| queue.execute(&[regular]));
                (0..5).for_each(|_| list.replay(graph));
            }
            for (kind, event) in each_event(gpu).repeat(2) {
                fill(list.signalling(event));
                if !kind.is_counter_based() {
                    list.reset_event(event);
                }
            }
        }
        profiler.stop();
        assert_eq!(truth::operations(p.device().take_ground_truth()), []);
        assert!(p.device().wait_idle());
    });
}
