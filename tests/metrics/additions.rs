//! `ptix_metrics.h`, on a driver with the whole specification and on one with what Intel's has.

use crate::client::*;
use crate::scope::Scope;

/// `body` is told whether the driver has the whole specification.
fn on_both_drivers(profile: &str, body: impl Fn(&Probe, bool)) {
    for driver in ["full", "today"] {
        case()
            .env(settings::PROFILE, profile)
            .env(settings::METRICS, driver)
            .ours(|p| body(p, driver == "full"));
    }
}

#[track_caller]
fn assert_lacking(p: &Probe, result: u32, what: &str) {
    assert!(result == 2 && last_error(p).contains(what), "{result}: {}", last_error(p));
}

#[test]
fn the_capabilities_are_the_drivers() {
    use ptix_metrics_capability::*;
    on_both_drivers("bmg", |p, full| {
        let mut bits = 0u32;
        ok!(p, ptixMetricsGetCapabilities(open(p).1, &mut bits));
        let conditions = [
            (PTIX_METRICS_CAN_TRACE, full),
            (PTIX_METRICS_CAN_CALCULATE_EXPORTED, full),
            (PTIX_METRICS_CAN_EXPORT_MEMORY, full && cfg!(unix)),
            (PTIX_METRICS_CAN_MARK, loader().zetCommandListAppendMarkerExp.is_some()),
            (PTIX_METRICS_CAN_ENABLE_AT_RUN_TIME, loader().zetDeviceEnableMetricsExp.is_some()),
        ];
        let lacking = conditions.map(|(bit, holds)| if holds { 0 } else { bit as u32 });
        assert_eq!(0x7ff - bits, lacking.iter().sum::<u32>());
    });
}

