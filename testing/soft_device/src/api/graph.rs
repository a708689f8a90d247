//! Capturing and replaying graphs. The functions that end in `Exp` are the older form.

use super::prelude::*;

/// What release 26.27 of Intel's driver answers to a yes-or-no question.
const TRAP_TRUE: ze_result_t = 0x7fff_0000;
const TRAP_FALSE: ze_result_t = 0x7fff_0001;

fn answer(yes: bool) -> Outcome {
    Err(match (CONFIG.profile.traps, yes) {
        (false, true) => ZE_RESULT_QUERY_TRUE,
        (false, false) => ZE_RESULT_QUERY_FALSE,
        (true, true) => TRAP_TRUE,
        (true, false) => TRAP_FALSE,
    })
}

/// The host cannot wait for what is being captured.
pub(super) fn refuse_if_capturing(capturing: bool) -> Outcome {
    supported(!(capturing && CONFIG.profile.traps))?;
    require(!capturing, ZE_RESULT_ERROR_GRAPH_CAPTURE_UNSUPPORTED)
}

fn capture_of(list: Ref<List>) -> Outcome<Ref<Graph>> {
    let traps = CONFIG.profile.traps;
    let error = if traps {
        ZE_RESULT_ERROR_INVALID_ARGUMENT
    } else {
        ZE_RESULT_ERROR_COMMAND_LIST_NOT_CAPTURING
    };
    list.state().capture.ok_or(error)
}

pub fn zeGraphCreateExt(
    context: Ref<Context>,
    _: *const c_void,
    graph: &mut ze_graph_handle_t,
) -> Outcome {
    give(graph, Ref::create(Graph::new(context)).handle())
}

pub fn zeGraphDestroyExt(graph: Ref<Graph>) -> Outcome {
    graph.close();
    graph.unmark_events();
    let destructors = std::mem::take(&mut graph.state.lock().destructors);
    destructors.into_iter().for_each(|destructor| destructor());
    graph.destroy();
    Ok(())
}

pub fn zeGraphSetDestructionCallbackExt(
    graph: Ref<Graph>,
    callback: zex_mem_graph_free_callback_fn_t,
    user_data: *mut c_void,
    _: *const c_void,
) -> Outcome {
    let callback = callback.ok_or(ZE_RESULT_ERROR_INVALID_NULL_POINTER)?;
    let user_data = user_data as usize;
    // SAFETY: the program gave this function for this data.
    let destructor = move || unsafe { callback(user_data as _) };
    graph.state.lock().destructors.push(Box::new(destructor));
    Ok(())
}

pub fn zeCommandListBeginGraphCaptureExt(list: Ref<List>, _: *const c_void) -> Outcome {
    let graph = Ref::create(Graph::new(list.context));
    graph.begin(list).inspect_err(|_| graph.destroy())
}

pub fn zeCommandListBeginCaptureIntoGraphExt(
    list: Ref<List>,
    graph: Ref<Graph>,
    _: *const c_void,
) -> Outcome {
    graph.begin(list)
}

pub fn zeCommandListEndGraphCaptureExt(
    list: Ref<List>,
    _: *const c_void,
    out: Option<&mut ze_graph_handle_t>,
) -> Outcome {
    let graph = capture_of(list)?;
    if graph.state.lock().primary == Some(list) {
        graph.close();
    } else {
        valid(CONFIG.profile.traps)?;
        list.state().capture = None;
    }
    out.map_or(Ok(()), |out| give(out, graph.handle()))?;
    require(CONFIG.profile.traps || graph.is_joined(), ZE_RESULT_ERROR_GRAPH_UNJOINED_FORKS)
}

pub fn zeCommandListIsGraphCaptureEnabledExt(list: Ref<List>) -> Outcome {
    answer(list.state().capture.is_some())
}

pub fn zeCommandListGetGraphExt(list: Ref<List>, graph: &mut ze_graph_handle_t) -> Outcome {
    give(graph, capture_of(list)?.handle())
}

pub fn zeGraphGetPrimaryCommandListExt(
    graph: Ref<Graph>,
    list: &mut ze_command_list_handle_t,
) -> Outcome {
    give(list, Ref::handle_or_null(graph.state.lock().primary))
}

pub fn zeGraphIsEmptyExt(graph: Ref<Graph>) -> Outcome {
    answer(graph.state.lock().kept.is_empty())
}

pub fn zeGraphInstantiateExt(
    graph: Ref<Graph>,
    _: *const c_void,
    executable: &mut ze_executable_graph_handle_t,
) -> Outcome {
    give(executable, Ref::create(ExecutableGraph::new(graph)?).handle())
}

/// As in Intel's driver, the handle may be that of a graph that has been destroyed.
pub fn zeExecutableGraphGetSourceGraphExt(
    graph: Ref<ExecutableGraph>,
    source: &mut ze_graph_handle_t,
) -> Outcome {
    give(source, graph.source.handle())
}

pub fn zeExecutableGraphDestroyExt(graph: Ref<ExecutableGraph>) -> Outcome {
    graph.destroy();
    Ok(())
}

pub fn zeCommandListAppendGraphExt(
    list: Ref<List>,
    graph: Ref<ExecutableGraph>,
    _: *const c_void,
    signal: SignalEvent,
    count: u32,
    waits: WaitEvents,
) -> Outcome {
    let call = Call::new(graph.flat_replay(), signal, waits.objects(count)?);
    match &list.immediate {
        Some(main) if graph.has_branches() => {
            engine::alive()?;
            graph.submit_branches(main, call.bind(list.next_target(), list.address())?)
        }
        // Intel's driver drops the error that it gets for a regular list.
        None if CONFIG.profile.traps => Ok(()),
        _ => list.append(call, || None),
    }
}

pub use {
    zeCommandListAppendGraphExt as zeCommandListAppendGraphExp,
    zeCommandListBeginCaptureIntoGraphExt as zeCommandListBeginCaptureIntoGraphExp,
    zeCommandListBeginGraphCaptureExt as zeCommandListBeginGraphCaptureExp,
    zeCommandListGetGraphExt as zeCommandListGetGraphExp,
    zeCommandListIsGraphCaptureEnabledExt as zeCommandListIsGraphCaptureEnabledExp,
    zeExecutableGraphDestroyExt as zeExecutableGraphDestroyExp,
    zeGraphDestroyExt as zeGraphDestroyExp, zeGraphIsEmptyExt as zeGraphIsEmptyExp,
};

pub fn zeGraphCreateExp(
    context: Ref<Context>,
    graph: &mut ze_graph_handle_t,
    next: *const c_void,
) -> Outcome {
    zeGraphCreateExt(context, next, graph)
}

pub fn zeCommandListEndGraphCaptureExp(
    list: Ref<List>,
    graph: Option<&mut ze_graph_handle_t>,
    next: *const c_void,
) -> Outcome {
    zeCommandListEndGraphCaptureExt(list, next, graph)
}

pub fn zeCommandListInstantiateGraphExp(
    graph: Ref<Graph>,
    executable: &mut ze_executable_graph_handle_t,
    next: *const c_void,
) -> Outcome {
    zeGraphInstantiateExt(graph, next, executable)
}
