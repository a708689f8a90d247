//! The library makes no call on a list that the program may be using, or on an object that may be
//! gone. The software device aborts on both.

use super::*;
use crate::devices::*;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

#[test]
fn profiles_start_and_stop_beside_a_thread_that_appends() {
    on_each_device(|p| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.unordered_immediate_list(), gpu.kernel("Square"));
        let events = [EventKind::Plain, EventKind::Timestamp].repeat(8).into_iter();
        let events: Vec<_> = events.map(|kind| gpu.event(kind)).collect();
        let is_over = AtomicBool::new(false);
        buffers::only_count();
        std::thread::scope(|scope| {
            scope.spawn(|| {
                while !is_over.load(SeqCst) {
                    events.iter().for_each(|&event| list.signalling(event).launch(kernel));
                    list.wait();
                    events.iter().for_each(|event| event.reset());
                }
            });
            for _ in 0..200 {
                p.trace(view::OPERATIONS, || std::thread::sleep(Duration::from_micros(500)));
            }
            is_over.store(true, SeqCst);
        });
        p.flush();
        assert_eq!((buffers::count(view::KERNEL) > 0, p.losses()), (true, vec![]));
    });
}

#[test]
fn a_stop_makes_no_wait_on_the_programs_list() {
    on(each_profile(), |p| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.unordered_immediate_list(), gpu.kernel("Square"));
        p.begin();
        for kind in [EventKind::Plain, EventKind::Timestamp] {
            list.signalling(gpu.event(kind)).launch(kernel);
        }
        assert!(p.device().wait_idle());
        p.disable_all(view::OPERATIONS);
        p.verify(2);
        std::thread::sleep(Duration::from_millis(600));
        assert_eq!(p.device().call_count("zeCommandListHostSynchronize"), 0);
    });
}

#[test]
fn an_immediate_list_is_destroyed_with_work_in_flight() {
    let mut cases = each_device();
    cases.push(software("traps").env(settings::ENGINE, "on_sync"));
    on(cases, |p| {
        let gpu = Gpu::open();
        let kernel = gpu.kernel("Square");
        p.begin();
        for _ in 0..3 {
            let list = gpu.immediate_list();
            let graph = list.capture(|| list.launch(kernel)).instantiate();
            let regular = gpu.closed_list(|list| list.launch(kernel));
            each_event(gpu)
                .into_iter()
                .for_each(|(_, event)| list.signalling(event).launch(kernel));
            (0..3).for_each(|_| list.replay(graph));
            list.execute(regular);
            list.destroy();
            p.verify(13);
            graph.destroy();
            regular.destroy();
        }
        p.disable_all(view::OPERATIONS);
    });
}

#[test]
fn a_traced_graph_outlives_its_source_its_events_and_its_kernel() {
    untraced_and_traced(each_device(), |_, profiler| {
        let gpu = Gpu::open();
        profiler.start();
        let parts = Forked::capture(gpu);
        let graph = parts.source.instantiate();
        parts.source.destroy();
        parts.fork.destroy();
        parts.join.destroy();
        ze_ok!(zeKernelDestroy(parts.kernel.raw()));
        for _ in 0..2 {
            (0..3).for_each(|_| parts.list.replay(graph));
            parts.list.wait();
            profiler.verify(9);
            profiler.stop();
            profiler.start();
        }
        graph.destroy();
    });
}

#[test]
fn a_graphs_pool_event_is_destroyed_before_the_executable() {
    untraced_and_traced(each_device(), |_, profiler| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        profiler.start();
        for kind in [EventKind::Plain, EventKind::Timestamp] {
            let event = gpu.event(kind);
            let source = list.capture(|| list.signalling(event).launch(kernel));
            let graph = source.instantiate();
            source.destroy();
            list.replay(graph);
            list.wait();
            event.destroy();
            profiler.verify(1);
            graph.destroy();
        }
        profiler.stop();
    });
}

#[test]
fn an_exit_handler_destroys_everything_with_results_unread() {
    static OBJECTS: OnceLock<(Gpu, List, Event, Kernel)> = OnceLock::new();
    extern "C" fn clean_up() {
        let &(gpu, list, event, kernel) = OBJECTS.get().unwrap();
        list.wait();
        event.destroy();
        list.destroy();
        kernel.destroy();
        gpu.context.destroy();
        // Long enough for the library's thread to look for finished work.
        std::thread::sleep(Duration::from_millis(700));
    }
    for is_registered_first in [false, true] {
        on_each_device(|p| {
            let gpu = Gpu::open();
            let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
            let event = gpu.event(EventKind::Timestamp);
            OBJECTS.get_or_init(|| (gpu, list, event, kernel));
            if !is_registered_first {
                p.begin();
            }
            // SAFETY: the handler is a plain function.
            assert_eq!(unsafe { libc::atexit(clean_up) }, 0);
            p.begin();
            list.launch(kernel);
            list.signalling(event).launch(kernel);
        });
    }
}