#[test]
fn what_an_old_driver_lacks_is_named() {
    case().env(settings::PROFILE, "old").env("ZET_ENABLE_METRICS", "1").ours(|p| {
        let (gpu, device) = open(p);
        let group = Group::basic(p, device);
        assert_lacking(
            p,
            pti!(p, ptixMetricsPlanPasses(device, &mut [group.handle], 1, NULL, &mut 0u32)),
            "several metric groups",
        );
        assert_lacking(
            p,
            pti!(p, ptixMetricsAppendMarker(gpu.immediate_list().raw(), group.handle, 1)),
            "markers",
        );
        p.device().fail(
            "zetMetricProgrammableGetExp",
            When::Always,
            ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
        );
        assert_lacking(
            p,
            pti!(p, ptixMetricsGetProgrammables(device, NULL, &mut 0u32)),
            "programmable",
        );
        for function in [
            "zetMetricGroupGetGlobalTimestampsExp",
            "zetMetricGroupCalculateMultipleMetricValuesExp",
            "zetMetricGroupGetExportDataExp",
        ] {
            p.device().fail(function, When::Always, ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
        }
        group.start(p);
        run(gpu, "Square", &[4]);
        group.stop(p);
        assert_eq!(group.work_groups(&group.values(p)), 4);
        assert_lacking(
            p,
            pti!(p, ptixMetricsToViewTime(device, group.handle, 1, &mut 0u64)),
            "global timestamps",
        );
        assert_lacking(
            p,
            pti!(p, ptixMetricsExport(device, group.handle, NULL, &mut 0usize)),
            "export",
        );
    });
}

#[test]
fn rows_of_each_tile_can_be_read_while_running() {
    on_both_drivers("pvc", |p, _| {
        let (gpu, device) = open(p);
        let group = Group::basic(p, device);
        group.start(p);
        for (tile, size) in [(1, 30), (0, 7)] {
            run(gpu.on_sub_device(tile), "Square", &[size]);
            assert!(p.device().sample_ahead(2 * MILLISECOND));
            let (rows, values) = group.read(p);
            let counts = rows.iter().zip(group.column(&values, "GPGPU_THREADGROUP_COUNT"));
            let seen: Vec<_> = counts
                .filter(|(_, count)| *count > 0)
                .map(|(row, count)| (row._tile, count))
                .collect();
            assert_eq!(seen, [(tile as u32, size.into())]);
        }
    });
}

#[test]
fn samples_lie_on_the_timeline_of_kernel_records() {
    for profile in ["bmg", "pvc"] {
        on_both_drivers(profile, |p, _| {
            let (gpu, device) = open(p);
            p.start(&[view::KERNEL]);
            let group = Group::basic(p, device);
            group.start(p);
            run(gpu, "Square", &[8]);
            std::thread::sleep(std::time::Duration::from_millis(3));
            ok!(p, ptiMetricsStopCollection(device));
            let (end, (rows, values)) = (p.take().operations()[0].end, group.read(p));
            let at = group
                .column(&values, "GPGPU_THREADGROUP_COUNT")
                .iter()
                .position(|&count| count > 0)
                .unwrap();
            let time = rows[at]._view_timestamp;
            assert!(time.abs_diff(end) < MILLISECOND + 50_000, "{time} {end}");
            let mut converted = 0u64;
            ok!(
                p,
                ptixMetricsToViewTime(
                    device,
                    group.handle,
                    group.column(&values, "QueryBeginTime")[at],
                    &mut converted
                )
            );
            assert!(converted.abs_diff(time) < 50_000);
        });
    }
}

#[test]
fn a_plan_puts_counters_and_stalls_into_one_run() {
    compare(|p| {
        let device = open(p).1;
        let mut both = ["ComputeBasic", "EuStallSampling"]
            .map(|name| Group::find(p, device, name, TIME_BASED).parameters());
        assert_eq!(
            pti!(p, ptiMetricsConfigureCollection(device, &mut both, 2)),
            p.either(Difference::MoreGroups, 0, 2)
        );
        assert_eq!(
            Group::find(p, device, "KernelTrace", TRACE_BASED).configure(p),
            p.either(Difference::MoreGroups, 0, 50)
        );
    });
    on_both_drivers("bmg", |p, _| {
        let (gpu, device) = open(p);
        let [basic, memory, stalls] = ["ComputeBasic", "MemoryProfile", "EuStallSampling"]
            .map(|name| Group::find(p, device, name, TIME_BASED));
        let (mut passes, mut count) = ([9u32; 3], 0u32);
        ok!(
            p,
            ptixMetricsPlanPasses(
                device,
                &mut [basic.handle, memory.handle, stalls.handle],
                3,
                &mut passes,
                &mut count
            )
        );
        assert_eq!((count, passes), (2, [0, 1, 0]));
        assert_eq!(
            pti!(
                p,
                ptiMetricsConfigureCollection(
                    device,
                    &mut [basic.parameters(), memory.parameters()],
                    2
                )
            ),
            105
        );
        ok!(
            p,
            ptiMetricsConfigureCollection(
                device,
                &mut [basic.parameters(), stalls.parameters()],
                2
            )
        );
        ok!(p, ptiMetricsStartCollection(device));
        p.device().set_kernel_ns(10 * MILLISECOND);
        run(gpu, "Square", &[6]);
        basic.stop(p);
        assert_eq!(basic.work_groups(&basic.values(p)), 6);
        assert!(stalls.column(&stalls.values(p), "Active").iter().sum::<u64>() > 0);
        assert_nothing_is_left(p);
    });
}

#[test]
fn programmable_metrics_work_in_the_ordinary_calls() {
    on_both_drivers("bmg", |p, _| {
        let (gpu, device) = open(p);
        let all = list!(p, ptixMetricsGetProgrammables(device) -> ptix_metrics_programmable);
        let mut choices = std::collections::BTreeMap::new();
        for handle in all.iter().map(|one| one._handle) {
            for (index, parameter) in
                list!(p, ptixMetricsGetParameters(device, handle) -> ptix_metrics_parameter)
                    .iter()
                    .enumerate()
            {
                let [least, most, _] =
                    *list!(p, ptixMetricsGetParameterChoices(device, handle, index) -> [u64; 3])
                        .last()
                        .unwrap();
                choices.insert(parameter._choice_type, (least, most));
            }
        }
        let single = [2, 8, 0.5f32.to_bits().into(), 0.25f64.to_bits(), 1, 3, 1000]
            .map(|value| (value, value));
        assert_eq!(
            choices.into_values().collect::<Vec<_>>(),
            [&single[..], &[(1, 1000), (0, 100f64.to_bits())]].concat()
        );

        let programmable = all.iter().find(|one| text(one._name) == "WorkGroups").unwrap()._handle;
        let mut made = [blank::<pti_metrics_group_properties_t>(); 2];
        let mut create = |values: [u64; 3], mut room: u32| {
            let mut request = ptix_metrics_request {
                _programmable: programmable,
                _name: c"Mine".as_ptr(),
                _values: values.as_ptr().cast(),
            };
            (
                pti!(
                    p,
                    ptixMetricsCreateGroups(
                        device,
                        c"Own".as_ptr(),
                        &mut request,
                        1,
                        &mut made,
                        &mut room
                    )
                ),
                room,
            )
        };
        assert_eq!([create([3, 1, 1001], 2), create([3, 1, 7], 1)], [(3, 2); 2]);
        assert_nothing_is_left(p);
        assert_eq!(create([3, 1, 7], 2), (0, 2));
        let timed =
            Group::of(p, device, made.iter().find(|group| group._type == TIME_BASED).unwrap());
        timed.start(p);
        run(gpu, "Square", &[2]);
        assert_eq!(pti!(p, ptixMetricsDestroyGroup(timed.handle)), 101);
        timed.stop(p);
        assert_eq!(
            timed.column(&timed.values(p), "Mine").into_iter().map(f64::from_bits).sum::<f64>(),
            42.0
        );
        let scope = Scope::start(p, &[c"Mine"]);
        run(gpu, "Square", &[5]);
        assert_eq!(scope.stop()[0].values, [105f64.to_bits()]);
        scope.disable();
        made.iter().for_each(|group| ok!(p, ptixMetricsDestroyGroup(group._handle)));
        let basic = Group::basic(p, device);
        assert_eq!((basic.configure(p), pti!(p, ptixMetricsDestroyGroup(basic.handle))), (0, 3));
        assert_nothing_is_left(p);
    });
}

#[test]
fn the_tracer_gives_timed_events_with_their_tile() {
    on_both_drivers("pvc", |p, full| {
        let (gpu, device) = open(p);
        if !full {
            return assert_lacking(
                p,
                pti!(p, ptixMetricsGetTraceEntries(device, NULL, &mut 0u32)),
                "tracer",
            );
        }
        p.start(&[view::KERNEL]);
        let group = Group::find(p, device, "KernelTrace", TRACE_BASED);
        group.start(p);
        run(gpu.on_sub_device(1), "Square", &[12]);
        let (entries, records) =
            (list!(p, ptixMetricsGetTraceEntries(device) -> ptix_metrics_trace_entry), p.take());
        let kernel = records.operations()[0];
        assert_eq!(entries.len(), 2);
        for (entry, (name, time)) in
            entries.iter().zip([("KernelStart", kernel.start), ("KernelEnd", kernel.end)])
        {
            // SAFETY: all of a value's bytes are set.
            let value = unsafe { entry._value.ui64 };
            assert_eq!(
                (text(entry._name), entry._on_tile, entry._tile, value),
                (name.into(), 1, 1, 12)
            );
            assert!(
                entry._view_timestamp.abs_diff(time) < 50_000,
                "{} {time}",
                entry._view_timestamp
            );
        }
        run(gpu.on_sub_device(0), "Square", &[20]);
        group.stop(p);
        let [starts, _, from, to, ..] = group.values(p)[..] else { panic!("there is no window") };
        assert_eq!((starts, to - from), (20, 10 * MILLISECOND));
        assert_nothing_is_left(p);
    });
}

#[test]
fn exported_data_gives_the_same_values_later() {
    for profile in ["bmg", "pvc"] {
        on_both_drivers(profile, |p, full| {
            let (gpu, device) = open(p);
            let group = Group::basic(p, device);
            group.start(p);
            run(gpu, "Square", &[21]);
            group.stop(p);
            let data = list!(p, ptixMetricsExport(device, group.handle) -> u8);
            let (rows, live) = group.read(p);
            ok!(p, ptiMetricsDisable(NULL));
            let (mut later_rows, mut later) =
                (vec![blank::<ptix_metrics_row>(); rows.len()], vec![0u64; live.len()]);
            let (mut width, mut count) = (0u32, rows.len() as u32);
            let mut calculate = |size: usize| {
                pti!(
                    p,
                    ptixMetricsCalculateExported(
                        data.as_ptr(),
                        size,
                        &mut width,
                        later_rows.as_mut_ptr(),
                        later.as_mut_ptr(),
                        &mut count
                    )
                )
            };
            if !full {
                return assert_lacking(p, calculate(data.len()), "calculation of exported data");
            }
            assert_eq!(
                [calculate(20), calculate(data.len() - 1), calculate(data.len())],
                [3, 3, 0]
            );
            assert_eq!(
                (width as usize, count as usize, group.work_groups(&later)),
                (group.metrics.len(), rows.len(), 21)
            );
            assert_eq!(group.column(&later, "GpuBusyTime"), group.column(&live, "GpuBusyTime"));
        });
    }
}

#[cfg(unix)]
#[test]
fn exported_memory_shows_the_counters_without_a_copy() {
    const EVENT_BASED: u32 = 1;
    on_both_drivers("bmg", |p, full| {
        let (gpu, device) = open(p);
        let (mut descriptor, mut size) = (0i32, 0usize);
        assert_lacking(
            p,
            pti!(
                p,
                ptixMetricsGetExportedMemory(
                    Group::basic(p, device).handle,
                    &mut descriptor,
                    &mut size
                )
            ),
            "memory",
        );
        if full {
            let group = Group::find(p, device, "ExportedCounters", TIME_BASED | EVENT_BASED);
            group.start(p);
            ok!(p, ptixMetricsGetExportedMemory(group.handle, &mut descriptor, &mut size));
            run(gpu, "Square", &[5, 6]);
            // SAFETY: the mapping is checked, and begins with the totals.
            let [_, kernels, work_groups] = unsafe {
                let mapped =
                    libc::mmap(NULL, size, libc::PROT_READ, libc::MAP_SHARED, descriptor, 0);
                assert_ne!(mapped, libc::MAP_FAILED);
                mapped.cast::<[u64; 3]>().read_volatile()
            };
            assert_eq!((kernels, work_groups), (2, 11));
        }
    });
}

#[test]
fn markers_label_the_stream() {
    on_both_drivers("bmg", |p, _| {
        harness::require_function("zetCommandListAppendMarkerExp");
        let (gpu, device) = open(p);
        let (group, list) = (Group::basic(p, device), gpu.immediate_list());
        group.start(p);
        [7, 9].into_iter().for_each(|label: u32| {
            ok!(p, ptixMetricsAppendMarker(list.raw(), group.handle, label))
        });
        list.wait();
        group.stop(p);
        let mut labels = group.column(&group.values(p), "StreamMarker");
        labels.retain(|&label| label != 0);
        assert_eq!(labels, [7, 9]);
        let stalls = Group::find(p, device, "EuStallSampling", TIME_BASED);
        assert_lacking(
            p,
            pti!(p, ptixMetricsAppendMarker(list.raw(), stalls.handle, 1)),
            "markers",
        );
    });
}

#[test]
fn engines_show_their_busy_time_for_each_function() {
    on_both_drivers("pvc", |p, full| {
        let gpu = Gpu::open();
        let engines = list!(p, ptixEngineGetList(gpu.device.raw()) -> ptix_engine_properties);
        p.device().set_kernel_ns(2 * MILLISECOND);
        run(gpu.on_sub_device(1).on_engine_index(1), "Square", &[1]);
        assert_eq!(engines.len(), 6);
        for engine in engines {
            let activity = list!(p, ptixEngineGetActivity(engine._handle) -> ptix_engine_activity);
            let worked = engine._tile == 1 && text(engine._name) != "copy";
            let busy: Vec<_> = activity.iter().map(|one| one._active_time >= 1999).collect();
            assert_eq!((engine._virtual_function_count, busy), (2, vec![worked, worked, false]));
            assert!(activity.iter().all(|one| one._active_time <= one._total_time));
        }
        assert_eq!(p.device().call_count("zesEngineGetActivity") == 0, full);
        assert_eq!(pti!(p, ptixEngineGetActivity(8, NULL, &mut 0u32)), 3);
    });
}

#[test]
fn engines_that_may_not_be_read_name_the_permission() {
    harness::case().env(settings::METRICS, "no_permission").ours(|p| {
        let engines =
            list!(p, ptixEngineGetList(Gpu::open().device.raw()) -> ptix_engine_properties);
        assert_eq!(pti!(p, ptixEngineGetActivity(engines[0]._handle, NULL, &mut 0u32)), 50);
        let remedy = if system() == System::Windows { "administrator" } else { "CAP_PERFMON" };
        assert!(last_error(p).contains(remedy));
    });
}
