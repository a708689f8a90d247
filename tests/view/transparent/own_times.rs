//! The program's own timestamps are the kernel's, however and whenever it reads them.

mod on_device;

use super::*;
use crate::devices::*;
use std::time::Duration;

/// A program whose kernels each have a length of their own, so no other's times can pass.
struct Program<'a> {
    p: &'a Probe,
    gpu: Gpu,
    kernel: Kernel,
    list: List,
    queue: Queue,
    length: std::cell::Cell<u64>,
}

impl<'a> Program<'a> {
    fn new(p: &'a Probe) -> Self {
        let gpu = Gpu::open();
        let (kernel, list, queue) = (gpu.kernel("Square"), gpu.immediate_list(), gpu.queue());
        Self { p, gpu, kernel, list, queue, length: KERNEL_NS.into() }
    }

    fn timed_events(&self) -> Vec<(EventKind, Event)> {
        each_event(self.gpu).into_iter().filter(|(kind, _)| kind.has_timestamps()).collect()
    }

    /// Runs what `submit` submits, and gives the true length of each kernel.
    fn run(&self, submit: impl FnOnce()) -> Vec<u64> {
        self.length.set(self.length.get() + 5000);
        self.p.device().set_kernel_ns(self.length.get());
        self.p.device().take_ground_truth();
        submit();
        self.list.wait();
        self.queue.wait();
        let kernels = truth::operations(self.p.device().take_ground_truth());
        kernels.iter().map(|kernel| kernel.end_ns - kernel.start_ns).collect()
    }

    fn launch(&self, event: Event) -> u64 {
        self.run(|| self.list.signalling(event).launch(self.kernel))[0]
    }

    #[track_caller]
    fn check(&self, event: Event, truth: u64) {
        self.check_by(Query::ALL, event, truth);
    }

    #[track_caller]
    fn check_by(&self, queries: impl IntoIterator<Item = Query>, event: Event, truth: u64) {
        for query in queries {
            self.p.note("query", query);
            assert_same_length(self.gpu.nanoseconds(self.gpu.query(query, event)), truth);
        }
    }
}

/// To within three ticks and the clock's drift.
#[track_caller]
pub fn assert_same_length(seen: u64, truth: u64) {
    assert!(seen.abs_diff(truth) <= 250 + truth / 10_000, "the program saw {seen} ns of {truth}");
}

#[test]
fn while_tracing() {
    untraced_and_traced(each_device(), |p, profiler| {
        let program = Program::new(p);
        let early = program.timed_events();
        profiler.start();
        for (kind, event) in [early, program.timed_events()].concat() {
            p.note("event", kind);
            let list =
                program.gpu.closed_list(|list| list.signalling(event).launch(program.kernel));
            let reset = || (!kind.is_counter_based()).then(|| event.reset());
            for _ in 0..2 {
                program.check(event, program.run(|| program.queue.execute(&[list]))[0]);
                reset();
            }
            for _ in 0..2 {
                program.check(event, program.launch(event));
                reset();
            }
        }
    });
}

#[cfg(feature = "all-suites")]
#[test]
fn of_a_graphs_replay_end_before_the_librarys_query() {
    use emulated_gpu_control::OperationKind::{Kernel, TimestampQuery};
    on(each_emulated_gpu(), |p| {
        let Program { gpu, list, kernel, .. } = Program::new(p);
        p.begin();
        let graph = list.capture(|| (0..2).for_each(|_| list.launch(kernel))).instantiate();
        for kind in [EventKind::Timestamp, EventKind::CounterTimestamp] {
            // How much longer the event's time is than that from the first kernel to the query.
            let excess = |_| {
                let event = gpu.event(kind);
                list.signalling(event).replay(graph);
                list.wait();
                let ran = p.emulator().take_ground_truth();
                let start = |kind| ran.iter().find(|it| it.kind == kind).unwrap().start_ns as i64;
                gpu.nanoseconds(event.ticks()) as i64 - (start(TimestampQuery) - start(Kernel))
            };
            let least = (0..20).map(excess).min().unwrap();
            assert!(least < 3000, "the query's 3 µs lie within {least} ns");
            assert_eq!((p.take().names().len(), p.new_losses()), (40, vec![]));
            list.replay(graph);
            list.signalling(gpu.event(kind)).replay(graph);
            list.wait();
            p.verify(4);
        }
    });
}

