//! `pti_metrics_scope.h`.

mod release;

use crate::client::*;
use std::ffi::CStr;

const NAMES: [&CStr; 2] = [c"GPGPU_THREADGROUP_COUNT", c"GpuBusyTime"];

pub struct Scope<'a>(&'a Probe, usize);

pub struct Measured {
    name: String,
    id: u64,
    queue: usize,
    pub values: Vec<u64>,
}

fn parse(buffer: &[u64], count: usize, width: usize) -> Vec<Measured> {
    // SAFETY: the library has written that many records, each with that many values.
    unsafe {
        let records =
            std::slice::from_raw_parts(buffer.as_ptr().cast::<pti_metrics_scope_record_t>(), count);
        let convert = |record: &pti_metrics_scope_record_t| Measured {
            name: text(record._kernel_name),
            id: record._kernel_id,
            queue: record._queue.addr(),
            values: std::slice::from_raw_parts(record._metrics_values.cast(), width).to_vec(),
        };
        records.iter().map(convert).collect()
    }
}

impl<'a> Scope<'a> {
    fn enable(p: &'a Probe) -> Self {
        let mut handle = 0usize;
        ok!(p, ptiMetricsScopeEnable(&mut handle));
        Self(p, handle)
    }

    fn configure(&self, mode: u32, names: &[&CStr]) -> u32 {
        let names: Vec<_> = names.iter().map(|name| name.as_ptr()).collect();
        pti!(self.0, ptiMetricsScopeConfigure(self.1, mode, NULL, 0, names.as_ptr(), names.len()))
    }

    fn on_first_device(p: &'a Probe, names: &[&CStr]) -> Self {
        p.start(&[view::KERNEL]);
        let (scope, names) =
            (Self::enable(p), names.iter().map(|name| name.as_ptr()).collect::<Vec<_>>());
        let first = list!(p, ptiMetricsGetDevices() -> pti_device_properties_t)[0]._handle;
        ok!(p, ptiMetricsScopeConfigure(scope.1, 1, &mut [first], 1, names.as_ptr(), names.len()));
        scope
    }

    pub fn start(p: &'a Probe, names: &[&CStr]) -> Self {
        let scope = Self::on_first_device(p, names);
        ok!(p, ptiMetricsScopeStartCollection(scope.1));
        scope
    }

    fn metadata(&self) -> pti_metrics_scope_record_metadata_t {
        get!(self.0, ptiMetricsScopeGetMetricsMetadata(self.1) -> pti_metrics_scope_record_metadata_t)
    }

    fn buffers(&self) -> Vec<(usize, usize)> {
        let mut count = 0usize;
        ok!(self.0, ptiMetricsScopeGetCollectionBuffersCount(self.1, &mut count));
        let buffer = |index: usize| {
            let (mut token, mut size) = (0usize, 0usize);
            ok!(self.0, ptiMetricsScopeGetCollectionBuffer(self.1, index, &mut token, &mut size));
            (token, size)
        };
        (0..count).map(buffer).collect()
    }

    pub fn stop(&self) -> Vec<Measured> {
        let Self(p, handle) = *self;
        ok!(p, ptiMetricsScopeStopCollection(handle));
        let records = |(token, _)| {
            let (token, mut size, mut count): (usize, _, _) = (token, 0usize, 0usize);
            ok!(p, ptiMetricsScopeQueryMetricsBufferSize(handle, token, &mut size, &mut count));
            let mut buffer = vec![0u64; size / 8];
            ok!(
                p,
                ptiMetricsScopeCalculateMetrics(
                    handle,
                    token,
                    buffer.as_mut_ptr(),
                    size,
                    &mut count
                )
            );
            parse(&buffer, count, self.metadata()._metrics_count)
        };
        self.buffers().into_iter().flat_map(records).collect()
    }

    fn stop_for_sizes(&self) -> Vec<u64> {
        self.stop().iter().map(|kernel| kernel.values[0]).collect()
    }

    fn status(&self) -> ptix_metrics_scope_status {
        get!(self.0, ptixMetricsScopeGetStatus(self.1) -> ptix_metrics_scope_status)
    }

