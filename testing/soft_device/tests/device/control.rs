//! What a test can do to the device, and learn from it.

use crate::*;
use soft_device_control::LiveObjects;

#[test]
fn calls_are_counted_across_threads() {
    with(&[], |gpu, device| {
        let event = gpu.gate();
        std::thread::scope(|scope| {
            (0..40).for_each(|_| drop(scope.spawn(|| (0..500).for_each(|_| event.reset()))));
        });
        assert_eq!(device.call_count("zeEventHostReset"), 20_000);
        assert_eq!(
            ze!(zeDeviceReserveCacheExt(gpu.device.raw(), 0, 0)),
            ZE_RESULT_ERROR_UNSUPPORTED_FEATURE
        );
        assert_eq!(device.call_count("zeDeviceReserveCacheExt"), 1);
    });
}

#[test]
fn chosen_calls_fail_and_do_nothing() {
    with(&[(settings::FAIL, "zeEventHostSignal:1:0x7ffffffe")], |gpu, device| {
        let (event, error) = (gpu.gate(), ZE_RESULT_ERROR_UNKNOWN);
        assert_eq!(ze!(zeEventHostSignal(event.raw())), error);
        device.fail("zeEventQueryStatus", When::Nth(2), error);
        assert_eq!(
            [(); 3].map(|()| event.status()),
            [ZE_RESULT_NOT_READY, error, ZE_RESULT_NOT_READY]
        );
        device.fail("zeEventQueryStatus", When::Always, error);
        assert_eq!([(); 2].map(|()| event.status()), [error; 2]);
        assert_eq!((device.clear_failures(), event.status()), (4, ZE_RESULT_NOT_READY));
    });
}

#[test]
fn a_lost_device_wakes_its_waiters_and_lets_objects_go() {
    on_each_engine(|gpu, device| {
        let (list, gate) = (gpu.immediate_list(), gpu.gate());
        list.after(gate).launch(gpu.kernel("Never"));
        std::thread::scope(|scope| {
            let waiter = scope.spawn(|| ze!(zeCommandListHostSynchronize(list.raw(), FOREVER)));
            device.lose_device();
            assert_eq!(waiter.join().unwrap(), ZE_RESULT_ERROR_DEVICE_LOST);
        });
        assert_eq!(
            ze!(zeCommandListAppendSignalEvent(list.raw(), gate.raw())),
            ZE_RESULT_ERROR_DEVICE_LOST
        );
        gate.destroy();
        list.destroy();
        assert_eq!(device.take_ground_truth(), []);
    });
}

#[test]
fn nothing_runs_during_a_pause() {
    on_each_engine(|gpu, device| {
        let (list, event) = (gpu.immediate_list(), gpu.gate());
        device.pause();
        list.signalling(event).launch(gpu.kernel("Square"));
        assert_eq!((event.wait_for(2_000_000), device.wait_idle()), (ZE_RESULT_NOT_READY, false));
        let calls = device.call_counts();
        device.set_kernel_ns(3_000_000);
        device.resume();
        assert!(device.wait_idle());
        let [truth] = device.take_ground_truth()[..] else { panic!("one command ran") };
        assert!(truth.end_ns - truth.start_ns >= 3_000_000);
        assert_eq!((truth.signal_event, device.call_counts()), (event.handle(), calls));
    });
}

#[test]
fn objects_are_counted_and_their_handles_come_back() {
    with(&[], |gpu, device| {
        let idle = LiveObjects { contexts: 1, ..Default::default() };
        let (list, pool, memory) =
            (gpu.immediate_list(), gpu.event_pool(EventKind::Plain, 500), gpu.host_memory(8));
        let events: Vec<_> = (0..500).map(|index| pool.event(index)).collect();
        let busy = LiveObjects { lists: 1, event_pools: 1, events: 500, allocations: 1, ..idle };
        assert_eq!(device.live_objects(), busy);
        events[7].destroy();
        assert_eq!(pool.event(7), events[7]);
        host::on_new_thread(|| events.iter().for_each(|event| event.destroy()));
        let again = pool.event(0);
        list.destroy();
        assert_eq!(gpu.regular_list(0).raw(), list.raw());
        again.destroy();
        pool.destroy();
        list.destroy();
        gpu.free(memory);
        assert_eq!(device.live_objects(), idle);
    });
}

#[test]
fn the_old_profile_lacks_the_recent_features() {
    with(&[(settings::PROFILE, "old")], |gpu, _| {
        let list = gpu.immediate_list().raw();
        assert_ne!(ze!(zetDeviceEnableMetricsExp(gpu.device.raw())), ZE_RESULT_SUCCESS);
        assert!(calls::by_name(gpu, c"zeCommandListVisitExt").is_err());
        assert_ne!(
            ze!(zeCommandListBeginGraphCaptureExt(list, std::ptr::null())),
            ZE_RESULT_SUCCESS
        );
        assert_eq!(gpu.device.properties().kernelTimestampValidBits, 32);
    });
}
