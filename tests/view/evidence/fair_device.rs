//! The software device's `traps` profile must answer as Intel's driver does with no hardware.
//! Nothing runs on either: the software device is paused. No PTI library is loaded.

use harness::prelude::*;
use std::ptr::{null, null_mut};
use workbench::Driver;

fn same_answers(script: impl Fn(&Probe, Gpu)) {
    let real = case().driver(Driver::Offline("bmg")).may_log().ours(|p| script(p, Gpu::open()));
    let soft = case().env(settings::PROFILE, "traps").ours(|p| {
        p.device().pause();
        script(p, Gpu::open());
    });
    let pairs = real.notes.iter().zip(&soft.notes);
    let differences: Vec<_> = pairs.filter(|(real, soft)| real != soft).collect();
    assert!(differences.is_empty(), "Intel's driver, then the software device: {differences:#?}");
    assert!(!real.notes.is_empty() && real.notes.len() == soft.notes.len());
}

/// Notes the result of a call under its name and a detail.
macro_rules! note {
    ($p:expr, $detail:expr, $function:ident $arguments:tt) => {
        $p.note(stringify!($function), ($detail, format!("{:#x}", ze!($function $arguments))))
    };
}

/// An immediate list in order and not, then a regular list in order and not.
fn each_list(gpu: Gpu) -> [List; 4] {
    let in_order = gpu.regular_list(ZE_COMMAND_LIST_FLAG_IN_ORDER);
    [gpu.immediate_list(), gpu.unordered_immediate_list(), in_order, gpu.regular_list(0)]
}

fn counter_flags(event: Event) -> u32 {
    ze_get!(zeEventGetCounterBasedFlags(event.raw()))
}

#[test]
fn new_events() {
    same_answers(|p, gpu| {
        for kind in EventKind::ALL {
            let (event, mut pool) = (gpu.event(kind), null_mut());
            note!(p, kind, zeEventQueryStatus(event.raw()));
            note!(p, kind, zeEventGetEventPool(event.raw(), &mut pool));
            p.note(
                "pool flags",
                (kind, (!pool.is_null()).then(|| EventPool(pool as usize).flags())),
            );
            p.note("counter flags", (kind, counter_flags(event)));
            note!(p, kind, zeEventQueryKernelTimestamp(event.raw(), &mut Default::default()));
            note!(p, kind, zeEventHostSignal(event.raw()));
            note!(p, kind, zeEventQueryStatus(event.raw()));
            if !kind.is_counter_based() {
                note!(p, kind, zeEventHostReset(event.raw()));
                note!(p, kind, zeEventQueryStatus(event.raw()));
            }
        }
    });
}

#[test]
fn each_event_on_each_list() {
    same_answers(|p, gpu| {
        for kind in EventKind::ALL {
            for (index, list) in each_list(gpu).map(List::raw).into_iter().enumerate() {
                let (case, event) = ((kind, index), gpu.event(kind));
                note!(
                    p,
                    case,
                    zeCommandListAppendWaitOnEvents(list, 1, &mut gpu.event(kind).raw())
                );
                note!(p, case, zeCommandListAppendEventReset(list, gpu.event(kind).raw()));
                note!(p, case, zeCommandListAppendSignalEvent(list, gpu.event(kind).raw()));
                note!(p, case, zeCommandListAppendBarrier(list, event.raw(), 0, null_mut()));
                p.note("counter-based after a signal", (case, counter_flags(event) != 0));
            }
        }
    });
}

#[test]
fn a_reset_on_a_regular_list_keeps_an_event_ordinary() {
    same_answers(|p, gpu| {
        for is_protected in [false, true] {
            let event = gpu.event(EventKind::Timestamp);
            if is_protected {
                gpu.closed_list(|list| list.reset_event(event)).destroy();
            }
            gpu.immediate_list().signalling(event).launch(gpu.kernel("Square"));
            p.note("counter flags", (is_protected, counter_flags(event)));
        }
    });
}

#[test]
fn what_lists_say_of_themselves() {
    same_answers(|p, gpu| {
        for (index, list) in each_list(gpu).map(List::raw).into_iter().enumerate() {
            let mut values = [0; 4];
            note!(p, index, zeCommandListGetOrdinal(list, &mut values[0]));
            note!(p, index, zeCommandListImmediateGetIndex(list, &mut values[1]));
            note!(p, index, zeCommandListImmediateGetFlags(list, &mut values[2]));
            note!(p, index, zeCommandListGetFlags(list, &mut values[3]));
            p.note("values", (index, values));
            note!(p, index, zeCommandListIsGraphCaptureEnabledExt(list));
        }
    });
}

#[test]
fn a_list_in_capture() {
    same_answers(|p, gpu| {
        let (list, joiner, event) = (gpu.immediate_list(), gpu.immediate_list(), gpu.gate());
        let graph = list.capture(|| {
            list.signalling(event).launch(gpu.kernel("Square"));
            note!(p, "capturing", zeCommandListIsGraphCaptureEnabledExt(list.raw()));
            note!(p, "capturing", zeCommandListHostSynchronize(list.raw(), 0));
            note!(p, "capturing", zeEventHostSynchronize(event.raw(), 0));
            let joined = gpu.gate();
            joiner.after(event).signalling(joined).barrier();
            note!(p, "joined", zeCommandListIsGraphCaptureEnabledExt(joiner.raw()));
            list.wait_on_event(joined);
        });
        note!(p, "after", zeCommandListIsGraphCaptureEnabledExt(joiner.raw()));
        let (executable, mut source) = (graph.instantiate().raw(), null_mut());
        note!(p, "source", zeExecutableGraphGetSourceGraphExt(executable, &mut source));
        p.note("the same graph", source == graph.raw());
        for (index, list) in each_list(gpu).map(List::raw).into_iter().enumerate() {
            let (graph, none) = (graph.instantiate().raw(), null_mut());
            note!(p, index, zeCommandListAppendGraphExt(list, graph, null(), none, 0, null_mut()));
        }
    });
}