    pub fn disable(self) {
        ok!(self.0, ptiMetricsScopeDisable(self.1));
    }
}

#[test]
fn the_rules_match() {
    compare(|p| {
        Gpu::open();
        noted!(p, ptiMetricsScopeEnable(NULL));
        let scope = Scope::enable(p);
        let (handle, mut size) = (scope.1, 0usize);
        noted!(p, ptiMetricsScopeStartCollection(handle));
        noted!(p, ptiMetricsScopeStopCollection(handle));
        noted!(p, ptiMetricsScopeSetCollectionBufferSize(handle, 9));
        noted!(p, ptiMetricsScopeQueryCollectionBufferSize(handle, 1, &mut size));
        noted!(p, ptiMetricsScopeGetCollectionBuffer(handle, 0, &mut 0usize, &mut size));
        p.note("buffers", scope.buffers());
        let apart = [c"GPU_BUSY", c"COPY_ENGINE_BUSY"];
        for (mode, names) in
            [(1, &[][..]), (1, &[c""]), (2, &NAMES), (1, &[c"None"]), (1, &apart), (1, &NAMES)]
        {
            p.note("configure", scope.configure(mode, names));
        }
        for records in [0, 3, 10_000, 10_001] {
            noted!(p, ptiMetricsScopeQueryCollectionBufferSize(handle, records, &mut size));
            p.note("size", size);
        }
        noted!(p, ptiMetricsScopeStartCollection(handle));
        p.start(&[view::KERNEL]);
        noted!(p, ptiMetricsScopeStartCollection(handle));
        noted!(p, ptiMetricsScopeStartCollection(handle));
        noted!(p, ptiMetricsScopeSetCollectionBufferSize(handle, 9));
        noted!(p, ptiMetricsScopeGetCollectionBuffersCount(handle, &mut size));
        p.note("configure", scope.configure(1, &NAMES));
        scope.disable();
        noted!(p, ptiMetricsScopeDisable(handle));
        noted!(p, ptiMetricsGetDevices(NULL, &mut 0u32));
    });
}

#[test]
fn the_records_match_and_are_what_ran() {
    compare(|p| {
        let gpu = Gpu::open();
        let scope = Scope::start(p, &NAMES);
        run(gpu, "Square", &[3, 1, 4, 15, 9]);
        let measured = scope.stop();
        assert_eq!(
            measured.iter().map(|kernel| kernel.values[0]).collect::<Vec<_>>(),
            [3, 1, 4, 15, 9]
        );
        let records = p.take();
        for (kernel, viewed) in measured.iter().zip(records.operations()) {
            p.note(&kernel.name, kernel.queue);
            assert_eq!(kernel.id, viewed.id);
            assert!(
                kernel.values[1].abs_diff(viewed.end - viewed.start) < 200 + kernel.values[1] / 100
            );
        }
        let metadata = scope.metadata();
        for at in 0..metadata._metrics_count {
            // SAFETY: each array has that many entries.
            p.note("metric", unsafe {
                (
                    text(*metadata._metric_names.add(at)),
                    text(*metadata._metric_units.add(at)),
                    *metadata._value_types.add(at),
                )
            });
        }
        for (token, size) in scope.buffers() {
            let found = get!(p, ptiMetricsScopeGetCollectionBufferProperties(scope.1, token) -> pti_metrics_scope_collection_buffer_properties_t);
            p.note(
                "buffer",
                (size, found._buffer_size, found._num_scopes, text(found._metric_group_name)),
            );
            noted!(
                p,
                ptiMetricsScopeCalculateMetrics(scope.1, token, &mut [0u64; 8], 8, &mut 0usize)
            );
        }
        scope.disable();
        assert_nothing_is_left(p);
    });
}

