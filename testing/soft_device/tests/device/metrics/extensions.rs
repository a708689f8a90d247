//! The experimental extensions, and Sysman.

use super::*;

const TRACE: u32 = ZET_METRIC_GROUP_SAMPLING_TYPE_FLAG_EXP_TRACER_BASED;

#[test]
fn a_marker_ends_a_row_on_the_metric_clock() {
    with(&[ON], |gpu, _| {
        let (group, list) = (active(gpu, "ComputeBasic", TIME), gpu.immediate_list());
        let metric_ns = || {
            let ticks: u64 = ze_get!(zetMetricGroupGetGlobalTimestampsExp(group, 1, &mut 0));
            ticks as f64 * 1e9 / 19.2e6
        };
        let before = metric_ns();
        let (streamer, _) = stream(gpu, group, 20_000, None).unwrap();
        ze_ok!(zetCommandListAppendMarkerExp(list.raw(), group, 42));
        list.wait();
        let mut marked = rows(group, &read(streamer).0).concat();
        marked.retain(|row| row["StreamMarker"] == 42.0);
        assert_eq!(marked.len(), 1);
        assert!((before - 1.0..metric_ns()).contains(&marked[0]["QueryBeginTime"]));
    });
}

#[test]
fn stalls_share_a_pass_with_one_group_of_counters() {
    with(&[ON], |gpu, _| {
        let given =
            ["ComputeBasic", "MemoryProfile", "EuStallSampling"].map(|name| group(gpu, name, TIME));
        let (mut groups, mut sizes, mut sets) = (given, [0; 2], 0);
        for sizes in [null_mut(), sizes.as_mut_ptr()] {
            ze_ok!(zetDeviceGetConcurrentMetricGroupsExp(
                gpu.device.raw(),
                3,
                groups.as_mut_ptr(),
                sizes,
                &mut sets
            ));
        }
        assert_eq!((groups, sizes), ([given[0], given[2], given[1]], [2, 1]));
    });
}

#[test]
fn a_programmed_metric_is_its_quantity_times_its_parameters() {
    with(&[ON], |gpu, device| {
        let work_groups = listed!(zetMetricProgrammableGetExp(gpu.device.raw()))[1];
        let create = |factors: [u64; 3]| {
            let mut values = factors.map(|ui64| zet_metric_programmable_param_value_exp_t {
                value: zet_value_t { ui64 },
            });
            let (mut metric, name) = (null_mut(), c"Scaled".as_ptr());
            let result = ze!(zetMetricCreateFromProgrammableExp2(
                work_groups,
                3,
                values.as_mut_ptr(),
                name,
                name,
                &mut 1,
                &mut metric
            ));
            (metric, result)
        };
        assert_eq!(create([3, 1, 1001]).1, ZE_RESULT_ERROR_INVALID_ARGUMENT);
        let (mut metric, name) = (create([3, 1, 10]).0, c"Mine".as_ptr());
        let groups = listed!(zetDeviceCreateMetricGroupsFromMetricsExp(
            gpu.device.raw(),
            1,
            &mut metric,
            name,
            name
        ));
        activate(gpu, &groups[1..]);
        assert_eq!(total(&rows(groups[1], &measure(gpu, groups[1]))[0], "Scaled"), 105.0 * 30.0);
        assert_eq!(ze!(zetMetricDestroyExp(metric)), ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE);
        activate(gpu, &[]);
        groups.into_iter().for_each(|group| ze_ok!(zetMetricGroupDestroyExp(group)));
        ze_ok!(zetMetricDestroyExp(metric));
        assert_eq!(
            (device.live_objects().custom_groups, device.live_objects().custom_metrics),
            (0, 0)
        );
    });
}

#[test]
fn exported_data_gives_the_same_rows_unless_the_driver_is_todays() {
    for level in ["full", "today"] {
        with(&[ON, TILES, (settings::METRICS, level)], |gpu, _| {
            let group = active(gpu, "ComputeBasic", EVENT);
            let raw = measure(gpu, group);
            let data: Vec<u8> =
                listed!(zetMetricGroupGetExportDataExp(group, raw.as_ptr(), raw.len()));
            let calculate = |sets, total, counts, values| {
                let desc = &mut Default::default();
                ze!(zetMetricGroupCalculateMetricExportDataExp(
                    gpu.driver(),
                    VALUES,
                    data.len(),
                    data.as_ptr(),
                    desc,
                    sets,
                    total,
                    counts,
                    values
                ))
            };
            if level == "today" {
                assert_eq!(
                    calculate(&mut 0, &mut 0, null_mut(), null_mut()),
                    ZE_RESULT_ERROR_UNSUPPORTED_FEATURE
                );
                assert_eq!(listed!(zetMetricGroupGet(gpu.device.raw())).len(), 5);
            } else {
                let later = rows_by(group, |a, b, c, d| {
                    assert_eq!(calculate(a, b, c, d), ZE_RESULT_SUCCESS)
                });
                assert_eq!(later, rows(group, &raw));
            }
        });
    }
}

