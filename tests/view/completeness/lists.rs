//! Regular lists, however they are run.

use crate::devices::*;
use harness::prelude::*;

const VISITABLE: u32 = ZE_COMMAND_LIST_FLAG_IN_ORDER | ZE_COMMAND_LIST_FLAG_ENABLE_CMD_VISITING;

/// Three operations, which leave sevens in the memory that is returned.
fn three_operations(gpu: Gpu, list: List) -> Memory {
    let (device, host) = (gpu.device_memory(64), gpu.host_memory(64));
    host.write(&[0; 64]);
    list.launch(gpu.kernel("Square"));
    list.fill(device, &[7]);
    list.barrier();
    list.copy(host, device);
    list.close();
    host
}

#[test]
fn executed_many_times_with_and_without_waits() {
    for flags in [0, ZE_COMMAND_LIST_FLAG_IN_ORDER] {
        on_each_device(|p| {
            let gpu = Gpu::open();
            p.begin();
            let (queue, list) = (gpu.queue(), gpu.regular_list(flags));
            let result = three_operations(gpu, list);
            (0..20).for_each(|_| queue.run(list));
            p.verify(60);
            (0..20).for_each(|_| queue.execute(&[list]));
            queue.wait();
            p.verify_or_lost(60, loss::OVERWRITTEN);
            p.device().pause();
            queue.execute(&[list]);
            queue.execute(&[list, list]);
            p.device().resume();
            queue.wait();
            p.verify_or_lost(9, loss::OVERWRITTEN);
            assert_eq!(result.read(), [7; 64]);
        });
    }
}

#[test]
fn executed_on_several_queues_and_through_an_immediate_list() {
    on_each_device(|p| {
        let gpu = Gpu::open();
        p.begin();
        let (immediate, list, done) = (gpu.immediate_list(), gpu.regular_list(0), gpu.gate());
        three_operations(gpu, list);
        for queue in [gpu.queue(), gpu.queue()] {
            queue.execute(&[list]);
            assert!(p.device().wait_idle());
        }
        immediate.execute(list);
        assert!(p.device().wait_idle());
        immediate.execute_with_parameters(list);
        assert!(p.device().wait_idle());
        immediate.signalling(done).execute(list);
        done.wait();
        p.verify(15);
    });
}

#[test]
fn executed_twice_while_it_waits_for_the_host() {
    on_each_device(|p| {
        let gpu = Gpu::open();
        let (queue, gate, kernel) = (gpu.queue(), gpu.gate(), gpu.kernel("Square"));
        p.begin();
        let list = gpu.closed_list(|list| list.after(gate).launch(kernel));
        queue.execute(&[list]);
        queue.execute(&[list]);
        gate.signal();
        queue.wait();
        p.verify_or_lost(2, loss::OVERWRITTEN);
    });
}

#[test]
fn a_run_between_two_profiles_leaves_no_times_for_the_next() {
    case().env(settings::ENGINE, "on_sync").ours(|p| {
        let gpu = Gpu::open().on_copy_engine();
        let (queue, memory) = (gpu.queue(), gpu.device_memory(64));
        p.begin();
        let list = gpu.closed_list(|list| list.fill(memory, &[1]));
        p.disable_all(view::OPERATIONS);
        queue.run(list);
        p.begin();
        queue.execute(&[list]);
        p.verify(0);
        queue.wait();
        p.verify(1);
    });
}

#[test]
fn a_list_that_resets_its_own_events() {
    for kind in [EventKind::Plain, EventKind::Timestamp] {
        on_each_device(|p| {
            let gpu = Gpu::open();
            let (queue, event, kernel) = (gpu.queue(), gpu.event(kind), gpu.kernel("Square"));
            p.begin();
            let list = gpu.regular_list(0).build(|list| {
                list.signalling(event).launch(kernel);
                list.after(event).launch(kernel);
                list.barrier();
                list.reset_event(event);
            });
            (0..3).for_each(|_| queue.run(list));
            assert_eq!(event.status(), ZE_RESULT_NOT_READY);
            p.verify(6);
        });
    }
}