/// PyTorch's calls, in its order.
#[test]
fn an_old_client_gets_intels_records() {
    for release in workbench::packages::OLD_PTI_RELEASES {
        case().old(release).env("ZET_ENABLE_METRICS", "1").compare(|p| {
            let gpu = Gpu::open();
            let (scope, mut size) = (Scope::on_first_device(p, &NAMES), 0usize);
            ok!(p, ptiMetricsScopeQueryCollectionBufferSize(scope.1, 10, &mut size));
            ok!(p, ptiMetricsScopeSetCollectionBufferSize(scope.1, size));
            ok!(p, ptiMetricsScopeStartCollection(scope.1));
            run(gpu, "Square", &[3, 1, 4]);
            assert_eq!(scope.stop_for_sizes(), [3, 1, 4]);
            scope.disable();
        });
    }
}

#[test]
fn a_partial_buffer_is_whole_and_null_outputs_are_refused() {
    ours(|p| {
        let gpu = Gpu::open();
        let scope = Scope::start(p, &NAMES);
        run(gpu, "Square", &[7, 8]);
        scope.stop();
        let (mut buffer, mut count) = ([u64::MAX; 12], 0usize);
        assert_eq!(
            pti!(
                p,
                ptiMetricsScopeCalculateMetrics(
                    scope.1,
                    scope.buffers()[0].0,
                    &mut buffer,
                    56,
                    &mut count
                )
            ),
            157
        );
        assert_eq!(
            (count, parse(&buffer, 1, 2)[0].values[0], &buffer[6..]),
            (1, 7, &[u64::MAX; 6][..])
        );
        assert_eq!(pti!(p, ptiMetricsScopeQueryCollectionBufferSize(scope.1, 1, NULL)), 3);
        assert_eq!(
            pti!(
                p,
                ptiMetricsScopeQueryMetricsBufferSize(
                    Scope::enable(p).1,
                    8,
                    &mut count,
                    &mut 0usize
                )
            ),
            3
        );
    });
}

#[test]
fn the_stop_waits_for_kernels_in_flight() {
    case().env(settings::ENGINE, "on_sync").compare(|p| {
        let gpu = Gpu::open();
        let (scope, list) = (Scope::start(p, &NAMES), gpu.immediate_list());
        list.launch(gpu.kernel("Square"));
        assert_eq!(scope.stop().len(), p.either(Difference::ScopeLosses, 1, 0));
        list.wait();
    });
}

#[test]
fn each_execution_of_a_list_has_its_records_and_the_list_outlives_the_collection() {
    ours(|p| {
        let gpu = Gpu::open();
        let (scope, queue, kernel) = (Scope::start(p, &NAMES), gpu.queue(), gpu.kernel("Square"));
        let list = gpu.closed_list(|list| {
            [2, 5].into_iter().for_each(|size| list.launch_by(Launch::Plain, kernel, [size, 1, 1]))
        });
        (0..3).for_each(|_| queue.execute(&[list]));
        let measured = scope.stop();
        assert_eq!(
            measured.iter().map(|kernel| kernel.values[0]).collect::<Vec<_>>(),
            [2, 5, 2, 5, 2, 5]
        );
        assert!(measured.iter().all(|kernel| kernel.queue == queue.handle()));
        assert_eq!(scope.status()._unmeasured_lists, 0);
        scope.disable();
        queue.run(list);
        list.destroy();
        assert_nothing_is_left(p);
    });
}

#[test]
fn each_replay_of_a_graph_is_counted() {
    ours(|p| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        let graph = list.capture(|| list.launch(kernel)).instantiate();
        let scope = Scope::start(p, &NAMES);
        (0..3).for_each(|_| list.replay(graph));
        list.wait();
        assert_eq!((scope.stop().len(), scope.status()._unmeasured_lists), (0, 3));
    });
}

