//! `pti_metrics.h`.

use crate::client::*;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

#[test]
fn enabling_and_discovery_match() {
    harness::compare(|p| {
        harness::require_function("zetDeviceEnableMetricsExp");
        let device: Handle = Gpu::open().device.raw().cast();
        let mut count = 0u32;
        noted!(p, ptiMetricsGetDevices(NULL, NULL));
        noted!(p, ptiMetricsStartCollection(NULL));
        for (function, handle) in [
            ("Disable", NULL),
            ("Enable", device),
            ("Enable", NULL),
            ("Disable", device),
            ("Disable", NULL),
            ("Enable", NULL),
        ] {
            p.note(function, call_by_name(p, &format!("ptiMetrics{function}"), &[handle.word()]));
            noted!(p, ptiMetricsGetDevices(NULL, &mut count));
            p.note(
                "calls",
                ["zetDeviceEnableMetricsExp", "zetDeviceDisableMetricsExp"]
                    .map(|name| p.device().call_count(name)),
            );
        }
        noted!(p, ptiMetricsStartCollection(NULL));
        noted!(p, ptiMetricsGetMetricGroups(8, NULL, &mut count));
        noted!(p, ptiMetricsGetMetricsProperties(8, &mut count));
        for found in list!(p, ptiMetricsGetDevices() -> pti_device_properties_t) {
            let pci = found._address;
            p.note(
                "device",
                (
                    found._handle == device,
                    text(found._model_name),
                    found._uuid,
                    [pci._domain, pci._bus, pci._device, pci._function],
                ),
            );
        }
        for group in groups(p, device) {
            p.note(&text(group._name), (text(group._description), group._type, group._domain));
            for metric in Group::of(p, device, &group).metrics {
                p.note(
                    &text(metric._name),
                    (
                        text(metric._description),
                        text(metric._units),
                        metric._metric_type,
                        metric._value_type,
                    ),
                );
            }
        }
    });
}

#[test]
fn a_driver_that_cannot_enable_is_reported_alike() {
    for (name, value) in [(settings::PROFILE, "old"), (settings::METRICS, "no_permission")] {
        harness::case().env(name, value).compare(|p| {
            Gpu::open();
            noted!(p, ptiMetricsEnable(NULL));
            noted!(p, ptiMetricsScopeEnable(&mut 0usize));
            assert!(
                !p.is_ours()
                    || ["ZET_ENABLE_METRICS=1", "paranoid", "administrator"]
                        .iter()
                        .any(|remedy| last_error(p).contains(remedy))
            );
        });
    }
    case().env(settings::PROFILE, "old").env("ZET_ENABLE_METRICS", "1").compare(|p| {
        let (_, device) = open(p);
        ok!(p, ptiMetricsDisable(NULL));
        p.note("groups", groups(p, device).len());
    });
}

#[test]
fn the_states_and_the_totals_match() {
    compare(|p| {
        let (gpu, device) = open(p);
        let group = Group::basic(p, device);
        let orders = |orders: &[&str]| {
            for order in orders {
                p.note(order, call_by_name(p, &format!("ptiMetrics{order}"), &[device.word()]));
            }
        };
        let (start, paused) = ("StartCollection", "StartCollectionPaused");
        let (pause, resume, stop) = ("PauseCollection", "ResumeCollection", "StopCollection");
        orders(&[start, paused, pause, resume, stop]);
        noted!(p, ptiMetricsGetCalculatedData(device, group.handle, NULL, &mut 0u32));
        noted!(p, ptiMetricsConfigureCollection(device, &mut group.parameters(), 0));
        noted!(
            p,
            ptiMetricsConfigureCollection(
                gpu.on_device(1).device.raw(),
                &mut group.parameters(),
                1
            )
        );
        p.note("configure", group.configure(p));
        orders(&[pause, resume, stop, paused, start, paused, pause, stop]);
        group.start(p);
        p.note("configure", group.configure(p));
        orders(&[start, paused, resume]);
        run(gpu, "Square", &[3, 40]);
        group.stop(p);
        orders(&[pause, resume, stop]);
        let values = group.values(p);
        assert_eq!(group.work_groups(&values), 43);
        assert!(group.column(&values, "QueryBeginTime").is_sorted());
        assert_eq!(group.work_groups(&group.values(p)), 43);
    });
}