#[test]
fn a_list_from_one_profile_runs_between_and_in_the_next() {
    on_each_device(|p| {
        let gpu = Gpu::open();
        p.begin();
        let (queue, list) = (gpu.queue(), gpu.regular_list(0));
        let result = three_operations(gpu, list);
        p.disable_all(view::OPERATIONS);
        queue.run(list);
        assert_eq!((result.read(), p.take().0), (vec![7; 64], vec![]));
        p.begin();
        queue.run(list);
        p.verify(3);
    });
}

#[test]
fn a_synchronous_immediate_list() {
    on_each_device(|p| {
        let gpu = Gpu::open();
        let (list, event) =
            (gpu.immediate_list_with(0, ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS), gpu.gate());
        p.begin();
        list.signalling(event).launch(gpu.kernel("Square"));
        assert_eq!(event.status(), ZE_RESULT_SUCCESS);
        p.verify(1);
    });
}

#[test]
fn a_visitable_list_built_before_tracing() {
    on(copying_old_work(each_device()), |p| {
        let gpu = Gpu::open();
        let (queue, list, done) = (gpu.queue(), gpu.regular_list(VISITABLE), gpu.gate());
        list.signalling(done).launch(gpu.kernel("First"));
        let result = three_operations(gpu, list);
        p.begin();
        queue.run(list);
        assert_eq!((done.status(), result.read()), (ZE_RESULT_SUCCESS, vec![7; 64]));
        done.reset();
        let immediate = gpu.immediate_list();
        immediate.execute(list);
        immediate.wait();
        p.verify(8);

        list.reset();
        queue.run(list.build(|list| list.launch(gpu.kernel("Rebuilt"))));
        assert_eq!(p.verify(1).names(), ["Rebuilt"]);
    });
}

#[test]
fn a_list_begun_before_tracing_is_whole_or_counted() {
    for (flags, recorded, doubts) in [(VISITABLE, 2, 0), (0, 1, 1)] {
        case().env("PTIX_COPY_OLD_WORK", "1").ours(|p| {
            let gpu = Gpu::open();
            let (list, kernel) = (gpu.regular_list(flags), gpu.kernel("Square"));
            list.launch(kernel);
            p.begin();
            gpu.queue().run(list.build(|list| list.launch(kernel)));
            assert_eq!(
                (p.take().operations().len(), p.lost(loss::LIST_SEEN_IN_PART)),
                (recorded, doubts)
            );
        });
    }
}

#[test]
fn any_other_old_list_is_a_loss_with_a_remedy_that_works() {
    let program = |p: &Probe| {
        p.start(&[]);
        let gpu = Gpu::open();
        let (queue, list) = (gpu.queue(), gpu.regular_list(0));
        let result = three_operations(gpu, list);
        p.begin();
        queue.run(list);
        queue.run(list);
        assert_eq!(result.read(), [7; 64]);
    };
    ours(|p| {
        program(p);
        assert_eq!(p.take().names(), ["[command list]"; 2]);
        assert_eq!(p.losses(), [(loss::BUILT_BEFORE_TRACING, 2)]);
        let explanation = p.value_name("ptixLossReasonToString", loss::BUILT_BEFORE_TRACING);
        assert!(explanation.contains("PTI_COLLECTION_MODE=0"), "{explanation}");
    });
    case().env("PTI_COLLECTION_MODE", "0").ours(|p| {
        program(p);
        p.verify(6);
    });
}

#[test]
fn a_visitable_list_built_between_two_profiles() {
    for mode in ["1", "2"] {
        case().env("PTI_COLLECTION_MODE", mode).env("PTIX_COPY_OLD_WORK", "1").ours(|p| {
            let gpu = Gpu::open();
            p.begin();
            // This list holds events of the library's, which keeps its hooks in place.
            three_operations(gpu, gpu.regular_list(0));
            p.disable_all(view::OPERATIONS);
            let list = gpu.regular_list(VISITABLE);
            three_operations(gpu, list);
            p.begin();
            gpu.queue().run(list);
            p.verify(3);
        });
    }
}
