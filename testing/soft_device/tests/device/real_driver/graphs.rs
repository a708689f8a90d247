//! Capturing, instantiating and visiting graphs.

use super::same_answers;
use crate::calls::{LAUNCH, Visited, forked_graph};
use crate::{ask, note, ze_named};
use harness::prelude::*;
use std::ffi::c_void;
use std::ptr::{null, null_mut};

fn begin(list: List) -> ze_result_t {
    ze!(zeCommandListBeginGraphCaptureExt(list.raw(), null()))
}

fn is_capturing(list: List) -> ze_result_t {
    ze!(zeCommandListIsGraphCaptureEnabledExt(list.raw()))
}

fn instantiate(graph: Graph) -> Option<ze_result_t> {
    ask!(ze_executable_graph_handle_t, zeGraphInstantiateExt(graph.raw(), null())).err()
}

fn visit(gpu: Gpu, graph: Graph, target: Option<List>) -> (ze_result_t, Vec<String>) {
    let mut visited = Visited::default();
    let walk = |desc| ze_named!(gpu, zeGraphVisitExt(graph.raw(), desc));
    (visited.visit(target, LAUNCH.filter(|_| target.is_none()), walk), visited.lines)
}

#[test]
fn the_states_of_a_capture() {
    same_answers(|gpu| {
        let (list, side, kernel) =
            (gpu.immediate_list(), gpu.immediate_list(), gpu.kernel("Square"));
        let (fork, join) = (gpu.gate(), gpu.gate());
        note!(begin(gpu.regular_list(0)));
        note!(begin(gpu.immediate_list_with(0, ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS)));
        note!(ask!(ze_graph_handle_t, zeCommandListEndGraphCaptureExt(list.raw(), null())));
        let graph = list.capture(|| {
            let graph = ask!(ze_graph_handle_t, zeCommandListGetGraphExt(list.raw())).unwrap();
            // SAFETY: the driver has just handed it out.
            let graph = unsafe { Graph::from_raw(graph) };
            note!((begin(list), ze!(zeGraphIsEmptyExt(graph.raw()))));
            list.signalling(fork).launch(kernel);
            note!([list, side].map(is_capturing));
            side.after(fork).signalling(join).launch(kernel);
            note!((
                ze!(zeCommandListHostSynchronize(side.raw(), 0)),
                fork.wait_for(0),
                fork.status()
            ));
            list.wait_on_event(join);
            note!(([list, side].map(is_capturing), instantiate(graph)));
        });
        note!((
            [list, side].map(is_capturing),
            ze!(zeGraphIsEmptyExt(graph.raw())),
            instantiate(graph)
        ));
        note!(ze!(zeCommandListBeginCaptureIntoGraphExt(list.raw(), graph.raw(), null())));
        note!(instantiate(list.capture(|| ())));
    });
}

#[test]
fn forks_must_be_joined() {
    same_answers(|gpu| {
        let kernel = gpu.kernel("Square");
        for (joins, goes_on) in [(false, false), (true, false), (true, true)] {
            let (list, side, fork, join) =
                (gpu.immediate_list(), gpu.immediate_list(), gpu.gate(), gpu.gate());
            let graph = list.capture(|| {
                list.signal_event(fork);
                side.after(fork).signalling(join).launch(kernel);
                if goes_on {
                    side.barrier();
                }
                list.after(joins.then_some(join)).launch(kernel);
            });
            note!((joins, goes_on, instantiate(graph)));
        }
    });
}

#[test]
fn a_fork_is_visited_flat() {
    same_answers(|gpu| {
        for kind in [EventKind::Plain, EventKind::Counter] {
            let (list, target) = (gpu.immediate_list(), gpu.immediate_list());
            let graph = forked_graph(gpu, list, gpu.kernel("Square"), kind);
            note!(visit(gpu, graph, None));
            let twin = target.capture(|| note!(visit(gpu, graph, Some(target))));
            note!((visit(gpu, twin, None), instantiate(twin)));
        }
    });
}

#[test]
fn lists_and_graphs_inside_a_capture() {
    same_answers(|gpu| {
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        let regular = gpu.closed_list(|list| list.launch(kernel));
        let inner = list.capture(|| list.launch(kernel)).instantiate();
        for graph in [list.capture(|| list.execute(regular)), list.capture(|| list.replay(inner))] {
            note!((
                ze!(zeGraphIsEmptyExt(graph.raw())),
                visit(gpu, graph, None),
                instantiate(graph)
            ));
        }
    });
}

#[test]
fn the_older_form() {
    same_answers(|gpu| {
        let (list, kernel, none) =
            (gpu.immediate_list(), gpu.kernel("Square"), null_mut::<c_void>());
        let (mut graph, mut same, mut executable) = (none, none, none);
        note!(ze_named!(gpu, zeGraphCreateExp(gpu.context.raw(), &mut graph, none)));
        note!(ze_named!(gpu, zeCommandListBeginCaptureIntoGraphExp(list.raw(), graph, none)));
        note!(ze_named!(gpu, zeCommandListIsGraphCaptureEnabledExp(list.raw())));
        note!((ze_named!(gpu, zeCommandListGetGraphExp(list.raw(), &mut same)), same == graph));
        list.launch(kernel);
        same = none;
        note!((
            ze_named!(gpu, zeCommandListEndGraphCaptureExp(list.raw(), &mut same, none)),
            same == graph
        ));
        note!(ze_named!(gpu, zeGraphIsEmptyExp(graph)));
        note!(ze_named!(gpu, zeCommandListInstantiateGraphExp(graph, &mut executable, none)));
        note!(ze_named!(
            gpu,
            zeCommandListAppendGraphExp(list.raw(), executable, none, none, 0, none)
        ));
        list.wait();
        note!(ze_named!(gpu, zeExecutableGraphDestroyExp(executable)));
        note!(ze_named!(gpu, zeGraphDestroyExp(graph)));
    });
}
