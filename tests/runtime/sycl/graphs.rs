//! SYCL graphs that the runtime records itself, which become regular lists.

use super::*;

#[test]
fn a_graph_built_while_tracing_gives_its_operations_at_each_run() {
    compare_on_each_adapter(|p| {
        start_runtime(p);
        let mut records = trace(p, PYTORCH, &["build_graph", "run_graph", "run_graph"]);
        let queue = trace(p, PYTORCH, &["one_kernel"]).operations()[0].sycl_queue;
        let [first, second] = kernels(&records)[..] else { panic!("{records:?}") };
        let share_an_id = first.correlation == second.correlation;
        assert_eq!(share_an_id, p.either(Difference::CallOfSyclGraphs, false, true));
        for record in &mut records.0 {
            let Record::Operation(operation) = record else { continue };
            assert_eq!(operation.sycl_queue, queue);
            operation.correlation = 0;
            if operation.kind == view::COPY {
                continue;
            }
            let source = (take(&mut operation.source_file), take(&mut operation.source_line));
            assert_eq!(source == ("", 0), p.either(Difference::SourceInGraphs, true, false));
            operation.sycl_enqueue_begin = 0;
        }
        p.note_records(&records);
    });
}

#[test]
fn a_graphs_operations_lead_to_the_call_that_ran_it() {
    on_each_adapter(|case| {
        case.env("PTI_COLLECTION_MODE", "0").ours(|p| {
            start_runtime(p);
            scenario("build_graph");
            p.start(PYTORCH);
            for id in [7, 8] {
                p.push_external_id(3, id);
                scenario("run_graph");
                p.pop_external_id(3, None);
                let records = p.take();
                assert_eq!(records.operations().len(), 2);
                for operation in records.operations() {
                    let call = call_behind(p, &records, view::RUNTIME_API, operation);
                    assert_eq!(
                        (call, external_id(&records, operation)),
                        ("urEnqueueCommandBufferExp", Some(id))
                    );
                }
            }
        });
    });
}

#[test]
fn a_graph_built_before_tracing_is_counted_as_lost_unless_the_mode_is_full() {
    for (mode, operations) in [("2", 0), ("0", 4)] {
        on_each_adapter(|case| {
            case.env("PTI_COLLECTION_MODE", mode).ours(|p| {
                start_runtime(p);
                scenario("build_graph");
                let records = trace(p, PYTORCH, &["run_graph", "run_graph"]);
                let (whole_runs, own): (Vec<_>, Vec<_>) =
                    records.names().into_iter().partition(|name| *name == "[command list]");
                assert_eq!((own.len(), whole_runs.is_empty()), (operations, operations > 0));
                assert_eq!(p.lost(loss::BUILT_BEFORE_TRACING) > 0, operations == 0);
            });
        });
    }
}