#[test]
fn a_listing_keeps_within_its_array() {
    compare(|p| {
        open(p);
        let mut devices = [blank::<pti_device_properties_t>(); 3];
        ok!(p, ptiMetricsGetDevices(devices.as_mut_ptr(), &mut 1u32));
        assert_eq!(devices[1]._handle.is_null(), p.either(Difference::ArrayRoom, true, false));
        let mut count = 3u32;
        let result = pti!(p, ptiMetricsGetDevices(devices.as_mut_ptr(), &mut count));
        assert_eq!((result, count), p.either(Difference::ArrayRoom, (0, 2), (3, 3)));
    });
    ours(|p| {
        let group = Group::basic(p, open(p).1);
        group.start(p);
        group.stop(p);
        let width = group.metrics.len();
        let (mut values, mut count) = (vec![u64::MAX; 2 * width], width as u32 + 1);
        ok!(
            p,
            ptiMetricsGetCalculatedData(
                group.device,
                group.handle,
                values.as_mut_ptr(),
                &mut count
            )
        );
        assert_eq!((count as usize, values[width]), (width, u64::MAX));
    });
}

#[test]
fn fetching_no_data_returns() {
    case().fatal_to_intel(Difference::NoMetricData, End::Hang, |p| {
        let group = Group::basic(p, open(p).1);
        assert_eq!(group.configure(p), 0);
        ok!(p, ptiMetricsStartCollectionPaused(group.device));
        ok!(p, ptiMetricsStopCollection(group.device));
        assert_eq!(
            pti!(
                p,
                ptiMetricsGetCalculatedData(
                    group.device,
                    group.handle,
                    &mut [0u64; 64],
                    &mut 64u32
                )
            ),
            106
        );
    });
}

#[test]
fn tiles_are_sampled_across_a_wrap_of_the_clock() {
    case().env(settings::PROFILE, "pvc").fatal_to_intel(
        Difference::MetricsAborts,
        End::Crash,
        |p| {
            let (gpu, device) = open(p);
            let group = Group::basic(p, device);
            let mut every_second = pti_metrics_group_collection_params_t {
                _sampling_interval: 1_000_000_000,
                ..group.parameters()
            };
            ok!(p, ptiMetricsConfigureCollection(device, &mut every_second, 1));
            ok!(p, ptiMetricsStartCollection(device));
            run(gpu, "Square", &[11]);
            for _ in 0..8 {
                assert!(p.device().sample_ahead(50_000 * MILLISECOND));
                group.status(p);
            }
            group.stop(p);
            let values = group.values(p);
            assert_eq!(group.work_groups(&values), 11);
            let times = group.column(&values, "QueryBeginTime");
            for tile in times.chunks(times.len() / 2) {
                assert!(
                    tile.len() >= 400
                        && tile
                            .windows(2)
                            .all(|pair| pair[1].wrapping_sub(pair[0]).abs_diff(1000 * MILLISECOND)
                                < MILLISECOND),
                    "{tile:?}"
                );
            }
        },
    );
}

#[test]
fn a_driver_error_is_a_result_code() {
    ours(|p| {
        let group = Group::basic(p, open(p).1);
        assert_eq!(group.configure(p), 0);
        for function in
            ["zeContextCreate", "zetContextActivateMetricGroups", "zetMetricStreamerOpen"]
        {
            p.device().fail(function, When::Always, ZE_RESULT_ERROR_UNKNOWN);
            assert_eq!(pti!(p, ptiMetricsStartCollection(group.device)), 50);
            assert!(last_error(p).contains(function));
            p.device().clear_failures();
            assert_nothing_is_left(p);
        }
        ok!(p, ptiMetricsStartCollection(group.device));
        p.device().fail("zetMetricStreamerReadData", When::Always, ZE_RESULT_ERROR_UNKNOWN);
        assert_eq!(pti!(p, ptiMetricsStopCollection(group.device)), 50);
        assert!(group.status(p)._driver_errors > 0);
        assert_nothing_is_left(p);
        assert_eq!(p.device().live_objects().contexts, 1);
    });
}