/// On an in-order immediate list, some drivers make the event counter-based, and then spin for five
/// seconds on a query that follows its reset.
#[test]
fn of_an_event_that_was_used_and_reset_while_no_view_was_on() {
    on(each_device(), |p| {
        let program = Program::new(p);
        p.trace(view::OPERATIONS, || {});
        let event = program.gpu.event(EventKind::Timestamp);
        for _ in 0..2 {
            program.list.signalling(event).launch(program.kernel);
            program.list.wait();
            event.reset();
            p.begin();
            let began = std::time::Instant::now();
            let truth = program.launch(event);
            assert!(began.elapsed() < Duration::from_secs(4), "the launch was held up");
            assert_same_length(program.gpu.nanoseconds(event.ticks()), truth);
            p.disable_all(view::OPERATIONS);
            assert_eq!((p.take().names().len(), p.losses()), (1, vec![]));
            event.reset();
        }
    });
}

#[test]
fn after_the_stop_and_after_later_profiles() {
    untraced_and_traced(each_device(), |p, profiler| {
        let program = Program::new(p);
        profiler.start();
        // Each is read for the first time at another moment.
        let mut batches = [(); 3]
            .map(|()| {
                let events = program.timed_events().into_iter();
                events.map(|(_, event)| (event, program.launch(event))).collect::<Vec<_>>()
            })
            .into_iter();
        let mut check_next = || {
            batches
                .next()
                .unwrap()
                .into_iter()
                .for_each(|(event, truth)| program.check(event, truth))
        };
        profiler.stop();
        check_next();
        std::thread::sleep(Duration::from_millis(600));
        check_next();
        profiler.start();
        p.device().set_kernel_ns(1000);
        for _ in 0..10 {
            (0..200).for_each(|_| program.list.launch(program.kernel));
            program.list.wait();
        }
        profiler.stop();
        check_next();
    });
}

#[test]
fn an_event_that_is_signalled_again_after_the_stop_has_the_new_times() {
    untraced_and_traced(each_device(), |p, profiler| {
        let program = Program::new(p);
        for (kind, event) in program.timed_events() {
            p.note("event", kind);
            let reset = || (!kind.is_counter_based()).then(|| event.reset());
            profiler.start();
            program.launch(event);
            profiler.stop();
            reset();
            program.check(event, program.launch(event));

            reset();
            profiler.start();
            let list =
                program.gpu.closed_list(|list| list.signalling(event).launch(program.kernel));
            program.queue.run(list);
            profiler.stop();
            for _ in 0..2 {
                reset();
                program.check(event, program.run(|| program.queue.execute(&[list]))[0]);
            }
        }
    });
}

/// The driver gives the counter of a list that is gone to a later one.
#[test]
fn an_event_that_reaches_the_same_counter_value_after_the_stop_has_the_new_times() {
    untraced_and_traced(each_device(), |p, profiler| {
        let mut program = Program::new(p);
        for new_lists in 1..4 {
            let event = program.gpu.event(EventKind::CounterTimestamp);
            let mut on_new_list = |launches_before| {
                program.list.destroy();
                program.list = program.gpu.immediate_list();
                (0..launches_before).for_each(|_| program.list.launch(program.kernel));
                program.list.wait();
                program.launch(event)
            };
            profiler.start();
            on_new_list(0);
            profiler.stop();
            // The relay has counted as one launch.
            let lengths: Vec<_> = (0..new_lists).map(|_| on_new_list(1)).collect();
            program.check(event, lengths[new_lists - 1]);
        }
        let event = program.gpu.event(EventKind::CounterTimestamp);
        let list = program.gpu.regular_list(ZE_COMMAND_LIST_FLAG_IN_ORDER);
        let run = |launches_before| {
            list.reset();
            (0..launches_before).for_each(|_| list.launch(program.kernel));
            list.build(|list| list.signalling(event).launch(program.kernel));
            program.run(|| program.queue.execute(&[list]))[launches_before]
        };
        profiler.start();
        run(0);
        profiler.stop();
        list.reset();
        std::thread::sleep(Duration::from_millis(600));
        program.check(event, run(1));
    });
}

#[test]
fn from_a_graph() {
    untraced_and_traced(each_device(), |p, profiler| {
        let program = Program::new(p);
        let Program { gpu, list, kernel, .. } = program;
        let flags = ZE_EVENT_COUNTER_BASED_FLAG_DEVICE_TIMESTAMP
            | ZE_EVENT_COUNTER_BASED_FLAG_GRAPH_EXTERNAL;
        let pooled = gpu.event(EventKind::Timestamp);
        for event in [pooled, gpu.counter_event(ANY_LIST | flags)] {
            profiler.start();
            let graph = list.capture(|| list.signalling(event).launch(kernel)).instantiate();
            for round in 0..4 {
                p.note("pooled, round", (event == pooled, round));
                let truth = program.run(|| list.replay(graph))[0];
                if round == 2 {
                    profiler.stop();
                }
                // Intel's driver reports the external event complete only after the first replay.
                let needs_status = |query| query == Query::Extended && event != pooled;
                let queries = Query::ALL.into_iter().filter(|&it| round == 0 || !needs_status(it));
                program.check_by(queries, event, truth);
                pooled.reset();
            }
        }
    });
}

