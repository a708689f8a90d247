//! Intel's `ZE_extension_command_visit`: walking the appends of a list or a graph.

use super::prelude::*;
use crate::entry::Function;
use crate::entry::arguments::{Argument, chain};
use std::collections::HashMap;

pub fn zeCommandListVisitExt(list: Ref<List>, desc: &ze_visit_ext_desc_t) -> Outcome {
    supported(list.is_visitable())?;
    let kept = list.state().kept.clone();
    visit(&kept, desc)
}

pub fn zeGraphVisitExt(graph: Ref<Graph>, desc: &ze_visit_ext_desc_t) -> Outcome {
    let kept = graph.state.lock().kept.clone();
    visit(&kept, desc)
}

/// A concrete visitor replaces the default operation and its hooks. Appended lists and graphs are
/// passed over.
fn visit(all: &[Kept], desc: &ze_visit_ext_desc_t) -> Outcome {
    let visitors = concrete_visitors(desc)?;
    for kept in all {
        let Some(replay) = &kept.replay else { continue };
        let call = &kept.call;
        let mut waits: Vec<_> = call.waits.iter().map(|event| event.handle()).collect();
        let Some(&callback) = visitors.get(&replay.function) else {
            default_operation(call, replay, &mut waits, desc)?;
            continue;
        };
        if replay.function == Function::zeCommandListAppendLaunchKernelWithArguments {
            // Intel's driver reads the kernel's signature before it calls the visitor.
            call.kernels[0].check_original();
        }
        let result = (replay.call)(&Visit {
            callback,
            user_data: desc.userData,
            list: kept.list as _,
            kernels: &call.kernels.iter().map(|kernel| kernel.handle()).collect::<Vec<_>>(),
            signal: Ref::handle_or_null(call.signal),
            waits: &waits,
        });
        require(result == ZE_RESULT_SUCCESS, result)?;
    }
    Ok(())
}

fn concrete_visitors(desc: &ze_visit_ext_desc_t) -> Outcome<HashMap<Function, *mut c_void>> {
    let mut visitors = HashMap::new();
    // SAFETY: the program's structures are tagged with their types, and their names are C strings.
    unsafe {
        for (stype, link) in chain(desc.pNext) {
            valid(stype == ZEX_STRUCTURE_TYPE_CONCRETE_VISITOR_EXT_DESC)?;
            let visitor = &*link.cast::<ze_concrete_visitor_ext_desc_t>();
            let function = Function::named(&<&CStr>::convert(visitor.fname)?.to_string_lossy());
            let function = function.filter(|function| can_be_visited(function.name()));
            visitors.insert(function.ok_or(ZE_RESULT_ERROR_INVALID_ARGUMENT)?, visitor.callback);
        }
    }
    Ok(visitors)
}

fn can_be_visited(name: &str) -> bool {
    name.contains("CommandListAppend") && !name.contains("Graph")
        || name.contains("GetNextCommandId")
}

/// The hook before it may replace the events.
fn default_operation(
    call: &Call,
    replay: &Replay,
    waits: &mut [ze_event_handle_t],
    desc: &ze_visit_ext_desc_t,
) -> Outcome {
    let name = replay.function.c_name().as_ptr();
    let mut count = waits.len() as u32;
    let mut waits = if count == 0 { std::ptr::null_mut() } else { waits.as_mut_ptr() };
    let mut signal = Ref::handle_or_null(call.signal);
    // SAFETY: the hooks and the target are the program's, and the hook leaves valid events behind.
    unsafe {
        if let Some(before) = desc.beforeDefaultOpClb {
            before(name, desc.userData, &mut count, &mut waits, &mut signal);
        }
        if desc.defaultOp == ZE_VISIT_EXT_DEFAULT_OP_REAPPEND {
            let target =
                Ref::<List>::from_handle(desc.reappendTargetCmdList).unwrap_or_else(|| {
                    misuse("Intel's driver crashes on a re-append without a target")
                });
            let (signal, waits): (_, Events) =
                (Ref::from_handle(signal), Array::new(waits).objects(count)?);
            let is_external = |event: &Ref<Event>| event.graph_external;
            if !CONFIG.profile.traps && target.immediate.is_some() && waits.iter().any(is_external)
            {
                misuse(
                    "Intel's drivers after 26.31 crash on a re-append that waits on an external event",
                );
            }
            target.append(Call { signal, waits, ..call.clone() }, || Some(replay.clone()))?;
        }
        if let Some(after) = desc.afterDefaultOpClb {
            after(name, desc.userData, &mut count, &mut waits, &mut signal);
        }
    }
    Ok(())
}