#[test]
fn exported_memory_can_be_imported_and_holds_the_totals() {
    with(&[ON], |gpu, _| {
        let group = active(gpu, "ExportedCounters", TIME);
        let mut buffer = zet_export_dma_buf_exp_properties_t {
            stype: ZET_STRUCTURE_TYPE_EXPORT_DMA_EXP_PROPERTIES,
            ..Default::default()
        };
        let mut properties =
            zet_metric_group_properties_t { pNext: (&raw mut buffer).cast(), ..Default::default() };
        ze_ok!(zetMetricGroupGetProperties(group, &mut properties));
        let import = ze_external_memory_import_fd_t {
            stype: ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_FD,
            flags: ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF,
            fd: buffer.fd,
            ..Default::default()
        };
        let desc =
            ze_device_mem_alloc_desc_t { pNext: (&raw const import).cast(), ..Default::default() };
        let memory: *mut std::ffi::c_void =
            ze_get!(zeMemAllocDevice(gpu.context.raw(), &desc, buffer.size, 0, gpu.device.raw()));
        run_work(gpu, gpu.immediate_list());
        // SAFETY: the software device's memory is the host's.
        assert_eq!(unsafe { memory.cast::<[u64; 5]>().read() }[1..], [1, 105, 1001, 2002]);
        ze_ok!(zeMemFree(gpu.context.raw(), memory));
    });
}

#[test]
fn the_tracer_gives_each_kernels_start_and_end_with_its_tile() {
    with(&[ON, TILES], |gpu, _| {
        let (mut group, desc) = (active(gpu, "KernelTrace", TRACE), &mut Default::default());
        let tracer = ze_get!(zetMetricTracerCreateExp(
            gpu.context.raw(),
            gpu.device.raw(),
            1,
            &mut group,
            desc,
            null_mut()
        ));
        let list = gpu.on_sub_device(1).immediate_list();
        run_work(gpu, list);
        ze_ok!(zetMetricTracerEnableExp(tracer, 1));
        run_work(gpu, list);
        ze_ok!(zetMetricTracerDisableExp(tracer, 1));
        let mut raw: Vec<u8> = listed!(zetMetricTracerReadDataExp(tracer));
        assert_eq!(
            ze!(zetMetricTracerReadDataExp(tracer, &mut 0, null_mut())),
            ZE_RESULT_NOT_READY
        );

        let decoder = ze_get!(zetMetricDecoderCreateExp(tracer));
        let mut metrics = listed!(zetMetricDecoderGetDecodableMetricsExp(decoder));
        metrics.reverse();
        let mut counts = [0; 2];
        let entries: Vec<zet_metric_entry_exp_t> = listed!(zetMetricTracerDecodeExp(
            decoder,
            &mut raw.len(),
            raw.as_mut_ptr(),
            2,
            metrics.as_mut_ptr(),
            &mut 2,
            counts.as_mut_ptr()
        ));
        // SAFETY: both metrics are 64-bit.
        let facts = entries
            .iter()
            .map(|entry| (entry.metricIndex, entry.subdeviceId, unsafe { entry.value.ui64 }));
        assert_eq!((facts.collect(), counts), (vec![(1, 1, 105), (0, 1, 105)], [0, 2]));
    });
}

#[test]
fn engines_are_busy_for_the_function_whose_queue_ran() {
    for level in ["full", "today"] {
        with(&[(settings::METRICS, level), (settings::KERNEL_NS, "2000000")], |gpu, control| {
            ze_ok!(zesInit(0));
            let (driver, uuid, mut device) =
                (listed!(zesDriverGet())[0], zes_uuid_t { id: gpu.device.uuid() }, null_mut());
            ze_ok!(zesDriverGetDeviceByUuidExp(driver, uuid, &mut device, &mut 0, &mut 0));
            let compute = listed!(zesDeviceEnumEngineGroups(device))[1];
            run_work(gpu, gpu.on_engine_index(2).immediate_list());
            let kernel = control.take_ground_truth()[0];
            let busy = (kernel.end_ns - kernel.start_ns) / 1000;

            let whole: zes_engine_stats_t = ze_get!(zesEngineGetActivity(compute));
            let of_function = |function| {
                let engines: Vec<zes_vf_util_engine_exp2_t> =
                    listed!(zesVFManagementGetVFEngineUtilizationExp2(function));
                engines[1].activeCounterValue
            };
            let functions = listed!(zesDeviceEnumEnabledVFExp(device)).into_iter().map(of_function);
            assert_eq!((whole.activeTime, functions.collect()), (busy, vec![0, busy]));
            if level == "today" {
                assert_eq!(
                    ze!(zesEngineGetActivityExt(compute, &mut 0, null_mut())),
                    ZE_RESULT_ERROR_UNSUPPORTED_FEATURE
                );
            } else {
                let all: Vec<zes_engine_stats_t> = listed!(zesEngineGetActivityExt(compute));
                assert_eq!(
                    all.iter().map(|stats| stats.activeTime).collect::<Vec<_>>(),
                    [busy, 0, busy]
                );
            }
        });
    }
}