#[test]
fn on_the_hosts_clock() {
    untraced_and_traced(each_device(), |p, profiler| {
        let program = Program::new(p);
        let gpu = program.gpu;
        profiler.start();
        let mut events = vec![gpu.event(EventKind::MappedTimestamp)];
        // Release 26.27 of Intel's driver crashes on such an event, traced or not.
        if !harness::device::is_emulated() {
            events.push(gpu.counter_event(ANY_LIST | ZE_EVENT_COUNTER_BASED_FLAG_HOST_TIMESTAMP));
        }
        let launched: Vec<_> = events.iter().map(|&event| (event, program.launch(event))).collect();
        for _ in 0..2 {
            for &(event, truth) in &launched {
                gpu.query(Query::Extended, event);
                let host = gpu.query_extended(event).1;
                // Intel's driver counts whole nanoseconds to a tick.
                let seen = host.kernelEnd - host.kernelStart;
                assert!(seen.abs_diff(truth) <= 250 + truth / 100, "it saw {seen} ns of {truth}");
            }
            profiler.stop();
        }
    });
}

#[test]
fn when_the_library_can_get_no_event() {
    on(each_profile(), |p| {
        let program = Program::new(p);
        let flags = ANY_LIST | ZE_EVENT_COUNTER_BASED_FLAG_DEVICE_TIMESTAMP;
        let (event, gate) = (program.gpu.counter_event_by_name(flags), program.gpu.gate());
        let hoarder = program.gpu.immediate_list();
        p.begin();
        program.launch(event);
        for function in ["zeEventPoolCreate", "zeEventCreate"] {
            p.device().fail(function, When::Always, ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY);
        }
        while p.lost(loss::ALL) < 100 {
            hoarder.after(gate).launch(program.kernel);
        }
        for _ in 0..100 {
            program.list.after(gate).launch(program.kernel);
        }
        let lost = p.lost(loss::ALL);
        let lengths = program.run(|| {
            program.list.signalling(event).launch(program.kernel);
            assert_eq!(p.lost(loss::ALL), lost + 1);
            hoarder.destroy();
            gate.signal();
        });
        program.check(event, lengths[lengths.len() - 1]);
    });
}

#[test]
fn of_a_kernel_that_ends_after_the_stop() {
    untraced_and_traced(each_device(), |p, profiler| {
        let program = Program::new(p);
        let (list, gate) = (program.list, program.gpu.gate());
        profiler.start();
        let events = program.timed_events();
        let lengths = program.run(|| {
            list.wait_on_event(gate);
            events.iter().for_each(|&(_, event)| list.signalling(event).launch(program.kernel));
            profiler.stop();
            gate.signal();
        });
        assert_eq!(lengths.len(), events.len());
        events.iter().zip(lengths).for_each(|(&(_, event), truth)| program.check(event, truth));
    });
}

#[test]
fn a_barrier_or_a_signal_gives_the_event_new_times() {
    let signals: [fn(List, Event); 2] =
        [|list, event| list.signalling(event).barrier(), List::signal_event];
    untraced_and_traced(each_device(), |p, profiler| {
        let program = Program::new(p);
        profiler.start();
        for signal in signals {
            for (kind, event) in program.timed_events() {
                program.launch(event);
                let of_kernel = event.ticks();
                if !kind.is_counter_based() {
                    event.reset();
                }
                program.run(|| signal(program.list, event));
                assert_ne!(event.ticks().kernelStart, of_kernel.kernelStart, "{kind:?}");
            }
        }
    });
}

#[test]
fn a_new_event_takes_the_handle_of_one_that_was_destroyed_after_the_stop() {
    untraced_and_traced(each_device(), |p, profiler| {
        let flags = ANY_LIST | ZE_EVENT_COUNTER_BASED_FLAG_DEVICE_TIMESTAMP;
        for _ in 0..3 {
            let program = Program::new(p);
            profiler.start();
            let old = program.gpu.counter_event_by_name(flags);
            program.launch(old);
            profiler.stop();
            old.destroy();
            let new = program.gpu.counter_event_by_name(flags);
            program.check(new, program.launch(new));
        }
    });
}

#[test]
fn a_refused_command_leaves_the_events_times() {
    untraced_and_traced(each_device(), |p, profiler| {
        let program = Program::new(p);
        let gpu = program.gpu;
        let (copier, memory) = (gpu.on_copy_engine().immediate_list(), gpu.device_memory(4096));
        profiler.start();
        for (kind, event) in program.timed_events() {
            p.note("event", kind);
            let truth = program.launch(event);
            // A copy engine takes only short patterns.
            assert_ne!(copier.signalling(event).try_fill(memory, &[1; 256]), ZE_RESULT_SUCCESS);
            program.check(event, truth);
        }
    });
}
