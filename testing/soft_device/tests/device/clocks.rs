//! Timestamps, against the ground truth.

use crate::*;
use std::ptr::null_mut;

fn sample(gpu: Gpu) -> (u64, u64) {
    let mut host = 0;
    let ticks = ze_get!(zeDeviceGetGlobalTimestamps(gpu.device.raw(), &mut host));
    (host, ticks)
}

fn timestamps(event: Event) -> ze_kernel_timestamp_result_t {
    ze_get!(zeEventQueryKernelTimestamp(event.raw()))
}

#[test]
fn ticks_follow_the_true_times_across_wraps_and_with_drift() {
    for (bits, ppm) in [(32, 5000), (36, -5000), (64, 0), (24, 0)] {
        let variables = [
            (settings::CLOCK_BITS, &*bits.to_string()),
            (settings::CLOCK_DRIFT_PPM, &ppm.to_string()),
            (settings::CLOCK_HZ, "12500000"),
            (settings::CLOCK_WRAP_AFTER_US, "30000"),
            (settings::KERNEL_NS, "40000000"),
        ];
        with(&variables, |gpu, device| {
            let (list, event) = (gpu.immediate_list(), gpu.event(EventKind::Timestamp));
            let (host, ticks) = sample(gpu);
            list.signalling(event).launch(gpu.kernel("Square"));
            event.wait();
            let (truth, global) = (device.take_ground_truth()[0], event.ticks());
            assert!(truth.end_ns - truth.start_ns >= 40_000_000);
            assert!(global.kernelEnd < 1 << 28, "the clock has wrapped by now");
            let mask = u64::MAX >> (64 - bits);
            for (ns, stamp) in
                [(truth.start_ns, global.kernelStart), (truth.end_ns, global.kernelEnd)]
            {
                let expected = (ns - host) as f64 / 80.0 * (1.0 + f64::from(ppm) / 1e6);
                let error = stamp.wrapping_sub(ticks).wrapping_sub(expected as u64).wrapping_add(1);
                assert!(stamp <= mask && error & mask <= 2, "{stamp} is off by {error}");
            }
            assert_eq!(gpu.device.properties().kernelTimestampValidBits, bits);
        });
    }
}

#[test]
fn the_sampled_clock_is_extended_past_a_wrap() {
    with(&[(settings::CLOCK_BITS, "20")], |gpu, _| {
        let mut last = sample(gpu).1;
        while last < 2 << 20 {
            std::thread::sleep(std::time::Duration::from_millis(1));
            let next = sample(gpu).1;
            assert!(next >= last);
            last = next;
        }
    });
}

#[test]
fn every_way_to_read_times_agrees() {
    with(&[(settings::PROFILE, "pvc")], |gpu, device| {
        for (gpu, packets) in [(gpu, 2), (gpu.on_sub_device(1), 1)] {
            let (list, event) = (gpu.immediate_list(), gpu.event(EventKind::MappedTimestamp));
            let (queried, written) = (gpu.host_memory(32), gpu.host_memory(8));
            list.signalling(event).launch(gpu.kernel("Square"));
            list.query_timestamps(queried, event);
            let (to, none) = (written.raw().cast(), null_mut());
            ze_ok!(zeCommandListAppendWriteGlobalTimestamp(list.raw(), to, none, 0, null_mut()));
            list.wait();

            let ze_kernel_timestamp_result_t { global, context } = timestamps(event);
            let all =
                [global.kernelStart, global.kernelEnd, context.kernelStart, context.kernelEnd];
            assert!(all[0] != all[1] && all[0] != all[2], "{all:?}");
            assert_eq!(queried.read(), all.map(u64::to_ne_bytes).as_flattened());
            let written = u64::from_ne_bytes(written.read().try_into().unwrap());
            assert!((written.wrapping_sub(global.kernelEnd) as i32) >= 0);

            let (event, handle, mut count) = (event.raw(), gpu.device.raw(), 0);
            ze_ok!(zeEventQueryTimestampsExp(event, handle, &mut count, null_mut()));
            assert_eq!(count, packets);
            let (mut ticks, mut host) = ([Default::default(); 2], [Default::default(); 2]);
            let mut results = ze_event_query_kernel_timestamps_results_ext_properties_t {
                pKernelTimestampsBuffer: ticks.as_mut_ptr(),
                pSynchronizedTimestampsBuffer: host.as_mut_ptr(),
                ..Default::default()
            };
            ze_ok!(zeEventQueryKernelTimestampsExt(event, handle, &mut count, &mut results));
            let truth = device.take_ground_truth()[0];
            assert_eq!(ticks[0].global.kernelEnd, global.kernelEnd);
            assert_eq!(
                (host[0].global.kernelEnd, truth.device),
                (truth.end_ns, gpu.device.handle())
            );
        }
    });
}

#[test]
fn a_reset_wipes_the_times() {
    with(&[], |gpu, _| {
        let event = gpu.event(EventKind::Timestamp);
        gpu.immediate_list().signalling(event).launch(gpu.kernel("Square"));
        event.wait();
        event.reset();
        assert_eq!(
            ze!(zeEventQueryKernelTimestamp(event.raw(), &mut Default::default())),
            ZE_RESULT_NOT_READY
        );
        event.signal();
        assert_eq!(event.ticks().kernelStart, event.ticks().kernelEnd);
    });
}

#[test]
fn under_traps_a_status_query_waits_for_a_timed_kernel() {
    with(&[TRAPS, ON_SYNC], |gpu, device| {
        let event = gpu.event(EventKind::Timestamp);
        gpu.immediate_list().signalling(event).launch(gpu.kernel("Square"));
        assert_eq!(event.wait_for(0), ZE_RESULT_NOT_READY);
        assert_eq!((event.status(), finished(device)), (ZE_RESULT_SUCCESS, vec!["Square"]));
    });
}