#[test]
fn a_refused_call_changes_nothing_and_a_restart_adds_samples() {
    compare(|p| {
        let (_, device) = open(p);
        let group = Group::basic(p, device);
        group.start(p);
        assert_eq!(
            pti!(p, ptiMetricsGetCalculatedData(device, group.handle, NULL, &mut 0u32)),
            101
        );
        assert_eq!(
            pti!(p, ptiMetricsStopCollection(device)),
            p.either(Difference::MetricsStates, 0, 100)
        );
    });
    ours(|p| {
        let (gpu, device) = open(p);
        let group = Group::basic(p, device);
        group.start(p);
        ok!(p, ptiMetricsPauseCollection(device));
        group.start(p);
        run(gpu, "Counted", &[1]);
        assert!(p.device().sample_ahead(2 * MILLISECOND));
        ok!(p, ptiMetricsPauseCollection(device));
        run(gpu, "Paused", &[20]);
        ok!(p, ptiMetricsResumeCollection(device));
        run(gpu, "Counted", &[300]);
        group.stop(p);
        ok!(p, ptiMetricsStartCollection(device));
        run(gpu, "Counted", &[4000]);
        group.stop(p);
        assert_eq!(group.work_groups(&group.values(p)), 4301);
    });
}

#[test]
fn an_overflow_is_reported_and_the_rest_is_kept() {
    ours(|p| {
        let (gpu, device) = open(p);
        let group = Group::basic(p, device);
        group.start(p);
        p.device().overflow_metrics();
        assert!(p.device().sample_ahead(3 * MILLISECOND));
        run(gpu, "After", &[5]);
        group.stop(p);
        assert_eq!(group.status(p)._overflows, 1);
        let (rows, values) = group.read(p);
        assert_eq!(
            (rows.iter().map(|row| row._follows_loss).sum::<u32>(), group.work_groups(&values)),
            (1, 5)
        );
    });
}

#[test]
fn with_tiles_an_empty_read_is_no_error() {
    case().env(settings::PROFILE, "pvc").ours(|p| {
        let group = Group::basic(p, open(p).1);
        group.start(p);
        for _ in 0..3 {
            assert!(p.device().sample_ahead(2 * MILLISECOND));
            assert_eq!(group.status(p)._driver_errors, 0);
        }
        group.stop(p);
        let (rows, _) = group.read(p);
        assert!(!rows.is_empty() && rows.iter().all(|row| row._follows_loss == 0));
    });
}

#[test]
fn with_tiles_a_read_that_reports_an_overflow_is_thrown_away() {
    case().env(settings::PROFILE, "pvc").ours(|p| {
        let (gpu, device) = open(p);
        let group = Group::basic(p, device);
        group.start(p);
        p.device().overflow_metrics();
        let status = group.status(p);
        assert_eq!((status._overflows, status._driver_errors), (1, 0));
        run(gpu, "After", &[6]);
        group.stop(p);
        let (rows, values) = group.read(p);
        let marked = rows.iter().filter(|row| row._follows_loss != 0).map(|row| row._tile);
        assert_eq!((marked.collect::<Vec<_>>(), group.work_groups(&values)), (vec![0, 1], 6));
    });
}

#[test]
fn a_start_or_a_stop_never_meets_another_threads_execution() {
    case().env("PTIX_WATCH", "0").ours(|p| {
        let (gpu, device) = open(p);
        let (group, queue) = (Group::basic(p, device), gpu.queue());
        let list = gpu.closed_list(|list| list.launch(gpu.kernel("Square")));
        let done = AtomicBool::new(false);
        std::thread::scope(|threads| {
            threads.spawn(|| {
                while !done.load(Relaxed) {
                    queue.run(list);
                    std::thread::sleep(Duration::from_micros(200));
                }
            });
            for _ in 0..10 {
                group.start(p);
                ok!(p, ptiMetricsPauseCollection(device));
                group.start(p);
                ok!(p, ptiMetricsStopCollection(device));
            }
            done.store(true, Relaxed);
        });
        host::wait_until(|| !gpu.is_hooked());
    });
}

#[test]
fn a_start_goes_ahead_of_an_execution_that_waits_for_its_thread() {
    ours(|p| {
        let (gpu, device) = open(p);
        p.start(&[view::DRIVER_API]);
        let (group, gate) = (Group::basic(p, device), gpu.gate());
        let queue = gpu.queue_with(ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS);
        let list = gpu.closed_list(|list| list.after(gate).launch(gpu.kernel("Square")));
        std::thread::scope(|threads| {
            threads.spawn(|| queue.execute(&[list]));
            host::wait_until(|| p.device().call_count("zeCommandQueueExecuteCommandLists") > 0);
            group.start(p);
            gate.signal();
        });
        group.stop(p);
        assert_eq!(group.work_groups(&group.values(p)), 1);
    });
}

