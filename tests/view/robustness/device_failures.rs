//! A lost device, and work that never ends.

use super::checked_work;
use harness::prelude::*;

#[test]
fn the_device_is_lost_with_work_in_flight() {
    ours(|p| {
        let gpu = Gpu::open();
        let (list, queue, kernel) = (gpu.immediate_list(), gpu.queue(), gpu.kernel("Square"));
        p.begin();
        checked_work(gpu);
        p.device().pause();
        let regular = gpu.closed_list(|list| list.launch(kernel));
        list.launch(kernel);
        queue.execute(&[regular]);
        p.device().lose_device();
        assert_eq!(
            ze!(zeCommandListHostSynchronize(list.raw(), FOREVER)),
            ZE_RESULT_ERROR_DEVICE_LOST
        );
        assert_eq!(
            ze!(zeCommandQueueSynchronize(queue.raw(), FOREVER)),
            ZE_RESULT_ERROR_DEVICE_LOST
        );
        p.disable_all(view::OPERATIONS);
        list.destroy();
        queue.destroy();
        regular.destroy();
        assert_eq!((p.take().operations().len(), p.lost(loss::ALL)), (4, 2));
    });
}

#[test]
fn an_event_that_never_fires_blocks_nothing() {
    for profile in ["bmg", "traps"] {
        case().env(settings::PROFILE, profile).ours(|p| {
            let gpu = Gpu::open();
            let (never, kernel) = (gpu.gate(), gpu.kernel("Blocked"));
            p.begin();
            for kind in EventKind::ALL {
                gpu.immediate_list().after(never).signalling(gpu.event(kind)).launch(kernel);
            }
            let (queue, list) =
                (gpu.queue(), gpu.closed_list(|list| list.after(never).launch(kernel)));
            queue.execute(&[list]);
            // The driver blocks for five seconds in a status query of an unfinished timestamp event.
            for _ in 0..20 {
                p.disable_all(view::OPERATIONS);
                p.verify(0);
                p.enable_all(view::OPERATIONS);
            }
            assert_eq!(p.device().call_count("zeEventQueryStatus"), 0);
            checked_work(gpu.on_device(1));
            p.verify(4);
        });
    }
}
