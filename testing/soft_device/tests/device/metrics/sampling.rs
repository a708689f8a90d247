//! Enabling, streamers and queries.

use super::*;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

/// More reports than any of these tests is slow enough to make.
const ROOMY: u32 = 20_000;

#[test]
fn streams_and_queries_count_what_ran() {
    for (profile, tiles) in [("bmg", 1), ("pvc", 2), ("old", 1)] {
        with(
            &[ON, (settings::PROFILE, profile), (settings::KERNEL_NS, "3000000")],
            |gpu, device| {
                let group = active(gpu, "ComputeBasic", TIME);
                let (streamer, _) = stream(gpu, group, ROOMY, None).unwrap();
                run_work(gpu, gpu.immediate_list());
                assert!(device.sample_ahead(MILLISECOND.into()));
                let sampled = rows(group, &read(streamer).0);
                assert_eq!(sampled.len(), tiles);
                assert!(sampled.concat().iter().all(|row| row["GpuTime"] == MILLISECOND.into()));
                assert_counts_the_work(&sampled, device);
                ze_ok!(zetMetricStreamerClose(streamer));

                let group = active(gpu, "ComputeBasic", EVENT);
                assert_counts_the_work(&rows(group, &measure(gpu, group)), device);
                activate(gpu, &[]);
                assert_eq!(rows(group, &measure(gpu, group))[0][0]["ReportLost"], 1.0);
            },
        );
    }
}

#[test]
fn a_tile_counts_its_own_work_and_reads_of_tiles_cannot_be_joined() {
    with(&[ON, TILES], |gpu, device| {
        let group = active(gpu, "ComputeBasic", TIME);
        let (streamer, _) = stream(gpu, group, ROOMY, None).unwrap();
        run_work(gpu, gpu.on_sub_device(1).immediate_list());
        assert!(device.sample_ahead(MILLISECOND.into()));
        let raw = read(streamer).0;
        let tiles = rows(group, &raw);
        assert_eq!(total(&tiles[0], "GpuBusyTime"), 0.0);
        assert_counts_the_work(&tiles[1..], device);

        let single = ze!(zetMetricGroupCalculateMetricValues(
            group,
            VALUES,
            raw.len(),
            raw.as_ptr(),
            &mut 0,
            null_mut()
        ));
        assert_eq!(single, ZE_RESULT_ERROR_INVALID_ARGUMENT);
        let raw = raw.repeat(2);
        let joined = ze!(zetMetricGroupCalculateMultipleMetricValuesExp(
            group,
            VALUES,
            raw.len(),
            raw.as_ptr(),
            &mut 0,
            &mut 0,
            null_mut(),
            null_mut()
        ));
        assert_eq!(joined, ZE_RESULT_ERROR_INVALID_SIZE);
    });
}

#[test]
fn refusals_have_the_codes_of_intels_driver() {
    with(&[], |gpu, _| {
        let handle = gpu.device.raw();
        assert_eq!(
            ze!(zetMetricGroupGet(handle, &mut 0, null_mut())),
            ZE_RESULT_ERROR_DEPENDENCY_UNAVAILABLE
        );
        assert_eq!(activate(gpu, &[]), ZE_RESULT_ERROR_UNINITIALIZED);
        ze_ok!(zetDeviceEnableMetricsExp(handle));
        let [timed, queried] = [TIME, EVENT].map(|sampling| group(gpu, "ComputeBasic", sampling));
        let refusal = |group| stream(gpu, group, 1, None).unwrap_err();
        assert_eq!(refusal(queried), ZE_RESULT_ERROR_INVALID_ARGUMENT);
        activate(gpu, &[timed, queried]);
        assert_eq!(refusal(timed), ZE_RESULT_NOT_READY);
        activate(gpu, &[timed]);
        let pool = query_pool(gpu, queried).unwrap();
        assert_eq!(
            ze!(zetMetricQueryCreate(pool, 1, &mut null_mut())),
            ZE_RESULT_ERROR_INVALID_ARGUMENT
        );
        assert_eq!(refusal(timed), ZE_RESULT_ERROR_NOT_AVAILABLE);
        ze_ok!(zetMetricQueryPoolDestroy(pool));
        let (streamer, _) = stream(gpu, timed, 1, None).unwrap();
        assert_eq!(refusal(timed), ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE);
        assert_eq!(query_pool(gpu, queried), Err(ZE_RESULT_ERROR_NOT_AVAILABLE));
        ze_ok!(zetMetricStreamerClose(streamer));
        assert_eq!(ze!(zetDeviceDisableMetricsExp(handle)), ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE);
        activate(gpu, &[]);
        ze_ok!(zetDeviceDisableMetricsExp(handle));
        assert_eq!(activate(gpu, &[timed]), ZE_RESULT_ERROR_UNINITIALIZED);
    });
}

