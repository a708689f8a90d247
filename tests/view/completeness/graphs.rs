//! Native graphs.

use crate::devices::*;
use harness::prelude::*;

/// A graph of three operations, which leave sevens in the memory that is returned.
fn capture(gpu: Gpu, list: List) -> (Graph, Memory) {
    let (kernel, device, host) = (gpu.kernel("Square"), gpu.device_memory(64), gpu.host_memory(64));
    host.write(&[0; 64]);
    let graph = list.capture(|| {
        list.launch(kernel);
        list.fill(device, &[7]);
        list.copy(host, device);
    });
    (graph, host)
}

#[test]
fn replayed_with_and_without_waits() {
    on_each_device(|p| {
        let gpu = Gpu::open();
        let (list, done) = (gpu.immediate_list(), gpu.gate());
        p.begin();
        let (graph, result) = capture(gpu, list);
        p.verify(0);
        let graph = graph.instantiate();
        for _ in 0..3 {
            list.replay(graph);
            list.wait();
        }
        p.verify(9);
        p.device().pause();
        list.replay(graph);
        list.replay(graph);
        list.signalling(done).replay(graph);
        p.device().resume();
        done.wait();
        p.verify(9);
        assert_eq!(result.read(), [7; 64]);
    });
}

#[test]
fn built_before_tracing() {
    for instantiate_early in [false, true] {
        let cases =
            if instantiate_early { copying_old_work(each_device()) } else { each_profile() };
        on(cases, |p| {
            let gpu = Gpu::open();
            let list = gpu.immediate_list();
            let (graph, result) = capture(gpu, list);
            let early = instantiate_early.then(|| graph.instantiate());
            p.begin();
            let graph = early.unwrap_or_else(|| graph.instantiate());
            list.replay(graph);
            list.replay(graph);
            list.wait();
            p.verify(6);
            assert_eq!(result.read(), [7; 64]);
        });
    }
}

#[test]
fn tracing_starts_and_stops_inside_a_capture() {
    on_each_device(|p| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        let graph = list.capture(|| {
            list.launch(kernel);
            p.begin();
            list.launch(kernel);
            p.disable_all(view::OPERATIONS);
            list.launch(kernel);
        });
        p.begin();
        list.replay(graph.instantiate());
        list.launch(kernel);
        list.wait();
        p.verify(4);
    });
}

#[test]
fn a_second_list_joins_the_capture() {
    on_each_device(|p| {
        let gpu = Gpu::open();
        let (main, side, fork, join) =
            (gpu.immediate_list(), gpu.immediate_list(), gpu.gate(), gpu.gate());
        let [first, branch, last] = ["First", "Branch", "Last"].map(|name| gpu.kernel(name));
        p.begin();
        let graph = main.capture(|| {
            main.signalling(fork).launch(first);
            side.after(fork).signalling(join).launch(branch);
            main.after(join).launch(last);
        });
        p.verify(0);
        main.replay(graph.instantiate());
        main.wait();
        assert_eq!(p.verify(3).names(), ["First", "Branch", "Last"]);
        side.launch(branch);
        side.wait();
        p.verify(1);
    });
}

#[test]
fn a_second_list_joins_a_capture_that_began_before_tracing() {
    on_each_device(|p| {
        let gpu = Gpu::open();
        let (main, side, fork, join) =
            (gpu.immediate_list(), gpu.immediate_list(), gpu.gate(), gpu.gate());
        let [first, branch, last] = ["First", "Branch", "Last"].map(|name| gpu.kernel(name));
        let graph = main.capture(|| {
            main.signalling(fork).launch(first);
            p.begin();
            side.after(fork).signalling(join).launch(branch);
            main.after(join).launch(last);
        });
        let graph = graph.instantiate();
        for _ in 0..2 {
            main.replay(graph);
            main.wait();
            assert_eq!(p.verify(3).names(), ["First", "Branch", "Last"]);
            fork.reset();
            join.reset();
        }
    });
}

#[test]
fn the_source_graph_is_destroyed_before_the_replay() {
    on(each_profile(), |p| {
        let gpu = Gpu::open();
        let list = gpu.immediate_list();
        p.begin();
        let (source, result) = capture(gpu, list);
        let graph = source.instantiate();
        source.destroy();
        list.replay(graph);
        assert!(p.device().wait_idle());
        graph.destroy();
        p.verify(3);
        assert_eq!(result.read(), [7; 64]);
        let live = p.device().live_objects();
        assert_eq!((live.graphs, live.executable_graphs), (0, 0));
    });
}

#[test]
fn replayed_after_the_last_disable() {
    on_each_device(|p| {
        let gpu = Gpu::open();
        let list = gpu.immediate_list();
        p.begin();
        let (graph, result) = capture(gpu, list);
        let graph = graph.instantiate();
        p.disable_all(view::OPERATIONS);
        list.replay(graph);
        list.wait();
        assert_eq!((result.read(), p.take().0), (vec![7; 64], vec![]));
    });
}

#[test]
fn a_second_profile_traces_a_graph_whose_kernel_is_gone() {
    ours(|p| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        p.begin();
        let graph = list.capture(|| list.launch(kernel)).instantiate();
        ze_ok!(zeKernelDestroy(kernel.raw()));
        for _ in 0..2 {
            list.replay(graph);
            list.wait();
            assert_eq!(p.verify(1).names(), ["Square"]);
            p.disable_all(view::OPERATIONS);
            p.enable_all(view::OPERATIONS);
        }
    });
}

#[test]
fn a_graph_captured_by_untraced_calls_is_counted() {
    ours(|p| {
        type Begin = extern "C" fn(ze_command_list_handle_t, usize) -> ze_result_t;
        type End = extern "C" fn(ze_command_list_handle_t, &mut usize, usize) -> ze_result_t;
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        // SAFETY: the driver's functions have these types.
        let (begin, end): (Begin, End) = unsafe {
            (
                gpu.function(c"zeCommandListBeginGraphCaptureExp"),
                gpu.function(c"zeCommandListEndGraphCaptureExp"),
            )
        };
        p.begin();
        assert_eq!(begin(list.raw(), 0), ZE_RESULT_SUCCESS);
        list.launch(kernel);
        assert_eq!(end(list.raw(), &mut 0, 0), ZE_RESULT_SUCCESS);
        assert_eq!((p.take().0.len(), p.losses()), (0, vec![(loss::UNSUPPORTED_OPERATION, 1)]));
    });
}