#[test]
fn sampling_neither_spins_nor_writes_files() {
    let folder = workbench::output_dir("metrics-tmp").unwrap();
    ours(|p| {
        for variable in ["TMPDIR", "TMP"] {
            // SAFETY: no other thread is at work yet.
            unsafe { std::env::set_var(variable, &folder) };
        }
        assert!(std::env::temp_dir().ends_with("metrics-tmp"));
        let group = Group::basic(p, open(p).1);
        let start = std::time::Instant::now();
        group.start(p);
        std::thread::sleep(Duration::from_millis(200));
        // Two calls for each read: a few at the start, then one in 50 ms.
        let calls = p.device().call_count("zetMetricStreamerReadData");
        assert!(u128::from(calls) < 20 + start.elapsed().as_millis() / 20, "{calls}");
        assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 0);
    });
}

#[test]
fn memory_stops_at_the_limit_unless_rows_are_read() {
    case().env("PTIX_METRICS_MEMORY_MIB", "1").ours(|p| {
        let group = Group::basic(p, open(p).1);
        let sample = |after_each: &dyn Fn()| {
            group.start(p);
            for _ in 0..20 {
                assert!(p.device().sample_ahead(200 * MILLISECOND));
                after_each();
            }
            (pti!(p, ptiMetricsStopCollection(group.device)), group.status(p))
        };
        let (result, status) = sample(&|| _ = group.status(p));
        assert!(result == 153 && last_error(p).contains("limit of 1 MiB"));
        assert!(status._memory_used <= 1 << 20 && status._held > 0, "{}", status._held);
        assert!(status._held + status._lost_to_memory_limit >= 3999);
        let (result, status) = sample(&|| _ = group.read(p));
        assert_eq!((result, status._lost_to_memory_limit), (0, 0));
    });
}

#[test]
fn a_fork_and_an_exit_during_sampling_do_no_harm() {
    ours(|p| {
        let group = Group::basic(p, open(p).1);
        group.start(p);
        host::in_forked_child(|| assert_eq!(pti!(p, ptiMetricsStopCollection(group.device)), 200));
    });
}

#[test]
fn the_json_log_never_goes_to_stdout() {
    let logging = case().env("PTI_LogToFile", "1").may_log();
    let body = |p: &Probe| {
        let group = Group::basic(p, open(p).1);
        group.start(p);
        group.stop(p);
        group.values(p);
    };
    let (intel, ours) = (logging.intel(body), logging.ours(body));
    assert!(intel.stdout.contains("GpuTime[ns]"), "{:?}", Difference::MetricsLog);
    let trace: serde_json::Value = serde_json::from_str(&ours.stderr).unwrap();
    assert_eq!(trace["traceEvents"][0]["name"], "ComputeBasic");
    assert!(trace["traceEvents"][0]["args"]["GpuTime[ns]"].is_number());
}

#[test]
fn the_json_log_has_intels_keys() {
    let logging = case().env("PTI_LogToFile", "1").may_log();
    let body = |p: &Probe| {
        let device = open(p).1;
        for name in ["ComputeBasic", "MemoryProfile"] {
            let group = Group::find(p, device, name, TIME_BASED);
            group.start(p);
            group.stop(p);
            group.values(p);
        }
    };
    let (intel, ours) = (logging.intel(body), logging.ours(body));
    let keys = |log: &str| -> std::collections::BTreeSet<String> {
        let texts = log.split('"').skip(1).step_by(2);
        texts.filter(|text| text.starts_with(char::is_uppercase)).map(String::from).collect()
    };
    assert_eq!(keys(&ours.stderr), keys(&intel.stdout));
    assert!(["GPU_BUSY[%]", "ReportReason"].iter().all(|key| keys(&ours.stderr).contains(*key)));
}

#[test]
fn the_json_file_keeps_the_rows_of_every_fetch() {
    let file = workbench::output_dir("metrics-log").unwrap().join("metrics log.json");
    case().env("PTI_LogToFile", "1").env("PTI_LogFileName", &file).ours(|p| {
        let group = Group::basic(p, open(p).1);
        group.start(p);
        group.stop(p);
        let events_after_a_fetch = || {
            group.values(p);
            let trace: serde_json::Value =
                serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
            trace["traceEvents"].as_array().unwrap().len()
        };
        let once = events_after_a_fetch();
        assert!(once > 0);
        assert_eq!(events_after_a_fetch(), 2 * once);
    });
}