#[test]
fn kernels_without_a_record_are_counted() {
    ours(|p| {
        let (gpu, device) = open(p);
        let early = gpu.closed_list(|list| list.launch(gpu.kernel("Early")));
        let (group, scope) = (Group::basic(p, device), Scope::start(p, &NAMES));
        gpu.queue().run(early);
        group.start(p);
        run(gpu, "Busy", &[1, 1]);
        group.stop(p);
        let (list, kernel, gate) = (gpu.immediate_list(), gpu.kernel("Square"), gpu.gate());
        list.capture(|| list.launch(kernel));
        p.device().fail("zetMetricQueryGetData", When::Always, ZE_RESULT_ERROR_UNKNOWN);
        list.launch(kernel);
        list.wait();
        ok!(p, ptixMetricsScopeRead(scope.1, &mut [0u64; 8], 64, &mut 0usize));
        p.device().clear_failures();
        run(gpu, "Measured", &[6]);
        list.after(gate).launch(kernel);
        assert_eq!(scope.stop_for_sizes(), [6]);
        let status = scope.status();
        let lost = [
            status._lost_device_busy,
            status._lost_unsupported,
            status._lost_to_driver_errors,
            status._lost_unfinished,
        ];
        assert_eq!((status._measured, lost, status._unmeasured_lists), (1, [2, 1, 1, 1], 1));
        gate.signal();
        list.wait();
    });
}

#[test]
fn each_profile_gives_whole_kernels_with_their_tiles_joined() {
    for profile in ["pvc", "traps", "traps_pvc", "traps_dg2", "old"] {
        case().env(settings::PROFILE, profile).env("ZET_ENABLE_METRICS", "1").ours(|p| {
            let gpu = Gpu::open();
            let scope = Scope::start(p, &NAMES);
            run(gpu, "Square", &[7, 100]);
            assert_eq!(scope.stop_for_sizes(), [7, 100]);
        });
    }
}

#[test]
fn threads_and_several_pools_lose_nothing() {
    case().env(settings::KERNEL_NS, "0").env(settings::ENGINE, "on_sync").ours(|p| {
        let gpu = Gpu::open();
        let scope = Scope::start(p, &NAMES);
        ok!(p, ptiMetricsScopeStopCollection(scope.1));
        ok!(p, ptiMetricsScopeSetCollectionBufferSize(scope.1, 1usize << 30));
        ok!(p, ptiMetricsScopeStartCollection(scope.1));
        std::thread::scope(|threads| {
            (0..4).for_each(|_| _ = threads.spawn(|| run(gpu, "Square", &[2; 2600])))
        });
        // Counters see the whole device, so a record can include another thread's kernel.
        let sizes = scope.stop_for_sizes();
        assert_eq!((sizes.len(), scope.buffers().len()), (10_400, 1));
        assert!(sizes.iter().all(|&size| size >= 2));
    });
}

#[test]
fn memory_stops_at_the_limit_unless_records_are_read() {
    case().env(settings::KERNEL_NS, "0").env("PTIX_METRICS_MEMORY_MIB", "1").ours(|p| {
        let gpu = Gpu::open();
        let scope = Scope::start(p, &[NAMES[0]; 60]);
        let (mut buffer, mut count) = (vec![0u64; 64 * 1000], 0usize);
        for _ in 0..4 {
            run(gpu, "Read", &[3; 400]);
            ok!(
                p,
                ptixMetricsScopeRead(scope.1, buffer.as_mut_ptr(), 8 * buffer.len(), &mut count)
            );
            assert!(
                count == 400
                    && parse(&buffer, count, 60).iter().all(|kernel| kernel.values == [3; 60])
            );
        }
        run(gpu, "Unread", &[1; 1600]);
        assert_eq!(pti!(p, ptiMetricsScopeStopCollection(scope.1)), 153);
        let status = scope.status();
        assert!(
            status._lost_to_memory_limit > 0
                && status._measured + status._lost_to_memory_limit == 3200
        );
    });
}

#[test]
fn an_unknown_device_and_a_null_size_are_refused() {
    harness::case().fatal_to_intel(Difference::MetricsArguments, End::Crash, |p| {
        harness::require_function("zetDeviceEnableMetricsExp");
        Gpu::open();
        assert_eq!(pti!(p, ptiMetricsEnable(8)), 3);
    });
    case().fatal_to_intel(Difference::MetricsArguments, End::Crash, |p| {
        Gpu::open();
        let scope = Scope::start(p, &NAMES);
        assert_eq!(pti!(p, ptiMetricsScopeQueryCollectionBufferSize(scope.1, 1, NULL)), 3);
    });
}
