//! Graphs and visits, as far as they need commands to run.

use crate::calls::{LAUNCH, Visited, forked_graph};
use crate::*;
use std::ptr::null;

#[test]
fn a_capture_runs_only_when_it_is_replayed() {
    for kind in [EventKind::Plain, EventKind::Counter] {
        on_each_engine(|gpu, device| {
            let (list, done) = (gpu.immediate_list(), gpu.gate());
            let graph = forked_graph(gpu, list, gpu.kernel("Square"), kind);
            let executable = graph.instantiate();
            graph.destroy();
            assert!(device.wait_idle() && finished(device).is_empty());
            list.replay(executable);
            list.signalling(done).replay(executable);
            done.wait();
            let truth = device.take_ground_truth();
            let on_fork = truth.iter().filter(|ran| ran.list != list.handle()).count();
            assert_eq!((truth.len(), on_fork), (10, 4));
        });
    }
}

#[test]
fn captures_are_refused_with_the_codes_of_the_specification() {
    with(&[], |gpu, _| {
        let [list, other, side] = [(); 3].map(|()| gpu.immediate_list());
        let event = gpu.event(EventKind::Counter);
        let wait =
            |list: List| ze!(zeCommandListAppendWaitOnEvents(list.raw(), 1, &mut event.raw()));
        let end =
            || ze!(zeCommandListEndGraphCaptureExt(list.raw(), null(), &mut Default::default()));
        assert_eq!(end(), ZE_RESULT_ERROR_COMMAND_LIST_NOT_CAPTURING);
        ze_ok!(zeCommandListBeginGraphCaptureExt(list.raw(), null()));
        list.signal_event(event);
        assert_eq!(ze!(zeCommandListIsGraphCaptureEnabledExt(list.raw())), ZE_RESULT_QUERY_TRUE);
        assert_eq!(event.wait_for(0), ZE_RESULT_ERROR_GRAPH_CAPTURE_UNSUPPORTED);
        other.capture(|| assert_eq!(wait(other), ZE_RESULT_ERROR_GRAPH_CAPTURE_MERGE_ATTEMPT));
        assert_eq!((wait(side), end()), (ZE_RESULT_SUCCESS, ZE_RESULT_ERROR_GRAPH_UNJOINED_FORKS));
        assert_eq!(wait(other), ZE_RESULT_ERROR_GRAPH_INTERNAL_EVENT);
    });
}

#[test]
fn a_visit_makes_a_twin_with_other_events() {
    with(&[], |gpu, device| {
        let (kernel, memory, added) = (gpu.kernel("Square"), gpu.host_memory(4), gpu.gate());
        let list = gpu.regular_list(ZE_COMMAND_LIST_FLAG_ENABLE_CMD_VISITING).build(|list| {
            list.launch(kernel);
            list.fill(memory, &[9]);
        });
        let walk = |desc| ze_named!(gpu, zeCommandListVisitExt(list.raw(), desc));
        let mut visited = Visited { new_signal: Some(added), ..Default::default() };
        let twin = gpu.closed_list(|twin| check("visit", visited.visit(Some(twin), None, walk)));
        gpu.queue().run(twin);
        let truth: Vec<_> =
            device.take_ground_truth().iter().map(|c| (c.name, c.signal_event)).collect();
        assert_eq!(
            (truth, memory.read()),
            (vec![("Square", added.handle()), ("", added.handle())], vec![9; 4])
        );

        check("visit", visited.visit(None, LAUNCH, walk));
        let (clone, none) = (visited.kernels[0], std::ptr::null_mut());
        let immediate = gpu.immediate_list();
        ze_ok!(zeCommandListAppendLaunchKernel(
            immediate.raw(),
            clone,
            &calls::ONE_GROUP,
            none,
            0,
            none.cast()
        ));
        immediate.wait();
        assert_eq!(finished(device), ["Square"]);
        list.destroy();
        assert_eq!(device.live_objects().kernels, 1);
    });
}