#[test]
fn without_permission_metrics_do_not_start() {
    let denied = (settings::METRICS, "no_permission");
    with(&[denied], |gpu, _| {
        assert_eq!(
            ze!(zetDeviceEnableMetricsExp(gpu.device.raw())),
            ZE_RESULT_ERROR_DEPENDENCY_UNAVAILABLE
        );
    });
    child::pass(&empty_kernels(), &[denied, ON], || assert_ne!(ze!(zeInit(0)), ZE_RESULT_SUCCESS));
}

#[test]
fn the_timer_notifies_and_a_full_buffer_overflows() {
    with(&[ON], |gpu, _| {
        let (group, event) = (active(gpu, "ComputeBasic", TIME), gpu.gate());
        let (streamer, _) = stream(gpu, group, 5, Some(event)).unwrap();
        event.wait();
        std::thread::sleep(std::time::Duration::from_millis(10));
        let (raw, result) = read(streamer);
        assert_eq!((raw.len(), result), (10 * 576, ZE_RESULT_WARNING_DROPPED_DATA));
        assert_eq!(rows(group, &raw)[0].len(), 9);
        event.reset();
        event.wait();
        assert_eq!(rows(group, &read(streamer).0)[0][0]["OverrunOccured"], 1.0);
    });
}

#[test]
fn sampling_ahead_keeps_pace_with_the_reader() {
    with(&[ON], |gpu, device| {
        let group = active(gpu, "MemoryProfile", TIME);
        let (streamer, _) = stream(gpu, group, ROOMY, None).unwrap();
        let (finished, mut reports) = (AtomicBool::new(false), 0);
        std::thread::scope(|scope| {
            scope.spawn(|| {
                finished.store(device.sample_ahead(100_000 * u64::from(MILLISECOND)), SeqCst)
            });
            while reports < 100_000 || !finished.load(SeqCst) {
                let (raw, result) = read(streamer);
                assert_eq!(result, ZE_RESULT_SUCCESS);
                reports += raw.len() / 576;
            }
        });
    });
}

#[test]
fn stall_samples_lie_in_the_kernel_and_follow_its_time() {
    with(&[ON, (settings::KERNEL_NS, "5000000")], |gpu, device| {
        let group = active(gpu, "EuStallSampling", TIME);
        let (streamer, period) = stream(gpu, group, ROOMY, None).unwrap();
        assert_eq!(u64::from(period), 7 * 251 * 1_000_000_000 / 19_200_000);
        let (kernel, list, mut base) = (gpu.kernel("Square"), gpu.immediate_list(), 0u64);
        let address = calls::by_name(gpu, c"zexKernelGetBaseAddress").unwrap();
        // SAFETY: this is the function's signature.
        let address: extern "C" fn(ze_kernel_handle_t, &mut u64) -> ze_result_t =
            unsafe { std::mem::transmute(address) };
        assert_eq!(address(kernel.raw(), &mut base), ZE_RESULT_SUCCESS);
        list.launch(kernel);
        list.wait();

        let (found, ran) = (rows(group, &read(streamer).0).concat(), device.take_ground_truth()[0]);
        let offsets: Vec<_> = found.iter().map(|row| row["IP"] as u32 * 8 - base as u32).collect();
        assert_eq!(offsets, [0x30, 0x10, 0, 0x20]);
        let samples: f64 =
            ["Active", "SendStall", "SbidStall"].map(|name| total(&found, name)).iter().sum();
        assert_eq!(samples as u64, (ran.end_ns - ran.start_ns) / u64::from(period));

        device.overflow_metrics();
        list.launch(kernel);
        list.wait();
        assert_eq!(read(streamer), (vec![], ZE_RESULT_WARNING_DROPPED_DATA));
        assert!(!read(streamer).0.is_empty());
    });
}
